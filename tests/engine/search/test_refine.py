"""The refinement loop, its strategies, and the stages of the traces that they make."""

import math
from contextlib import suppress
from itertools import count, product, takewhile

import numpy as np
import pytest

from tests.random_problems import QUICK, chain, condition, dense, on_box, worked_example
from zonoscope.engine.diagnosis.critical import diagnose
from zonoscope.engine.diagnosis.influence import influences
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.errors import InputError, Interrupted
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.ops import ReLU
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Fix, Split
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.proofs.snapshot import Status, TreeSnapshot, Verdict
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.attacks import examine_roots
from zonoscope.engine.search.loop import Stuck
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.search.ranking import Case, Obstacle
from zonoscope.engine.search.refine import apply, refine
from zonoscope.engine.search.strategies import rank
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Property, Region
from zonoscope.engine.store import Store

ROOT = SubProblem()
BY_HAND = Tactic().author(by_hand=True)


def demanding(seed: int = 0) -> Problem:
    """Two boxes and two conditions. The output of the last ReLU is never negative, which DeepZ cannot see."""
    random = np.random.default_rng(seed)
    layers = (dense(random.normal(size=(4, n)), random.normal(size=4) / 4) for n in (2, 4, 4))
    network = chain(*(step for layer in layers for step in (layer, ReLU())))
    goals = condition([[1, 1, 1, 1]], [0.01]), condition([[2, 0, 1, 0]], [0.02])
    (whole,) = on_box(network, [-1, -1], [1, 1], *goals).property.regions
    return Problem(network, Property((whole, Region(whole.lower / 2, whole.upper * 2, goals))))


def run(cache: BoundCache, tactic: Tactic, max_fixes: int = 8) -> ProofTree:
    trace = ProofTree(cache.problem, cache.search)
    list(refine(trace, cache, tactic, max_fixes))
    return trace


def record(trace: ProofTree) -> list:
    """Everything in a trace but its timings."""
    decisions = map(trace.decision, range(trace.fixes))
    nodes = range(trace.size(trace.fixes))
    return [
        *((d.node, d.fix, d.author, d.condition, d.children) for d in decisions),
        *((trace.subproblem(n), trace.outcome(n), trace.bound[n], trace.divided_by[n]) for n in nodes),
    ]


@pytest.mark.parametrize(
    "tactic", [Tactic("surgeon"), Tactic("surgeon", 2, 1), Tactic("random"), Tactic("gradient")], ids=str
)
def test_decisions_depend_on_the_seed_and_not_on_the_cache(tactic):
    cache = BoundCache(demanding(), QUICK)
    trace = run(cache, tactic, 3)
    assert trace.fixes >= 2
    assert record(run(cache, tactic, 3)) == record(trace)
    for limit in (1, 30_000):
        assert record(run(BoundCache(demanding(), QUICK, Store(limit)), tactic, 3)) == record(trace)


def test_another_seed_draws_other_inputs():
    one, other = (record(run(BoundCache(demanding(), Search(seed)), Tactic("random"))) for seed in (0, 1))
    assert one != other


def test_a_run_that_is_interrupted_again_and_again_makes_the_same_decisions():
    problem, tactic = demanding(), Tactic("gradient")
    trace, cache = ProofTree(problem), BoundCache(problem)
    for patience in count(1, 3):
        calls = count()

        def check_cancelled(calls=calls, patience=patience):
            if next(calls) == patience:
                raise Interrupted

        with suppress(Interrupted):
            list(refine(trace, cache.watched(check_cancelled), tactic, 8))
            break
    assert patience > 10
    assert record(trace) == record(run(BoundCache(problem), tactic))


def test_the_worst_open_leaf_is_divided_next_and_no_child_is_below_its_parent():
    trace = run(BoundCache(demanding(), QUICK), Tactic("gradient"))
    for decision in map(trace.decision, range(8)):
        assert decision.node == TreeSnapshot(trace, decision.number).open_nodes[0]
        parent = trace.outcome(decision.node).bounds
        assert parent[decision.condition] == min(parent)
        assert all(np.greater_equal(trace.outcome(child).bounds, parent).all() for child in decision.children)


@pytest.mark.parametrize("k", [1, 2, 3, 6])
def test_surgeon_splits_the_k_most_influential_neurons_into_every_pattern(k):
    cache = BoundCache(demanding(), QUICK)
    trace = run(cache, Tactic("surgeon", k), 1)
    decision = trace.decision(0)
    root = trace.subproblem(decision.node)
    layer = diagnose(cache, root, decision.condition).root_cause
    scores = influences(cache, root, decision.condition)[layer]
    unstable = cache.abstractions(root).relaxations[layer].relaxed.tolist()
    best = [Neuron(layer, position) for position in sorted(unstable, key=lambda p: -scores[p])[:k]]
    assert len(best) == min(k, 4)
    assert [list(trace.subproblem(child).splits) for child in decision.children] == [
        [(neuron, 0, above) for neuron, above in zip(best, pattern, strict=True)]
        for pattern in product([False, True], repeat=len(best))
    ]


@pytest.mark.parametrize(("beta", "layer"), [(0, 5), (1, 3), (2, 1), (3, 1)])
def test_beta_counts_relu_layers_back_from_the_root_cause_and_stops_at_the_first(beta, layer):
    cache = BoundCache(demanding(), QUICK)
    assert diagnose(cache, ROOT, 0).root_cause == 5
    assert rank(cache, Case(ROOT, 0), Tactic("surgeon", beta=beta)).choice.neurons[0].layer == layer


def test_surgeon_never_goes_back_before_its_last_split():
    cache = BoundCache(demanding(), QUICK)
    assert rank(cache, Case(ROOT, 0, floor=3), Tactic("surgeon", beta=3)).choice.neurons[0].layer == 3
    trace = run(cache, Tactic("surgeon", beta=1), 12)
    for decision in map(trace.decision, range(trace.fixes)):
        for child in decision.children:
            assert Case.of(trace, child, decision.condition).floor == decision.fix.neurons[0].layer
        assert decision.fix.neurons[0].layer >= Case.of(trace, decision.node, decision.condition).floor


def test_leaves_that_surgeon_cannot_fix_stay_open_for_another_strategy():
    cache = BoundCache(problem := worked_example())
    examine_roots(trace := ProofTree(problem), cache)
    apply(trace, cache, 0, Split(3, 1), Tactic("surgeon").author(), 0)
    stuck = {Stuck(node, Obstacle.NOTHING_AFTER_LAST_SPLIT) for node in (1, 2)}
    assert set(refine(trace, cache, Tactic("surgeon"))) == stuck
    assert [TreeSnapshot.latest(trace).status(node) for node in (1, 2)] == [Status.OPEN] * 2
    assert not any(isinstance(event, Stuck) for event in refine(trace, cache, Tactic("gradient"), 30))
    assert TreeSnapshot.latest(trace).verdict is Verdict.UNSAT


def test_gradient_does_not_starve_an_input_that_only_another_row_depends_on():
    """y_0 = x_0 is below 0 throughout, but has the best bound. The proof is y_1 = relu(x_1) > -0.1."""
    network = chain(dense([[1, 0], [0, 1]], [2, 0]), ReLU(), dense([[1, 0], [0, 1]], [-2, 0]))
    problem = on_box(network, [-0.02, -1], [-0.01, 1], condition([[1, 0], [0, 1]], [0, 0.1]))
    assert TreeSnapshot.latest(run(BoundCache(problem), Tactic("gradient"))).verdict is Verdict.UNSAT


def test_surgeon_takes_over_from_a_person_at_any_layer():
    cache = BoundCache(problem := worked_example())
    examine_roots(trace := ProofTree(problem), cache)
    apply(trace, cache, 0, Split(3, 1), BY_HAND, 0)
    assert {event.fix for event in refine(trace, cache, Tactic("surgeon"))} == {Split(1, 0)}
    assert TreeSnapshot.latest(trace).verdict is Verdict.UNSAT


@pytest.mark.parametrize(
    "fix",
    [
        Split(1, 1),
        Split(2, 0),
        Split(1, 7),
        Fix.of([Split(1, 0), Split(1, 0)]),
        Split(0, 2, 0),
        Split(0, -1, 0),
        Split(0, 0, 1),
        Split(0, 0, math.nan),
    ],
    ids=str,
)
def test_a_fix_that_divides_nothing_is_refused(fix):
    cache = BoundCache(problem := worked_example())
    examine_roots(trace := ProofTree(problem), cache)
    with pytest.raises(InputError):
        apply(trace, cache, 0, fix, BY_HAND, 0)
    assert trace.fixes == 0


@pytest.mark.parametrize("node", [0, 1])
def test_only_an_open_leaf_can_be_divided(node):
    trace = run(cache := BoundCache(worked_example()), Tactic("surgeon"))
    with pytest.raises(InputError, match="not an open leaf"):
        apply(trace, cache, node, Split(0, 0, 0.5), BY_HAND, 0)


@pytest.mark.parametrize("tactic", [Tactic("surgeon", k=2, beta=2), Tactic("gradient")], ids=str)
def test_stages_agree_with_a_walk_of_the_tree(tactic):
    trace = run(BoundCache(demanding(), QUICK), tactic, 12)
    assert trace.fixes >= 7
    least = []
    for fixes in range(trace.fixes + 1):
        snapshot = TreeSnapshot(trace, fixes)
        children = {d.node: d.children for d in map(trace.decision, range(fixes))}

        def below(node, children=children):
            return min(map(below, children[node])) if node in children else trace.bound[node]

        least.append(min(map(below, range(trace.roots))))
        leaves = [node for node in range(snapshot.size) if node not in children]
        assert snapshot.timeline.tolist() == least
        even = np.arange(fixes) % 2 == 0
        paths = [[decision for decision, _ in trace.path(node)] for node in range(snapshot.size)]
        assert snapshot.tree_index.count_above(even).tolist() == [
            sum(even[d.number] for d in path) for path in paths
        ]
        for node, highest in enumerate(snapshot.tree_index.highest_through(even)):
            run_of_evens = takewhile(lambda decision: decision.number % 2 == 0, reversed(paths[node]))
            assert highest == [node, *(decision.node for decision in run_of_evens)][-1]
        assert snapshot.subtree_bounds.tolist() == [below(node) for node in range(snapshot.size)]
        assert snapshot.open_nodes == sorted((n for n in leaves if below(n) <= 0), key=below)


def test_a_prefix_is_the_shorter_run_and_goes_on_without_touching_the_original():
    cache, tactic = BoundCache(demanding(), QUICK), Tactic("gradient")
    whole = run(cache, tactic)
    before = record(whole)
    for fixes in (0, 1, 4, 7, 8):
        prefix = whole.prefix(fixes)
        assert record(prefix) == record(run(cache, tactic, fixes))
        list(refine(prefix, cache, tactic, 8))
        assert record(prefix) == before
        list(refine(prefix, cache, Tactic("random"), 9))
    assert record(whole) == before
