"""The abstractions of random networks under random fixes."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from tests import reference
from tests.random_problems import (
    chain,
    condition,
    dense,
    for_seeds,
    on_box,
    populated_leaves,
    random_leaves,
    random_problem,
    samples,
)
from zonoscope.engine.domain.bounds import blame, bound_conditions, input_blame
from zonoscope.engine.domain.deepz import abstract
from zonoscope.engine.domain.forms import Forms
from zonoscope.engine.domain.subproblem import Phase, SubProblem
from zonoscope.engine.model.activations import ReLU
from zonoscope.engine.model.network import Neuron


@for_seeds(25)
def test_one_choice_of_symbols_gives_every_layer_of_an_execution(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    for _, state, layers in populated_leaves(random, problem):
        parts = [state.neurons(layer, torch.arange(x.shape[1])) for layer, x in enumerate(layers)]
        forms = reference.table(Forms.stack(parts), state.symbols())
        constraints = reference.table(state.constraints, state.symbols())
        for execution in np.hstack(layers)[:3]:
            misses = np.column_stack([forms[:, 0] - execution, forms[:, 1:]])
            assert reference.least(np.vstack([misses, -misses]), constraints) < 1e-6


@for_seeds(25)
def test_ranges_and_bounds_hold_for_sampled_executions(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    for sub, state, layers in populated_leaves(random, problem):
        for layer, relaxation in state.relaxations.items():
            assert (layers[layer] >= (relaxation.lower - relaxation.error).numpy()).all()
            assert (layers[layer] <= (relaxation.upper + relaxation.error).numpy()).all()
        for layer, values in enumerate(layers):
            lower, upper, error = (end.numpy() for end in state.ranges(layer, torch.arange(values.shape[1])))
            assert ((lower - error <= values) & (values <= upper + error)).all()
        conditions = problem.property.regions[sub.region].conditions
        for goal, bound in zip(conditions, bound_conditions(state, conditions), strict=True):
            assert bound.value <= reference.margins(goal, layers[-1]).min()


@for_seeds(25)
def test_bounds_equal_those_of_a_plain_deepz_with_linear_programs(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    root = SubProblem()
    leaves = [(sub, state) for sub, state, layers in populated_leaves(random, problem) if len(layers[0]) > 5]
    for sub, state in [(root, abstract(problem, root)), *leaves[-2:]]:
        bounds = bound_conditions(state, problem.property.regions[sub.region].conditions)
        assert [b.value for b in bounds] == pytest.approx(reference.deepz_bounds(problem, sub), abs=1e-5)


@for_seeds(20)
def test_the_leaves_that_are_not_empty_cover_the_box(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random, boxes=1)
    layers = reference.run(problem.network, samples(random, *reference.box(problem, SubProblem())))
    leaves = [sub for sub, state in random_leaves(random, problem, 8).items() if not state.empty]
    assert np.any([reference.belongs(problem, sub, layers) for sub in leaves], axis=0).all()


def test_empty_leaves_have_no_execution_and_others_no_margin_below_their_bound():
    empty = bounded = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        problem = random_problem(random)
        for sub, state in list(random_leaves(random, problem, 6).items())[-5:]:
            margins = reference.true_margins(problem, sub)
            if state.empty:
                empty += 1
                assert min(margins) == math.inf
            else:
                bounded += 1
                bounds = bound_conditions(state, problem.property.regions[sub.region].conditions)
                assert all(bound.value <= true + 1e-4 for bound, true in zip(bounds, margins, strict=True))
    assert min(empty, bounded) >= 8


@pytest.mark.parametrize(("gap", "empty"), [(1e-9, True), (0, False), (-1e-9, False)])
def test_splits_that_meet_in_one_point_are_not_empty(gap, empty):
    network = chain(dense([[1], [1]], [-0.1 - gap, -0.1]), ReLU(), dense([[1, 1]]))
    problem = on_box(network, [-1], [1], condition([[1]], [0]))
    sub = SubProblem(phases=(Phase(Neuron(1, 0), True), Phase(Neuron(1, 1), False)))
    assert abstract(problem, sub).empty == empty


def test_an_and_is_proved_where_no_single_row_is():
    problem = on_box(chain(dense([[1]])), [-1], [1], condition([[1], [-3]], [0.5, 0.5]))
    (bound,) = bound_conditions(abstract(problem, SubProblem()), problem.property.regions[0].conditions)
    assert bound.value == pytest.approx(0.5)
    assert bound.minimiser == pytest.approx([0])


@for_seeds(12)
def test_blame_accounts_for_the_whole_bound(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    for sub, state, _ in populated_leaves(random, problem):
        for bound in bound_conditions(state, problem.property.regions[sub.region].conditions):
            lost = input_blame(state, bound).sum() + sum(
                blame(state, bound, k).sum() for k in state.relaxations
            )
            assert bound.centre + bound.splits - lost == pytest.approx(bound.value, abs=1e-6)


@for_seeds(15)
def test_reusing_another_sub_problems_layers_changes_no_bit(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    leaves = random_leaves(random, problem)
    for sub, fresh in leaves.items():
        relatives = [state for other, state in leaves.items() if other.cuts == sub.cuts]
        reused = abstract(problem, sub, like=relatives[random.integers(len(relatives))])
        assert reused.empty == fresh.empty
        if not fresh.empty:
            conditions = problem.property.regions[sub.region].conditions
            for one, other in zip(*(bound_conditions(s, conditions) for s in (fresh, reused)), strict=True):
                assert one.value == other.value
                assert_array_equal(one.generators, other.generators)
