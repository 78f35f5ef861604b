"""Tightened ranges, bounds and zonotopes, against sampling, an exact MILP and rational arithmetic."""

import copy
from dataclasses import replace
from functools import cache as once

import numpy as np
import pytest
import torch
from hypothesis import Phase, given, settings, strategies

from tests import reference
from tests.random_modules import export, modules
from tests.random_problems import (
    QUICK,
    chain,
    condition,
    dense,
    for_seeds,
    on_a_narrow_box,
    on_box,
    random_network,
    random_problem,
    samples,
    shifted,
    tensor,
    tightened_subproblems,
    with_many_inputs,
    with_offsets_that_cancel,
    with_wild_weights,
    worked_example,
)
from zonoscope.engine.diagnosis.critical import diagnose
from zonoscope.engine.domains.points import Runner
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.load import load_network
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.ops import ReLU, Sigmoid, Softplus, Tanh
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Fix, Split, Tighten
from zonoscope.engine.store import Store

pytestmark = pytest.mark.filterwarnings("error")

ONCE = Tighten().apply(SubProblem())


def drawn(seed, **shape):
    """Half of the problems have too many inputs for the forward pass over boxes."""
    random = np.random.default_rng(seed)
    problem = random_problem(random, random_network(random, **shape))
    return random, with_many_inputs(random, problem) if seed % 2 else problem


def recorded(cache, sub):
    return cache.tightened.proved(sub, [-np.inf] * len(cache.conditions(sub)))


@once
def deep_tree(seed):
    """The margins are far below 0, so that few searches stop early."""
    random, problem = drawn(seed, layers=4, width=8)
    return (cache := BoundCache(shifted(problem, -30))), tightened_subproblems(random, cache)


def assert_sound(random, problem, *sampling):
    cache = BoundCache(problem)
    assert_hold(random, cache, tightened_subproblems(random, cache), *sampling)


def assert_hold(random, cache, subs, count=8, run=reference.run_exactly, number=reference.exactly):
    problem = cache.problem
    for sub in subs:
        layers = run(problem.network, samples(random, *reference.box(problem, sub), count))
        if not (inside := reference.belongs(problem, sub, layers)).any():
            continue
        state = cache.abstractions(sub)
        assert not state.empty
        for layer, relaxation in state.relaxations.items():
            if relaxation.outer.isfinite().all():
                lower, upper = number(relaxation.outer.numpy())
                assert ((lower <= layers[layer][inside]) & (layers[layer][inside] <= upper)).all()
        for goal, bound, own in zip(
            cache.conditions(sub), cache.bounds(sub), recorded(cache, sub), strict=True
        ):
            assert max(bound.value, own) <= reference.margins(goal, layers[-1][inside], number).min()


def through_parallelograms(state, symbols):
    """A decided neuron keeps its line too. A minimiser may leave the tightened range that decided it."""

    def activate(layer, x):
        relaxation, noises = state.relaxations[layer], torch.zeros_like(x)
        noises[:, relaxation.relaxed] = symbols[:, relaxation.symbols]
        slope, offset, noise = relaxation.parallelogram
        return slope * x + offset + noise * noises

    return state.network.run([Runner(state).inputs(symbols)], activate)[-1]


def test_by_hand():
    """relu(x) on [-1, 2] is at least 0. DeepZ's slope 2/3 gives -2/3, and the slope 0 gives 0."""
    cache = BoundCache(on_box(chain(dense([[1]]), ReLU()), [-1], [2], condition([[1]], [0.25])))
    assert cache.bounds(SubProblem())[0].value == pytest.approx(0.25 - 2 / 3)
    (bound,), (relaxation,) = cache.bounds(ONCE), cache.zonotope(ONCE, 0).relaxations.values()
    slope = float(relaxation.parallelogram.slope)
    assert 0 < bound.value == pytest.approx(0.25 - slope)
    assert float(relaxation.parallelogram.noise) == pytest.approx(1 - slope)


def test_the_second_round_sees_what_no_relaxation_does():
    """relu(x) - relu(x) - 0.1 is never active. Triangles leave it undecided, and one split decides it."""
    network = chain(dense([[1], [1]]), ReLU(), dense([[1, -1]], [-0.1]), ReLU(), dense([[-1]]))
    problem = with_many_inputs(np.random.default_rng(0), on_box(network, [-1], [1], condition([[1]], [0.05])))
    cache, twice = BoundCache(problem), Tighten().apply(ONCE)
    assert [cache.abstractions(sub).is_relaxed(Neuron(3, 0)) for sub in (ONCE, twice)] == [True, False]
    assert recorded(cache, ONCE)[0] < 0 < recorded(cache, twice)[0] == pytest.approx(0.05)


@pytest.mark.parametrize("seed", range(22))
def test_ranges_and_bounds_hold_for_sampled_executions(seed):
    assert_hold(np.random.default_rng(seed), *deep_tree(seed), 300, reference.run, np.asarray)


@for_seeds(12)
def test_no_bound_passes_the_exact_minimum_and_leaves_reach_it(seed):
    random, problem = drawn(seed)
    cache = BoundCache(problem := shifted(problem, -1000))  # No search stops early, for having reached 0.
    for sub in tightened_subproblems(random, cache, 4)[-3:]:
        truth, state = reference.true_margins(problem, sub), cache.abstractions(sub)
        if state.empty:
            assert truth[0] == np.inf
            continue
        bounds = [bound.value for bound in cache.bounds(sub)]
        assert (np.maximum(bounds, recorded(cache, sub)) <= np.array(truth) + 1e-4).all()
        if not state.unstable_relus:
            assert bounds == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("seed", range(22))
def test_the_zonotope_on_screen_gives_the_bound_of_the_search(seed):
    cache, subs = deep_tree(seed)
    for sub in subs:
        state, tightened = cache.abstractions(sub), cache.tightened
        if state.empty or not state.unstable_relus:
            continue
        own = np.array([bound.value for bound in cache.bounds(sub)])
        if tightened.boxed(sub) or sub == sub.base:
            assert own == pytest.approx(recorded(cache, sub), abs=1e-3)
        else:  # A branch keeps its parent's bound where that is better.
            above = tightened.branches([replace(sub, splits=sub.splits[:-1])])[0].bounds
            drawn_or_kept = np.where(above > 0, above, np.maximum(own, above))
            assert drawn_or_kept == pytest.approx(recorded(cache, sub), abs=1e-3)
        for number, (goal, bound) in enumerate(zip(cache.conditions(sub), cache.bounds(sub), strict=True)):
            assert bound.centre + bound.splits - np.abs(bound.generators).sum() == pytest.approx(bound.value)
            if not sub.splits and len(goal.rows) == 1:  # Its minimiser, run forward, lands on the bound.
                outputs = through_parallelograms(cache.zonotope(sub, number), tensor(bound.minimiser[None]))
                assert float(goal.margin(outputs)) == pytest.approx(bound.value)


@for_seeds(14)
def test_executions_are_points_of_the_zonotope_and_witnesses_meet_the_ranges(seed):
    random, problem = drawn(seed, layers=3, width=6)
    cache = BoundCache(problem, QUICK)
    sub = next(sub for sub in tightened_subproblems(random, cache)[::-1] if not cache.abstractions(sub).empty)
    state, depth = cache.zonotope(sub, 0), problem.network.depth
    symbols = tensor(random.uniform(-1, 1, (200, state.symbols())))
    values = Runner(state).run(symbols, torch.zeros(200, dtype=torch.long))
    layers = [values[k].numpy() for k in problem.network.tensors]
    inside = reference.belongs(problem, sub, layers)
    assert np.array_equal(Runner(state).breach(values).numpy() == 0, inside)
    forms = state.neurons(depth, torch.arange(problem.network.size(depth)))
    for outputs in layers[-1][inside][:3]:
        assert reference.distance(outputs, forms, state.constraints, state.symbols()) < 1e-6
    if witness := diagnose(cache, sub, 0).witness:
        for layer, relaxation in state.relaxations.items():
            lower, upper = relaxation.outer[:, relaxation.relaxed]
            assert (lower - 1e-6 <= witness.values[layer][relaxation.relaxed]).all()
            assert (witness.values[layer][relaxation.relaxed] <= upper + 1e-6).all()


def test_a_branch_does_not_depend_on_its_batch_or_on_the_cache():
    random = np.random.default_rng(5)
    layers = [dense(random.normal(size=(20, n)), random.normal(size=20)) for n in (40, 20)]
    network = chain(layers[0], ReLU(), layers[1], ReLU(), dense(random.normal(size=(2, 20))))
    problem = on_box(
        network, -np.ones(40), np.ones(40), condition([[1, 0]], [0]), condition(np.eye(2), [0, 1])
    )
    split = Fix.of([Split(layer, k) for layer in (3, 1) for k in range(3)])
    subs = [split.apply(ONCE, branch) for branch in range(split.branches)]
    together = BoundCache(problem).tightened.branches(subs)
    assert len({float(branch.bounds[0]) for branch in together}) > 32
    for place in (0, 17, 63):
        (alone,) = BoundCache(problem, store=Store(1)).tightened.branches([subs[place]])
        assert alone.bounds == pytest.approx(together[place].bounds, rel=1e-12)
        assert np.array_equal(alone.settings[1].settings, together[place].settings[1].settings)


def test_tightening_the_worked_example_raises_its_bound():
    assert -1.9375 < recorded(BoundCache(worked_example()), ONCE)[0] <= 2


@for_seeds(16)
def test_bounds_of_narrow_boxes_hold_to_the_last_bit(seed):
    random = np.random.default_rng(seed)
    assert_sound(random, on_a_narrow_box(random, distance=seed % 2))


@for_seeds(16)
def test_bounds_hold_where_large_offsets_cancel(seed):
    random = np.random.default_rng(seed)
    assert_sound(random, with_offsets_that_cancel(random, 20))


@for_seeds(16)
def test_bounds_hold_for_weights_of_any_scale(seed):
    random, problem = drawn(seed)
    assert_sound(random, with_wild_weights(random, problem), 4)


@pytest.mark.filterwarnings("ignore")
@given(example=modules(), seed=strategies.integers(0, 999), radius=strategies.sampled_from([0.5, 0.05, 3]))
@settings(max_examples=12, phases=[Phase.generate])
def test_random_modules(tmp_path_factory, example, seed, radius):
    """Convolutions, pooling, skips, and activations of every kind."""
    path, random = tmp_path_factory.mktemp("module") / "network.onnx", np.random.default_rng(seed)
    network = load_network(export(copy.deepcopy(example), path, dynamo=False))
    centre = random.normal(size=network.size(0))
    goal = condition(random.normal(size=(1, network.size(network.depth))), [-100])

    def run(network, inputs):
        values = network.run([tensor(inputs)])
        return [values[k].numpy() for k in network.tensors]

    assert_sound(random, on_box(network, centre - radius, centre + radius, goal), 100, run, np.asarray)


@pytest.mark.parametrize("activation", [Sigmoid(), Tanh(), Softplus()], ids=lambda each: each.name)
def test_a_smooth_activation_gets_the_slope_that_suits_the_condition(activation):
    """f(x) over [-4, 3] is least at -4. The chord's parallelogram reaches lower, and a flat one does not."""
    least = float(activation(tensor([-4])))
    cache = BoundCache(on_box(chain(dense([[1]]), activation), [-4], [3], condition([[1]], [-least - 1])))
    assert cache.bounds(SubProblem())[0].value < -1.05
    assert -1.001 < cache.bounds(ONCE)[0].value == recorded(cache, ONCE)[0] <= -1
