"""Interval arithmetic against sampling and against rational arithmetic."""

import doctest
import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.tiler.formulas import FORMULAS
from zonoscope.engine import InputError
from zonoscope.engine.tiler import Interval, intervals


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_no_sample_leaves_the_interval(formula):
    random = np.random.default_rng(0)
    low = random.normal(size=(2, 2000)) * random.choice([0, 0.01, 1, 3, 1000], (2, 2000))
    width = random.choice([0, 1e-12, 0.1, 1, 7], low.shape)
    low[:, ::4] = low[:, ::4].round()
    high = low + width
    found = formula(*map(Interval, low, high))
    for _ in range(30):
        points = np.clip(low + width * random.uniform(-0.3, 1.3, low.shape), low, high)
        points = np.where(random.random(low.shape) < 0.2, np.clip(points.round(), low, high), points)
        with np.errstate(all="ignore"):
            values = formula(*points).astype(np.float64)
        assert (np.isnan(values) | ((found.lower <= values) & (values <= found.upper))).all()
    tight = (width == 0).all(axis=0) & np.isfinite(values) & (np.abs(low) > 1e-3).all(axis=0)
    assert tight.sum() > 5
    assert np.median((found.upper - found.lower)[tight] / (1 + np.abs(values[tight]))) < 1e-12


FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@given(FINITE, FINITE.filter(bool))
def test_rounding_goes_outward_by_one_step_at_most(operation, a, b):
    found, exact = operation(Interval(a, a), Interval(b, b)), operation(Fraction(a), Fraction(b))
    lower, upper, nearest = float(found.lower), float(found.upper), operation(a, b)
    assert lower <= exact <= upper
    assert math.nextafter(nearest, -math.inf) <= lower and upper <= math.nextafter(nearest, math.inf)


@given(st.floats(0, 1e300))
def test_a_root_is_rounded_outward(a):
    root = np.sqrt(Interval(a, a))
    assert Fraction(float(root.lower)) ** 2 <= a <= Fraction(float(root.upper)) ** 2


@pytest.mark.parametrize(
    ("formula", "lower", "upper"),
    [
        (lambda x: np.floor((x + 1) * 128 / 4), 0, 96),
        (lambda x: x * x, 0, 4),
        (lambda x: np.sqrt(x + 2), 1, 2),
        (lambda x: 1 / x, -np.inf, np.inf),
        (lambda x: np.clip(0 * (1 / x), -1, 1), 0, 0),
        (lambda x: np.cos(4 * x), -1, 1),
        (np.tan, -np.inf, np.inf),
    ],
)
def test_exact_ranges_stay_exact(formula, lower, upper):
    found = formula(Interval(-1, 2))
    assert (found.lower, found.upper) == (lower, upper)


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        (np.arcsin, "np.arcsin"),
        (np.sort, "np.sort"),
        (np.linalg.norm, "np.linalg.norm"),
        (np.add.accumulate, "np.add.accumulate"),
        (lambda x: x % 2, "np.remainder"),
        (lambda x: x.cumsum(), "cumsum"),
        (lambda x: 1 if x[0] > 0 else 0, "np.where"),
        (lambda x: max(x[0], x[1]), "np.maximum"),
        (lambda x: math.sin(x[0]), "math module"),
        (lambda x: np.array([x, x]), "np.array"),
        (lambda x: np.arange(9)[x], "index"),
        (lambda x: x.astype(int), "astype"),
        (lambda x: np.interp(x, [0, 1], [0, 1], period=2), "np.interp with these arguments"),
        (lambda x: np.interp(x, [1, 0], [0, 1]), "rising order"),
        (lambda x: np.sin(x, dtype=np.float32), "np.sin with dtype"),
        (lambda x: (x > 0) * np.ones(2, np.uint8), "uint8"),
        (lambda x: operator.iadd(np.zeros(2), x), "in place"),
        (lambda x: operator.iadd(x[:1], 1), "in place"),
        (lambda x: operator.setitem(x, 0, 1), "assignment"),
    ],
)
def test_an_unknown_operation_is_refused_by_name(formula, name):
    with pytest.raises(InputError, match=name):
        formula(Interval([0, 1], [1, 2]))


def test_the_example_in_the_docstring():
    assert doctest.testmod(intervals) == (0, 2)
