"""The range of each numpy function over ranges of its arguments, rounded outward.

A range holds the function's real value, and also what numpy computes in float64. A truth value is a range
within [0, 1]: [0, 1] itself where it may go either way. Arguments outside a function's domain are left out.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .directed import product_down, quotient_down, sum_down
from .scene import Array

_EPSILON = float(np.finfo(np.float64).eps)
_LIBRARY = 16 * _EPSILON
"""The relative error allowed to exp, log, sin and the like. numpy's are within 4 units in the last place."""
_TINY = float(np.finfo(np.float64).tiny)


class Range(NamedTuple):
    lower: Array
    upper: Array


def _point(value: ArrayLike) -> Range:
    return Range(*[np.asarray(value, np.float64)] * 2)


def _widened(lower: Array, upper: Array, least: float = -np.inf, most: float = np.inf) -> Range:
    """The range widened by a library function's error, and clipped to [least, most]."""
    largest = np.finfo(np.float64).max
    lower, upper = np.minimum(lower, largest), np.maximum(upper, -largest)
    return Range(
        np.maximum(lower - (_LIBRARY * np.abs(lower) + _TINY), least),
        np.minimum(upper + (_LIBRARY * np.abs(upper) + _TINY), most),
    )


def _exact(function: Callable[..., Array]) -> Callable[..., Range]:
    """The rule of a function that rises with each argument and never rounds."""
    return lambda *ranges: Range(*(function(*ends) for ends in zip(*ranges, strict=True)))


def _increasing(function: Callable[[Array], Array], least: float, most: float) -> Callable[[Range], Range]:
    return lambda x: _widened(function(x.lower), function(x.upper), least, most)


def _negative(x: Range) -> Range:
    return Range(-x.upper, -x.lower)


def _absolute(x: Range) -> Range:
    return Range(np.maximum(np.maximum(x.lower, -x.upper), 0.0), np.maximum(-x.lower, x.upper))


def _add(x: Range, y: Range) -> Range:
    return Range(sum_down(x.lower, y.lower), -sum_down(-x.upper, -y.upper))


def _over_corners(down: Callable[[Array, Array], Array], x: Range, y: Range) -> Range:
    pairs = [(a, b) for a in x[: 1 + (x.lower is not x.upper)] for b in y[: 1 + (y.lower is not y.upper)]]
    return Range(
        reduce(np.minimum, (down(a, b) for a, b in pairs)),
        -reduce(np.minimum, (down(-a, b) for a, b in pairs)),
    )


def _multiply(x: Range, y: Range) -> Range:
    return _square(x) if x is y else _over_corners(product_down, x, y)


def _square(x: Range) -> Range:
    least, most = _absolute(x)
    return Range(product_down(least, least), -product_down(-most, most))


def _unbounded(where: Any, x: Range) -> Range:
    return Range(np.where(where, -np.inf, x.lower), np.where(where, np.inf, x.upper))


def _divide(x: Range, y: Range) -> Range:
    return _unbounded((y.lower <= 0) & (y.upper >= 0), _over_corners(quotient_down, x, y))


def _non_negative(x: Range) -> Range:
    return Range(np.maximum(x.lower, 0.0), np.maximum(x.upper, 0.0))


def _sqrt(x: Range) -> Range:
    least, most = _non_negative(x)
    lower, upper = np.sqrt(least), np.sqrt(most)
    return Range(
        np.where(-product_down(-lower, lower) <= least, lower, np.nextafter(lower, 0)),
        np.where(product_down(upper, upper) >= most, upper, np.nextafter(upper, np.inf)),
    )


def _log(x: Range) -> Range:
    return _increasing(np.log, -np.inf, np.inf)(_non_negative(x))


def _hypot(x: Range, y: Range) -> Range:
    (x_least, x_most), (y_least, y_most) = _absolute(x), _absolute(y)
    return _widened(np.hypot(x_least, y_least), np.hypot(x_most, y_most), least=0)


def _power(x: Range, exponent: Range) -> Range:
    """|x|^p is monotone in |x| and in p. A negative x needs a whole p, which gives the sign."""
    fixed = exponent.lower == exponent.upper
    if np.all(fixed & (exponent.lower == 2)) and not np.ndim(fixed):
        return _square(x)
    size = _absolute(x)
    values = [np.power(base, p) for base in size for p in exponent]
    even = _widened(reduce(np.minimum, values), reduce(np.maximum, values), least=0)
    ends = [np.power(base, exponent.lower) for base in x]
    odd = _widened(np.minimum(*ends), np.maximum(*ends))
    odd = _unbounded((exponent.lower < 0) & (size.lower == 0), odd)
    result = selected(_point(fixed & (exponent.lower % 2 == 1)), odd, even)
    return Range(np.where(~fixed & (x.lower <= 0), -result.upper, result.lower), result.upper)


def _may_contain(x: Range, phase: float, period: float) -> Any:
    """Whether x may hold phase + k·period for some whole k."""
    first, last = ((end - phase) / period for end in x)
    slack = _LIBRARY * (1 + np.maximum(np.abs(first), np.abs(last)))
    return ~(np.ceil(first - slack) > last + slack)


def _sinusoid(function: Callable[[Array], Array], peak: float) -> Callable[[Range], Range]:
    def rule(x: Range) -> Range:
        ends = function(x.lower), function(x.upper)
        lower, upper = _widened(np.minimum(*ends), np.maximum(*ends), -1, 1)
        return Range(
            np.where(_may_contain(x, peak + np.pi, 2 * np.pi), -1.0, lower),
            np.where(_may_contain(x, peak, 2 * np.pi), 1.0, upper),
        )

    return rule


def _tan(x: Range) -> Range:
    return _unbounded(_may_contain(x, np.pi / 2, np.pi), _widened(np.tan(x.lower), np.tan(x.upper)))


def _truth(surely: Any, possibly: Any) -> Range:
    return Range(np.asarray(surely, np.float64), np.asarray(possibly, np.float64))


def _less(x: Range, y: Range) -> Range:
    return _truth(x.upper < y.lower, x.lower < y.upper)


def _less_equal(x: Range, y: Range) -> Range:
    return _truth(x.upper <= y.lower, x.lower <= y.upper)


def _equal(x: Range, y: Range) -> Range:
    return _truth((x.upper <= y.lower) & (y.upper <= x.lower), (x.lower <= y.upper) & (y.lower <= x.upper))


def _not(x: Range) -> Range:
    return _equal(x, _point(0))


def _nonzero(x: Range) -> Range:
    return _not(_not(x))


def selected(condition: Range, yes: Range, no: Range) -> Range:
    """The range of np.where: the hull of both choices where the condition may go either way."""
    surely, possibly = (end > 0 for end in _nonzero(condition))
    return Range(
        np.where(surely, yes.lower, np.where(possibly, np.minimum(yes.lower, no.lower), no.lower)),
        np.where(surely, yes.upper, np.where(possibly, np.maximum(yes.upper, no.upper), no.upper)),
    )


def summed(total: Callable[[Array], Array], x: Range) -> Range:
    """The range of a sum or a mean. In any order, n terms are off by at most n·2⁻⁵³ of their magnitudes."""
    lower, upper = total(x.lower), total(x.upper)
    rounding = 2 * _EPSILON * (np.size(x.lower) / max(np.size(lower), 1) + 2)
    lower = sum_down(lower, -rounding * total(np.abs(x.lower)))
    return Range(lower, -sum_down(-upper, -rounding * total(np.abs(x.upper))))


def interpolated(x: Range, knots: Array, values: Array) -> Range:
    """The range of np.interp, whose extremes lie at the ends of x or at the knots between them."""
    if not (knots.ndim == 1 and (np.diff(knots) > 0).all() and np.isfinite([knots, values]).all()):
        raise InputError("np.interp needs finite values at knots in strictly rising order")
    slopes = np.concatenate([[0], np.abs(np.diff(values)), [0]])
    errors = np.where(slopes > 0, _LIBRARY * np.abs(values).max() + _TINY, 0.0)
    ends = [(np.interp(end, knots, values), errors[np.searchsorted(knots, end, "right")]) for end in x]
    lower = np.minimum(*(value - error for value, error in ends))
    upper = np.maximum(*(value + error for value, error in ends))
    for knot, value, error in zip(knots, values, np.maximum(errors[:-1], errors[1:]), strict=True):
        inside = (x.lower <= knot) & (knot <= x.upper)
        lower = np.where(inside, np.minimum(lower, value - error), lower)
        upper = np.where(inside, np.maximum(upper, value + error), upper)
    return Range(lower, upper)


ARITHMETIC: dict[np.ufunc, Callable[..., Range]] = {
    np.add: _add,
    np.subtract: lambda x, y: _add(x, _negative(y)),
    np.multiply: _multiply,
    np.divide: _divide,
    np.reciprocal: lambda x: _divide(_point(1), x),
    np.negative: _negative,
    np.positive: _exact(np.positive),
    np.absolute: _absolute,
    np.fabs: _absolute,
    np.square: _square,
    np.power: _power,
    np.sqrt: _sqrt,
    np.hypot: _hypot,
    np.exp: _increasing(np.exp, 0, np.inf),
    np.log: _log,
    np.tanh: _increasing(np.tanh, -1, 1),
    np.arctan: _increasing(np.arctan, -np.inf, np.inf),
    np.sin: _sinusoid(np.sin, np.pi / 2),
    np.cos: _sinusoid(np.cos, 0),
    np.tan: _tan,
    **{turn: _increasing(turn, -np.inf, np.inf) for turn in (np.radians, np.deg2rad, np.degrees, np.rad2deg)},
    **{step: _exact(step) for step in (np.minimum, np.maximum, np.floor, np.ceil, np.rint, np.sign)},
}
"""The functions that give numbers."""

LOGIC: dict[np.ufunc, Callable[..., Range]] = {
    np.less: _less,
    np.less_equal: _less_equal,
    np.greater: lambda x, y: _less(y, x),
    np.greater_equal: lambda x, y: _less_equal(y, x),
    np.equal: _equal,
    np.not_equal: lambda x, y: _not(_equal(x, y)),
    np.logical_not: _not,
    np.logical_and: lambda x, y: _exact(np.minimum)(_nonzero(x), _nonzero(y)),
    np.logical_or: lambda x, y: _exact(np.maximum)(_nonzero(x), _nonzero(y)),
    np.logical_xor: lambda x, y: _not(_equal(_nonzero(x), _nonzero(y))),
}
"""The functions that give truth values."""
