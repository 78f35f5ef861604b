"""The ways that `auto` keeps for one shape of problem: many boxes, wide or sparse layers, and corners."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import torch

from tests import reference
from tests.onnx_models import assert_agrees, model
from tests.random_graphs import RECIPES, random_graph
from tests.random_problems import (
    chain,
    condition,
    dense,
    for_seeds,
    laborious,
    on_box,
    random_network,
    random_problem,
    samples,
    shifted,
    tensor,
    with_many_inputs,
    with_wild_weights,
)
from tests.verdicts import problem as posed
from tests.verdicts import settle
from zonoscope.engine import Verdict, check, verify
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.domains import generators
from zonoscope.engine.domains.many_boxes import least_values
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib, reader
from zonoscope.engine.kernels.splitting import Splitter
from zonoscope.engine.ops import ReLU, Sparse, Tanh
from zonoscope.engine.proofs import box_batches
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Tighten
from zonoscope.engine.search.auto import attacks
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Property, Region


def batched(network, lower, upper, rows):
    ends, rows = tensor([lower, upper]), tensor([rows] * len(lower))
    return least_values(network, ends, rows, 0 * rows[:, :, 0], {}, never_cancel)[0].numpy()


@for_seeds(20)
def test_a_batch_of_boxes_gets_the_bounds_of_deepz(seed):
    network = random_network(random := np.random.default_rng(seed))
    centre, radius = random.normal(size=(2, 3, network.size(0)))
    rows, radius = random.normal(size=(2, network.size(network.depth))), radius.clip(min=0)
    for own, *box in zip(
        batched(network, centre - radius, centre + radius, rows),
        centre - radius,
        centre + radius,
        strict=True,
    ):
        problem = on_box(network, *box, *(condition([row], [0]) for row in rows))
        assert own == pytest.approx(reference.deepz_bounds(problem, SubProblem()), abs=1e-6)


@for_seeds(20)
def test_they_hold_in_exact_arithmetic_for_weights_of_any_scale(seed):
    random = np.random.default_rng(seed)
    network = with_wild_weights(random, random_problem(random)).network
    lower, rows = random.normal(size=(2, network.size(0))), np.eye(network.size(network.depth))
    upper = lower + np.array([[1e-15], [0.5]])
    for own, *box in zip(batched(network, lower, upper, rows), lower, upper, strict=True):
        least = reference.run_exactly(network, samples(random, *box, 6))[-1].min(axis=0)
        assert all(
            bound == -np.inf or Fraction(bound) <= real for bound, real in zip(own, least, strict=True)
        )


def test_they_hold_for_every_operator():
    random, finite = np.random.default_rng(0), 0
    for seed, recipe in enumerate(RECIPES):
        network = read_onnx(random_graph(seed, np.float64, recipe, length=0).SerializeToString())
        centre, radius = random.normal(size=(2, 64)), 0.5 * (random.random((2, 64)) < 0.1)
        rows = random.normal(size=(3, 64))
        found = batched(network, centre - radius, centre + radius, rows)
        for own, *box in zip(found, centre - radius, centre + radius, strict=True):
            assert (own <= (network(tensor(samples(random, *box, 30))).numpy() @ rows.T).min(axis=0)).all()
        finite += np.isfinite(found).all()
    assert finite > 0.9 * len(RECIPES)


@pytest.mark.parametrize(("room", "verdict"), [(0.02, Verdict.UNSAT), (-0.01, Verdict.SAT)])
def test_many_boxes_of_few_inputs_are_halved_where_no_kernel_takes_them(room, verdict, monkeypatch):
    whole = laborious(2, room=room)
    monkeypatch.setattr(box_batches, "MOST_NEURONS", 0)
    corners, goals = product(np.arange(-1, 1, 0.5), repeat=2), whole.property.regions[0].conditions
    regions = tuple(Region(tensor(corner), tensor(corner) + 0.5, goals) for corner in corners)
    result = verify(Problem(whole.network, Property(regions)))
    assert (result.verdict, check(result.trace).verdict) == (verdict, verdict)
    assert verdict is Verdict.SAT or (result.fixes and result.trace.columns().bisects.all())


def test_slices_and_the_compiled_pass_give_the_bounds_of_the_whole_network(monkeypatch):
    monkeypatch.setattr(box_batches, "MOST_NEURONS", 0)
    random, slices = np.random.default_rng(0), 0
    for seed, recipe in enumerate(RECIPES):
        network = read_onnx(random_graph(seed, np.float64, recipe, length=1).SerializeToString())
        centre, radius = random.normal(size=64), 0.5 * (random.permutation(64) < 2)
        goals = [condition([row], [1]) for row in random.normal(size=(2, 64))]
        cache = BoundCache(on_box(network, *(box := (centre - radius, centre + radius)), *goals))
        (found,) = box_batches.bound_boxes(cache, [0], tensor(box)[:, None]).bounds
        outputs = network(tensor(samples(random, *box, 30)))
        assert (found <= [float(goal.margin(outputs).min()) for goal in goals]).all()
        if not network.needs_intervals:
            assert found == pytest.approx([each.value for each in cache.bounds(SubProblem())], abs=1e-4), (
                recipe
            )
        slices += box_batches.slice_of(cache, 0) is not None
    assert len(RECIPES) / 3 < slices < len(RECIPES)


def test_bounds_that_boxes_repeat_are_read_as_if_each_were_new(monkeypatch):
    declared = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0"))
    boxes = (
        f"(and (>= X_0 0.{k}) (<= X_0 0.9) (> X_1 -0.1) (<= X_1 {k % 2}) (not (<= X_0 0.3)) (<= Y_0 {k % 3}))"
        for k in range(9)
    )
    text = f"{declared}(assert (or {' '.join(boxes)}))"
    apart = read_vnnlib(text)
    monkeypatch.setattr(reader, "_LARGE", 0)
    assert len(apart.regions) > 4 and repr(read_vnnlib(text).regions) == repr(apart.regions)


@for_seeds(6)
def test_rows_from_the_forward_pass_tighten_as_those_from_backward_passes_do(seed):
    random, once = np.random.default_rng(seed), Tighten().apply(SubProblem())
    problem = with_many_inputs(random, random_problem(random, random_network(random, width=6)))
    backward = BoundCache(problem).tightened.splitter(once).tuner.reduced
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generators, "_WIDE", 0)
        forward = BoundCache(problem).tightened.splitter(once).tuner.reduced
    assert forward.matrix.toarray() == pytest.approx(backward.matrix.toarray(), abs=1e-8)
    assert forward.constant == pytest.approx(backward.constant, abs=1e-8)


def test_a_large_layer_of_mostly_zeros_stays_sparse():
    random = np.random.default_rng(0)
    weight = (random.normal(size=(200, 300)) * (random.random((200, 300)) < 0.01)).astype(np.float32)
    data = model("g = MatMul(x, w); r = Relu(g); y = MatMul(r, v)", (1, 200), w=weight, v=(300, 1))
    assert_agrees(network := read_onnx(data))
    assert any(isinstance(node.operation, Sparse) for node in network.nodes)
    state = BoundCache(posed(data, (-1, 1), "(>= Y_0 0)")).abstractions(SubProblem())
    (relaxation,) = state.relaxations.values()
    assert relaxation.upper.numpy() == pytest.approx(np.abs(weight).sum(axis=0), abs=1e-6)


def test_a_counterexample_from_before_any_bound_is_saved_and_checked(monkeypatch):
    monkeypatch.setattr(attacks, "_SLOW_TO_BOUND", 0)
    data = model("g = Gemm(x, w); r = Relu(g); y = Gemm(r, v)", w=(4, 6), v=(6, 1))
    result = settle(posed(data, (-1, 1), "(<= Y_0 100)"))
    assert (result.verdict, result.trace.examined) == (Verdict.SAT, 0)


@for_seeds(6)
def test_a_formula_written_as_one_layer_is_settled_as_trying_every_corner_does(seed):
    """Y_0 counts the clauses that fail, and Y_1 how far the inputs are from a corner."""
    random, size = np.random.default_rng(seed), 10
    clauses = np.array([random.permutation([*random.choice([-1, 1], 3), *[0] * 7]) for _ in range(48)])
    failing = dense(
        np.vstack([-clauses, np.eye(size), 2 * np.eye(size)]),
        [*1 - (clauses < 0).sum(axis=1), *[0] * size, *[-1] * size],
    )
    network = chain(failing, ReLU(), dense([[1] * 48 + [0] * 20, [0] * 48 + [1] * size + [-1] * size]))
    corners = torch.tensor(list(product([0.0, 1.0], repeat=size)), dtype=torch.float64)
    expected = Verdict.SAT if (network(corners)[:, 0] == 0).any() else Verdict.UNSAT
    assert verify(on_box(network, [0] * size, [1] * size, condition(np.eye(2), [0, 0]))).verdict is expected


@pytest.mark.parametrize("activation", [ReLU(), Tanh()], ids=["relu", "tanh"])
def test_a_wide_network_is_first_tightened_by_its_slopes_alone(activation, monkeypatch):
    problem, once = laborious(40, ReLU(), (24,)), Tighten().apply(SubProblem())
    layers = [node.operation for node in problem.network.nodes]
    problem = Problem(chain(layers[0], activation, layers[2]), problem.property)
    plain = min(bound.value for bound in BoundCache(problem).bounds(SubProblem()))
    monkeypatch.setattr(generators, "_WIDE", 0)
    monkeypatch.delattr(Splitter, "of")
    cache = BoundCache(problem := shifted(problem, -plain - 0.01))
    drawn = [bound.value for bound in cache.bounds(once)]
    assert min(drawn) > 0 and cache.tightened.proved(once, [-np.inf] * 2) == pytest.approx(drawn)
    outputs = problem.network(tensor(samples(np.random.default_rng(0), -np.ones(40), np.ones(40))))
    assert all(
        own <= goal.margin(outputs).min() for own, goal in zip(drawn, cache.conditions(once), strict=True)
    )
