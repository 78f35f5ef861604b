"""What is summed up of a whole run agrees with a walk of its tree."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
import torch

from tests.engine.traces.examples import sample
from zonoscope.engine.diagnosis.projection.icicle import icicle
from zonoscope.engine.diagnosis.projection.partition import partition
from zonoscope.engine.diagnosis.projection.profile import TIGHTENINGS, fixes_of, gains, profile
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.proofs.fixes import Fix, Split
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import NONE, Outcome, ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Condition, Property, Region


@cache
def grown() -> ProofTree:
    """Fixes of every kind, with made-up bounds, in two boxes of which three inputs vary."""
    network, random = sample("mnist-3x10").network, np.random.default_rng(0)
    upper = torch.zeros(network.size(0), dtype=torch.float64)
    upper[:3] = 1
    condition = Condition(torch.ones(1, 10, dtype=torch.float64), torch.zeros(1), torch.tensor([False]))
    regions = tuple(Region(-reach * upper, upper, (condition,) * 2) for reach in (1, 2))
    trace = ProofTree(Problem(network, Property(regions), "grown"))
    for _ in regions:
        trace.examine_root(Outcome((-8.0, -6.0), 1.0))
    for _ in range(150):
        node, kind = int(random.choice(TreeSnapshot.latest(trace).open_nodes)), int(random.integers(6))
        low, high = trace.subproblem(node).box(trace.problem.property)
        if kind < 3:
            fix = Split(0, kind, float(0.3 * low[kind] + 0.7 * high[kind]))
        else:
            neurons = [Neuron(1 + 2 * int(k % 2), int(k // 2)) for k in random.permutation(8)[: kind - 3]]
            fix = Fix.of([Split(*neuron) for neuron in neurons])
        before = np.array(trace.outcome(node).bounds)
        children = [Outcome(tuple(before + random.integers(0, 3, 2)), 1.0) for _ in range(fix.branches)]
        trace.divide(node, fix, Tactic().author(), 0, random.random(), children)
    return trace


def below(snapshot, node):
    return [node, *(other for child in snapshot.children(node) for other in below(snapshot, child))]


def leaves(snapshot, node):
    return [other for other in below(snapshot, node) if not snapshot.children(other)]


@pytest.fixture(params=[0, 7, 150])
def snapshot(request):
    return TreeSnapshot(grown(), request.param)


def test_the_forest_and_the_bounds_below(snapshot):
    tree_index, trace = snapshot.tree_index, snapshot.trace
    assert np.argsort(tree_index.start).tolist() == below(snapshot, 0) + below(snapshot, 1)
    for node in range(snapshot.size):
        assert tree_index.subtree(node).tolist() == sorted(below(snapshot, node))
        assert (tree_index.depth[node], tree_index.root[node]) == (
            len(trace.path(node)),
            trace.subproblem(node).region,
        )
        least = np.min([trace.outcome(leaf).bounds for leaf in leaves(snapshot, node)], axis=0)
        assert (
            snapshot.condition_bounds(node) == tuple(least) and snapshot.subtree_bounds[node] == least.min()
        )
    still_open = [
        leaf for leaf in range(snapshot.size) if not snapshot.children(leaf) and trace.bound[leaf] <= 0
    ]
    assert snapshot.open_nodes == sorted(still_open, key=trace.bound.__getitem__)


def test_with_a_column_for_each_leaf_the_icicle_shows_each_path(snapshot):
    ends = leaves(snapshot, 1)
    cells = icicle(snapshot, 1, len(ends), 100).cells
    for column, leaf in zip(cells.T.tolist(), ends, strict=True):
        path = [decision.node for decision, _ in snapshot.trace.path(leaf)] + [leaf]
        assert column == path + [NONE] * (len(column) - len(path))


def test_a_crowded_icicle_keeps_the_worst_of_each_row(snapshot):
    found = icicle(snapshot, None, 5, 3)
    assert found.cells.shape == (min(found.levels, 3), 5) and found.nodes == snapshot.size
    for row, cells in enumerate(found.cells):
        shown = cells[cells != NONE]
        assert (found.row[shown] == row).all()
        assert snapshot.subtree_bounds[shown].min() == snapshot.subtree_bounds[found.row == row].min()


def test_the_profile_counts_each_fix_where_it_belongs(snapshot):
    trace, found = snapshot.trace, profile(snapshot, 100)
    decisions = [trace.decision(number) for number in range(snapshot.fixes)]
    ends = [(trace.bound[d.node], min(trace.bound[child] for child in d.children)) for d in decisions]
    shares = [1 if after > 0 else (after - before) / -before if before else 0 for before, after in ends]
    assert gains(snapshot).tolist() == pytest.approx(shares)

    def keys(fix):
        return {*fix.neurons, *((n.layer, None) for n in fix.neurons)} or {(TIGHTENINGS, None)}

    tallies = {(tally.layer, tally.position): tally for tally in found.layers + found.neurons}
    assert {key: t.fixes for key, t in tallies.items()} == Counter(k for d in decisions for k in keys(d.fix))
    for key, tally in tallies.items():
        own = [d for d in decisions if key in keys(d.fix)]
        assert tally.gain == pytest.approx(np.mean([shares[d.number] for d in own]))
        assert tally.closed == sum(trace.bound[child] > 0 for d in own for child in d.children)
        assert tally.seconds == pytest.approx(sum(d.seconds for d in own))
        assert key[1] is None or fixes_of(snapshot, Neuron(*key)).tolist() == [d.number for d in own]


def test_the_partition_has_the_engines_boxes_and_hides_no_open_one(snapshot):
    trace, inputs, through = snapshot.trace, [2, 0], (0.0, 0.123, 0.0)
    for top in {0, 1, min(4, snapshot.size - 1)}:
        found = partition(snapshot, top, (2, 0), through)
        low, high = (end.numpy() for end in trace.subproblem(top).box(trace.problem.property))
        for node, box, sliced in zip(found.nodes.tolist(), found.boxes, found.sliced, strict=True):
            ends = np.stack(trace.subproblem(node).box(trace.problem.property))
            assert box == pytest.approx((ends - low)[:, inputs] / (high - low)[inputs])
            assert not low[1] <= 0.123 < high[1] or sliced == (ends[0, 1] <= 0.123 < ends[1, 1])
        counts, edges = found.cover(found.leaf, 8), np.linspace(0, 1, 9)
        boxes = found.boxes[found.leaf][..., None]
        reach = (boxes[:, 0] < edges[1:] - 1e-9) & (boxes[:, 1] > edges[:-1] + 1e-9)
        assert (counts == (reach[:, 1, :, None] & reach[:, 0, None, :]).sum(axis=0)).all()
