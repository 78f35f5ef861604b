"""The interval domain, on paper and against sampled executions."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests import reference
from tests.random_problems import (
    chain,
    condition,
    dense,
    for_seeds,
    on_box,
    populated_leaves,
    random_problem,
    samples,
    tensor,
    worked_example,
)
from zonoscope.engine.domains.intervals import propagate_intervals
from zonoscope.engine.domains.subproblem import Side, SubProblem
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.ops import CappedExp, LeakyReLU, ReLU, Sigmoid, Softplus, Tanh

ON_PAPER = [
    [[-1, -1], [1, 1]],
    [[-2, -4], [4, 0]],
    [[0, 0], [4, 0]],
    [[-6, 1], [-2, 5]],
    [[0, 1], [0, 5]],
    [[-1, -11], [3, -3]],
]


def test_the_worked_example_on_paper():
    problem = worked_example()
    intervals = propagate_intervals(problem, SubProblem())
    assert_allclose(np.stack(intervals.ends), ON_PAPER, atol=1e-11)
    assert 2 - 1e-11 < intervals.bound(problem.property.regions[0].conditions[0]) < 2


def test_a_split_cuts_its_own_neuron_and_a_bisection_the_box():
    problem = worked_example()
    off = propagate_intervals(problem, SubProblem(splits=(Side(Neuron(1, 0), 0.0, False),)))
    assert_allclose(np.stack(off.ends[:2]), [ON_PAPER[0], [[-2, -4], [0, 0]]], atol=1e-11)
    assert_allclose(off.ends[-1], [[-1, -3], [-1, -3]], atol=1e-11)
    half = propagate_intervals(problem, SubProblem(cuts=(Side(Neuron(0, 1), 0.0, True),)))
    assert_allclose(half.ends[1], [[-2, -3], [2, 0]], atol=1e-11)


@for_seeds(15)
def test_intervals_hold_sampled_executions_under_random_fixes(seed):
    random = np.random.default_rng(seed)
    problem = random_problem(random)
    for sub, _, layers in populated_leaves(random, problem, 3):
        intervals = propagate_intervals(problem, sub)
        for values, (lower, upper) in zip(layers, intervals.ends, strict=True):
            assert ((lower.numpy() <= values) & (values <= upper.numpy())).all()
        for goal in problem.property.regions[sub.region].conditions:
            assert intervals.bound(goal) <= reference.margins(goal, layers[-1]).min()


@pytest.mark.parametrize("activation", [LeakyReLU(0.1), Sigmoid(), Tanh(), Softplus(), CappedExp()])
def test_one_layer_of_any_activation_is_exact(activation):
    network = chain(dense([[1, -2]], [0.5]), activation)
    problem = on_box(network, [-1, 0], [1, 1], condition([[1]], [0]))
    outputs = network(tensor(samples(np.random.default_rng(0), np.array([-1, 0]), np.array([1, 1]))))
    lower, upper = propagate_intervals(problem, SubProblem()).ends[-1][:, 0]
    assert outputs.min() - 1e-12 < lower < outputs.min() < outputs.max() < upper < outputs.max() + 1e-12


def test_rounding_makes_no_proof():
    network = chain(dense([[1]], [2.0**60]), dense([[1]], [-(2.0**60)]))
    goal = condition([[-1]], [1])  # The output is the input, but floats make it 0.
    assert propagate_intervals(on_box(network, [1.25], [1.75], goal), SubProblem()).bound(goal) <= -0.75


def test_overflow_gives_infinite_ends_and_no_nan():
    network = chain(dense([[1e300], [0]]), ReLU(), dense([[1e300, 0], [-1e300, 1]]), ReLU(), dense([[1, -1]]))
    goal = condition([[-1]], [0])
    intervals = propagate_intervals(on_box(network, [-1], [1], goal), SubProblem())
    assert not any(ends.isnan().any() for ends in intervals.ends)
    assert intervals.bound(goal) == -math.inf
