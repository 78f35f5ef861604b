"""Rounding never makes a proof. The truth here is computed in rational arithmetic."""

from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tests import reference
from tests.random_problems import (
    QUICK,
    chain,
    condition,
    dense,
    for_seeds,
    on_a_narrow_box,
    on_box,
    random_leaves,
    random_problem,
    samples,
    with_offsets_that_cancel,
    with_wild_weights,
)
from zonoscope.engine.domains.bounds import bound_conditions
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.ops import CappedExp, LeakyReLU, ReLU, Sigmoid, Softplus, Tanh
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.search.options import STRATEGIES, Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.specs.problem import Problem

pytestmark = pytest.mark.filterwarnings("error")


def root_bound(problem: Problem) -> float:
    return bound_conditions(DEEPZ.propagate(problem, SubProblem()), problem.property.regions[0].conditions)[
        0
    ].value


def verdicts(problem: Problem) -> set[Verdict]:
    return {verify(problem, Options(Tactic(name), QUICK, 4, None)).verdict for name in STRATEGIES}


def assert_sound_under_fixes(random: np.random.Generator, problem: Problem) -> None:
    for sub, state in random_leaves(random, problem, 4).items():
        layers = reference.run_exactly(problem.network, samples(random, *reference.box(problem, sub), 8))
        inside = reference.belongs(problem, sub, layers)
        if not inside.any():
            continue
        assert not state.empty
        for layer, relaxation in state.relaxations.items():
            ends = np.stack([relaxation.lower, relaxation.upper, relaxation.error])
            if np.isfinite(ends).all():
                lower, upper, error = reference.exactly(ends)
                assert (
                    (lower - error <= layers[layer][inside]) & (layers[layer][inside] <= upper + error)
                ).all()
        conditions = problem.property.regions[sub.region].conditions
        for goal, bound in zip(conditions, bound_conditions(state, conditions), strict=True):
            assert bound.value <= reference.margins(goal, layers[-1][inside], reference.exactly).min()


@pytest.mark.parametrize("big", [2.0**25, 2.0**52, 2.0**53, 2.0**60])
@pytest.mark.parametrize("relus", [(), (1,), (2,), (1, 2)], ids=str)
@pytest.mark.parametrize(("row", "offset"), [(1, -1), (-1, 0.5)])
def test_cancellation(big, relus, row, offset):
    """(x + big) - big is x, with or without a ReLU after either sum. Both properties fail at one end."""
    operations = [
        dense([[1]], [big]),
        *[ReLU()] * (1 in relus),
        dense([[1]], [-big]),
        *[ReLU()] * (2 in relus),
    ]
    problem = on_box(chain(*operations, dense([[1]])), [0.25], [0.75], condition([[row]], [offset]))
    assert root_bound(problem) <= min(row * 0.25, row * 0.75) + offset
    assert Verdict.UNSAT not in verdicts(problem)


@pytest.mark.parametrize("bias", [-1, -0.5, 0, 0.5, 1])
def test_a_relaxation_covers_the_error_of_its_range(bias):
    network = chain(dense([[1]], [2.0**40]), dense([[1]], [bias - 2.0**40]), ReLU())
    (relaxation,) = DEEPZ.propagate(
        on_box(network, [-1], [1], condition([[1]], [0])), SubProblem()
    ).relaxations.values()
    slope, offset, noise = relaxation.parallelogram
    assert relaxation.error > 1e-4
    for end in (relaxation.lower - relaxation.error, relaxation.upper + relaxation.error):
        assert (end.relu() - slope * end - offset).abs() <= noise + relaxation.spill + 1e-15


def test_cancellation_between_weights():
    """The slope 2⁵³ + 1 - 2⁵³ is 1, and comes out as 0 in some orders of the sum."""
    for weights in ([2.0**53, 1, -(2.0**53)], [1, 2.0**53, -(2.0**53)], [2.0**53, -(2.0**53), 1]):
        network = chain(dense([[1], [1], [1]]), dense([weights]), ReLU(), dense([[-1]]))
        assert root_bound(on_box(network, [-1], [1], condition([[1]], [0.5]))) <= -0.5


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("weight", [0.1, 1 / 3, 0.7, 1e-20, 1e20])
def test_a_margin_of_exactly_zero_is_a_proof_only_of_a_strict_condition(weight, strict):
    """relu(w·x) + relu(-w·x) touches 0, which violates y > 0 but not y ≥ 0. Only `auto` sees ties."""
    network = chain(dense([[weight], [-weight]]), ReLU(), dense([[1, 1]]))
    found = verdicts(on_box(network, [-1], [1], condition([[1]], [0], strict)))
    assert found == ({Verdict.UNKNOWN, Verdict.UNSAT} if strict else {Verdict.SAT})


@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1, 1e12, 1e100])
def test_the_allowance_scales_with_the_numbers(scale):
    network = chain(dense([[1], [-1]]), ReLU(), dense([[-1, -1]]))
    problem = on_box(network, [-scale], [scale], condition([[1]], [scale * (1 + 1e-10)]))
    assert verdicts(problem) == {Verdict.UNSAT}


@pytest.mark.parametrize(
    ("start", "weights"),
    [(1e-200, [1e-200, 1e200, 1e200]), (1e300, [1, 1e-200, 1e-200]), (1, [1e-38] * 9 + [1e38] * 9)],
)
@pytest.mark.parametrize("relus", [False, True])
def test_underflow_hides_nothing(start, weights, relus):
    network = chain(*(step for w in weights for step in [dense([[w]]), *[ReLU()] * relus]))
    (output,) = reference.run_exactly(network, np.array([[start]]))[-1][0]
    problem = on_box(network, [start / 4], [start], condition([[-1]], [float(output / 2)]))
    assert root_bound(problem) <= Fraction(float(output / 2)) - output


@pytest.mark.parametrize("size", [1, 1e150, 1.7e308])
@pytest.mark.parametrize("weight", [1e155, 1e308])
def test_overflow_gives_no_proof_and_no_error(weight, size):
    hidden = dense([[weight, -weight], [weight, weight]], [1, -1])
    network = chain(hidden, ReLU(), hidden, ReLU(), hidden, ReLU(), dense([[1, 1]]))
    problem = on_box(network, [-size, -size], [size, size], condition([[-1]], [1e308]))
    assert root_bound(problem) == -np.inf
    assert verdicts(problem) == {Verdict.UNKNOWN}


@for_seeds(30)
def test_bounds_of_narrow_boxes_hold_to_the_last_bit(seed):
    random = np.random.default_rng(seed)
    assert_sound_under_fixes(random, on_a_narrow_box(random))


@for_seeds(25)
def test_bounds_hold_where_large_offsets_cancel(seed):
    random = np.random.default_rng(seed)
    assert_sound_under_fixes(random, with_offsets_that_cancel(random, 35))


@for_seeds(25)
def test_bounds_hold_for_weights_of_any_scale(seed):
    random = np.random.default_rng(seed)
    assert_sound_under_fixes(random, with_wild_weights(random, random_problem(random)))


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        (Sigmoid(), lambda x: 1 / (1 + (-x).exp())),
        (Tanh(), lambda x: 1 - 2 / (1 + (2 * x).exp())),
        (Softplus(), lambda x: (1 + x.exp()).ln()),
        (CappedExp(), lambda x: x.exp() if x < 0 else 1 + x),
        (LeakyReLU(0.25), lambda x: max(x, x / 4)),
    ],
    ids=["sigmoid", "tanh", "softplus", "exp", "leaky"],
)
def test_other_activations_hold_to_the_last_bit(activation, function):
    """The activation of (x + 2²⁰) - 2²⁰ or of x itself, against 120 decimal digits."""
    for centre, radius, big in product([-40, -3.3, 0, 1e-9, 0.7, 40], [0, 1e-12, 1e-7, 2], [0, 2.0**20]):
        network = chain(dense([[1]], [big]), dense([[1]], [-big]), activation)
        problem = on_box(network, [centre - radius], [centre + radius], condition([[1]], [0]))
        goals = condition([[1]], [0]), condition([[-1]], [0])
        least, negated = bound_conditions(DEEPZ.propagate(problem, SubProblem()), goals)
        with localcontext(prec=120):
            assert Decimal(least.value) <= function(Decimal(centre - radius))
            assert function(Decimal(centre + radius)) <= Decimal(-negated.value)
        assert -negated.value - least.value <= 4 * radius + 1e-6


@pytest.mark.parametrize("depth", [10, 40])
def test_the_allowance_stays_small_in_deep_networks(depth):
    random = np.random.default_rng(0)
    layers = (dense(random.normal(size=(8, 8)) / 3, random.normal(size=8) / 100) for _ in range(depth))
    network = chain(*(step for layer in layers for step in (layer, ReLU())))
    problem = on_box(network, -np.ones(8), np.ones(8), condition(np.ones((1, 8)), [0]))
    assert root_bound(problem) == pytest.approx(reference.deepz_bounds(problem, SubProblem())[0], rel=1e-7)
