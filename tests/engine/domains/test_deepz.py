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
    on_box,
    random_tree,
    samples,
)
from zonoscope.engine.domains.bounds import blame, bound_conditions, input_blame
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.domains.forms import Forms
from zonoscope.engine.domains.subproblem import Side, SubProblem
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.ops import ReLU

each_tree = pytest.mark.parametrize("seed", range(25))


@each_tree
def test_one_choice_of_symbols_gives_every_layer_of_an_execution(seed):
    for _, state, layers in random_tree(seed).populated:
        forms = Forms.stack(
            [state.neurons(layer, torch.arange(x.shape[1])) for layer, x in enumerate(layers)]
        )
        for execution in np.hstack(layers)[:2]:
            assert reference.distance(execution, forms, state.constraints, state.symbols()) < 1e-6


@each_tree
def test_ranges_and_bounds_hold_for_sampled_executions(seed):
    problem, _, populated = random_tree(seed)
    for sub, state, layers in populated:
        for layer, relaxation in state.relaxations.items():
            assert (layers[layer] >= (relaxation.lower - relaxation.error).numpy()).all()
            assert (layers[layer] <= (relaxation.upper + relaxation.error).numpy()).all()
        for layer, values in enumerate(layers):
            lower, upper, error = (end.numpy() for end in state.ranges(layer, torch.arange(values.shape[1])))
            assert ((lower - error <= values) & (values <= upper + error)).all()
        conditions = problem.property.regions[sub.region].conditions
        for goal, bound in zip(conditions, bound_conditions(state, conditions), strict=True):
            assert bound.value <= reference.margins(goal, layers[-1]).min()


@each_tree
def test_bounds_equal_those_of_a_plain_deepz_with_linear_programs(seed):
    (problem, _, populated), root = random_tree(seed), SubProblem()
    leaves = [(sub, state) for sub, state, layers in populated if len(layers[0]) > 5]
    for sub, state in [(root, DEEPZ.propagate(problem, root)), *leaves[-1:]]:
        bounds = bound_conditions(state, problem.property.regions[sub.region].conditions)
        assert [b.value for b in bounds] == pytest.approx(reference.deepz_bounds(problem, sub), abs=1e-5)


@each_tree
def test_the_leaves_that_are_not_empty_cover_the_box(seed):
    problem, leaves, _ = random_tree(seed)
    box = reference.box(problem, SubProblem(len(problem.property.regions) - 1))
    layers = reference.run(problem.network, samples(np.random.default_rng(seed), *box))
    kept = [sub for sub, state in leaves.items() if not state.empty]
    assert np.any([reference.belongs(problem, sub, layers) for sub in kept], axis=0).all()


def test_empty_leaves_have_no_execution_and_others_no_margin_below_their_bound():
    empty = bounded = 0
    for problem, leaves, _ in map(random_tree, range(25)):
        for sub, state in list(leaves.items())[-5:]:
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
    sub = SubProblem(splits=(Side(Neuron(1, 0), 0.0, True), Side(Neuron(1, 1), 0.0, False)))
    assert DEEPZ.propagate(problem, sub).empty == empty


def test_an_and_is_proved_where_no_single_row_is():
    problem = on_box(chain(dense([[1]])), [-1], [1], condition([[1], [-3]], [0.5, 0.5]))
    (bound,) = bound_conditions(
        DEEPZ.propagate(problem, SubProblem()), problem.property.regions[0].conditions
    )
    assert bound.value == pytest.approx(0.5)
    assert bound.minimiser == pytest.approx([0])


@each_tree
def test_blame_accounts_for_the_whole_bound(seed):
    problem, _, populated = random_tree(seed)
    for sub, state, _ in populated:
        for bound in bound_conditions(state, problem.property.regions[sub.region].conditions):
            lost = input_blame(state, bound).sum() + sum(
                blame(state, bound, k).sum() for k in state.relaxations
            )
            assert bound.centre + bound.splits - lost == pytest.approx(bound.value, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_reusing_another_sub_problems_layers_changes_no_bit(seed):
    (problem, leaves, _), random = random_tree(seed), np.random.default_rng(seed)
    for sub, fresh in leaves.items():
        relatives = [state for other, state in leaves.items() if other.cuts == sub.cuts]
        reused = DEEPZ.propagate(problem, sub, like=relatives[random.integers(len(relatives))])
        assert reused.empty == fresh.empty
        if not fresh.empty:
            conditions = problem.property.regions[sub.region].conditions
            for one, other in zip(*(bound_conditions(s, conditions) for s in (fresh, reused)), strict=True):
                assert one.value == other.value
                assert_array_equal(one.generators, other.generators)
