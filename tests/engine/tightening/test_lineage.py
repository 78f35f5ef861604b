"""Tightened ranges, bounds and zonotopes, against sampling, an exact MILP and rational arithmetic."""

import copy
from dataclasses import replace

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
    on_box,
    random_network,
    random_problem,
    samples,
    shifted,
    tensor,
    tightened_subproblems,
    with_many_inputs,
    worked_example,
)
from zonoscope.engine.debugging.analyst import Analyst
from zonoscope.engine.debugging.cache import Cache
from zonoscope.engine.debugging.fixes import Split, Tighten
from zonoscope.engine.domain.points import Runner
from zonoscope.engine.domain.subproblem import SubProblem
from zonoscope.engine.formats.load import load_network
from zonoscope.engine.model.activations import ReLU, Sigmoid, Softplus, Tanh
from zonoscope.engine.model.linear import Dense
from zonoscope.engine.model.network import Neuron
from zonoscope.engine.model.problem import Problem

pytestmark = pytest.mark.filterwarnings("error")

ONCE = Tighten().apply(SubProblem())


def drawn(seed, **shape):
    """Half of the problems have too many inputs for the forward pass over boxes."""
    random = np.random.default_rng(seed)
    problem = random_problem(random, random_network(random, **shape))
    return random, with_many_inputs(random, problem) if seed % 2 else problem


def recorded(analyst, sub):
    return analyst.lineage.proved(sub, [-np.inf] * len(analyst.conditions(sub)))


def assert_sound(random, problem, count=8, run=reference.run_exactly, number=reference.exactly):
    analyst = Analyst(problem)
    for sub in tightened_subproblems(random, analyst):
        layers = run(problem.network, samples(random, *reference.box(problem, sub), count))
        if not (inside := reference.belongs(problem, sub, layers)).any():
            continue
        state = analyst.abstractions(sub)
        assert not state.empty
        for layer, relaxation in state.relaxations.items():
            if relaxation.outer.isfinite().all():
                lower, upper = number(relaxation.outer.numpy())
                assert ((lower <= layers[layer][inside]) & (layers[layer][inside] <= upper)).all()
        for goal, bound, own in zip(
            analyst.conditions(sub), analyst.bounds(sub), recorded(analyst, sub), strict=True
        ):
            assert max(bound.value, own) <= reference.margins(goal, layers[-1][inside], number).min()


def test_by_hand():
    """relu(x) on [-1, 2] is at least 0. DeepZ's slope 2/3 gives -2/3, and the slope 0 gives 0."""
    analyst = Analyst(on_box(chain(dense([[1]]), ReLU()), [-1], [2], condition([[1]], [0.25])))
    assert analyst.bounds(SubProblem())[0].value == pytest.approx(0.25 - 2 / 3)
    (bound,), (relaxation,) = analyst.bounds(ONCE), analyst.zonotope(ONCE, 0).relaxations.values()
    slope = float(relaxation.parallelogram.slope)
    assert 0 < bound.value == pytest.approx(0.25 - slope)
    assert float(relaxation.parallelogram.noise) == pytest.approx(1 - slope)


def test_the_second_round_sees_what_no_relaxation_does():
    """relu(x) - relu(x) - 0.1 is never active. Triangles leave it undecided, and one split decides it."""
    network = chain(dense([[1], [1]]), ReLU(), dense([[1, -1]], [-0.1]), ReLU(), dense([[-1]]))
    problem = with_many_inputs(np.random.default_rng(0), on_box(network, [-1], [1], condition([[1]], [0.05])))
    analyst, twice = Analyst(problem), Tighten().apply(ONCE)
    assert [analyst.abstractions(sub).undecided(Neuron(3, 0)) for sub in (ONCE, twice)] == [True, False]
    assert recorded(analyst, ONCE)[0] < 0 < recorded(analyst, twice)[0] == pytest.approx(0.05)


@for_seeds(24)
def test_ranges_and_bounds_hold_for_sampled_executions(seed):
    assert_sound(*drawn(seed, layers=4, width=8), 300, reference.run, np.asarray)


@for_seeds(16)
def test_no_bound_passes_the_exact_minimum_and_leaves_reach_it(seed):
    random, problem = drawn(seed)
    analyst = Analyst(problem := shifted(problem, -1000))  # No search stops early, for having reached 0.
    for sub in tightened_subproblems(random, analyst, 4)[-3:]:
        truth, state = reference.true_margins(problem, sub), analyst.abstractions(sub)
        if state.empty:
            assert truth[0] == np.inf
            continue
        bounds = [bound.value for bound in analyst.bounds(sub)]
        assert (np.maximum(bounds, recorded(analyst, sub)) <= np.array(truth) + 1e-4).all()
        if not state.splittable:
            assert bounds == pytest.approx(truth, abs=1e-4)


@for_seeds(30)
def test_the_zonotope_on_screen_gives_the_bound_of_the_search(seed):
    random, problem = drawn(seed, layers=4, width=8)
    analyst = Analyst(problem := shifted(problem, -30))
    for sub in tightened_subproblems(random, analyst):
        state, lineage = analyst.abstractions(sub), analyst.lineage
        if state.empty or not state.splittable:
            continue
        own = np.array([bound.value for bound in analyst.bounds(sub)])
        if lineage.boxed(sub) or sub == sub.base:
            assert own == pytest.approx(recorded(analyst, sub), abs=1e-3)
        else:  # A branch keeps its parent's bound where that is better.
            above = lineage.branches([replace(sub, phases=sub.phases[:-1])])[0].bounds
            drawn_or_kept = np.where(above > 0, above, np.maximum(own, above))
            assert drawn_or_kept == pytest.approx(recorded(analyst, sub), abs=1e-3)
        for number, (goal, bound) in enumerate(
            zip(analyst.conditions(sub), analyst.bounds(sub), strict=True)
        ):
            assert bound.centre + bound.splits - np.abs(bound.generators).sum() == pytest.approx(bound.value)
            if not sub.phases and len(goal.rows) == 1:  # Its minimiser, run forward, lands on the bound.
                runner, depth = Runner(analyst.zonotope(sub, number)), torch.tensor([problem.network.depth])
                outputs = runner.run(tensor(bound.minimiser[None]), depth)[-1]
                assert float(goal.margin(outputs)) == pytest.approx(bound.value)


@for_seeds(20)
def test_executions_are_points_of_the_zonotope_and_witnesses_meet_the_ranges(seed):
    random, problem = drawn(seed, layers=3, width=6)
    analyst = Analyst(problem, QUICK)
    sub = next(
        sub for sub in tightened_subproblems(random, analyst)[::-1] if not analyst.abstractions(sub).empty
    )
    state, depth = analyst.zonotope(sub, 0), problem.network.depth
    symbols = tensor(random.uniform(-1, 1, (200, state.symbols())))
    values = Runner(state).run(symbols, torch.zeros(200, dtype=torch.long))
    layers = [values[k].numpy() for k in problem.network.tensors]
    inside = reference.belongs(problem, sub, layers)
    assert np.array_equal(Runner(state).breach(values).numpy() == 0, inside)
    forms = reference.table(state.neurons(depth, torch.arange(problem.network.size(depth))), state.symbols())
    for outputs in layers[-1][inside][:3]:
        misses = np.column_stack([forms[:, 0] - outputs, forms[:, 1:]])
        assert (
            reference.least(np.vstack([misses, -misses]), reference.table(state.constraints, state.symbols()))
            < 1e-6
        )
    if witness := analyst.diagnosis(sub, 0).witness:
        for layer, relaxation in state.relaxations.items():
            lower, upper = relaxation.outer[:, relaxation.undecided]
            assert (lower - 1e-6 <= witness.values[layer][relaxation.undecided]).all()
            assert (witness.values[layer][relaxation.undecided] <= upper + 1e-6).all()


def test_a_branch_does_not_depend_on_its_batch_or_on_the_cache():
    random = np.random.default_rng(5)
    layers = [dense(random.normal(size=(20, n)), random.normal(size=20)) for n in (40, 20)]
    network = chain(layers[0], ReLU(), layers[1], ReLU(), dense(random.normal(size=(2, 20))))
    problem = on_box(
        network, -np.ones(40), np.ones(40), condition([[1, 0]], [0]), condition(np.eye(2), [0, 1])
    )
    split = Split(tuple(Neuron(layer, k) for layer in (3, 1) for k in range(3)))
    subs = [split.apply(ONCE, branch) for branch in range(split.branches)]
    together = Analyst(problem).lineage.branches(subs)
    assert len({float(branch.bounds[0]) for branch in together}) > 32
    for place in (0, 17, 63):
        (alone,) = Analyst(problem, cache=Cache(1)).lineage.branches([subs[place]])
        assert alone.bounds == pytest.approx(together[place].bounds, rel=1e-12)
        assert np.array_equal(alone.settings[1].settings, together[place].settings[1].settings)


def test_tightening_the_worked_example_raises_its_bound():
    assert -1.9375 < recorded(Analyst(worked_example()), ONCE)[0] <= 2


@for_seeds(24)
def test_bounds_of_narrow_boxes_hold_to_the_last_bit(seed):
    random = np.random.default_rng(seed)
    network = random_network(random)
    centre = random.normal(size=network.size(0)) * (seed % 2)
    radius = random.choice([0, 1e-16, 1e-14], len(centre))
    goal = condition(random.normal(size=(2, network.size(network.depth))), random.normal(size=2))
    assert_sound(random, on_box(network, centre - radius, centre + radius, goal))


@for_seeds(24)
def test_bounds_hold_where_large_offsets_cancel(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random, random_network(random, skips=False), boxes=1)
    network, region = problem.network, problem.property.regions[0]
    shift = tensor(random.normal(size=network.size(0)) * 2.0 ** random.integers(20, 52))
    first = network.nodes[0].operation
    first = replace(network.nodes[0], operation=Dense(first.weight, bias=first.bias - first.weight @ shift))
    network = replace(network, nodes=(first, *network.nodes[1:]))
    assert_sound(random, on_box(network, region.lower + shift, region.upper + shift, *region.conditions))


@for_seeds(30)
def test_bounds_hold_for_weights_of_any_scale(seed):
    random, problem = drawn(seed)
    spread = random.choice([8, 40, 250])

    def wild(values):
        return values * tensor(10.0 ** random.integers(-spread, spread, values.shape))

    nodes = (
        replace(node, operation=Dense(wild(node.operation.weight), bias=wild(node.operation.bias)))
        if isinstance(node.operation, Dense)
        else node
        for node in problem.network.nodes
    )
    assert_sound(random, Problem(replace(problem.network, nodes=tuple(nodes)), problem.property), 4)


@pytest.mark.filterwarnings("ignore")
@given(example=modules(), seed=strategies.integers(0, 999), radius=strategies.sampled_from([0.5, 0.05, 3]))
@settings(max_examples=20, phases=[Phase.generate])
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
    analyst = Analyst(on_box(chain(dense([[1]]), activation), [-4], [3], condition([[1]], [-least - 1])))
    assert analyst.bounds(SubProblem())[0].value < -1.05
    assert -1.001 < analyst.bounds(ONCE)[0].value == recorded(analyst, ONCE)[0] <= -1
