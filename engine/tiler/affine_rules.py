"""Affine forms of numpy's functions, in the symbols of a tile's state variables.

A rule's form holds the function's real value for any arguments within their forms and their ranges. Its
radius also has room for the rule's own rounding, and for the function's in float64. Where a rule fails, as
over a pole, it gives an infinity or a NaN, and the caller falls back on the range.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .interval_rules import Range
from .intervals import Interval
from .scene import Array

ROUNDING = 2.0**-45
"""Of the magnitudes in a rule. It is 128 units in the last place, of which a library function may need 16."""
_TINY = 2.0**-400
"""For underflow. It is no smaller, as arithmetic on subnormal numbers is slow."""


class Form(NamedTuple):
    """centre + Σ_k e_k·shared[k] ± private, for e in [-1, 1]^d. The arrays broadcast against each other."""

    centre: Array
    shared: Mapping[int, Array]
    private: Array
    linear: Array
    """Σ_k |shared[k]|."""

    @staticmethod
    def of(centre: Any, shared: Mapping[int, Array], private: Any) -> "Form":
        return Form(centre, shared, private, _total([np.abs(each) for each in shared.values()]))

    @staticmethod
    def around(ends: Range) -> "Form":
        """A range, with no shared symbol."""
        centre = np.where(np.isfinite(ends.upper - ends.lower), ends.lower + (ends.upper - ends.lower) / 2, 0)
        return Form.of(centre, {}, np.maximum(ends.upper - centre, centre - ends.lower) * (1 + ROUNDING))

    @property
    def size(self) -> Array:
        return np.asarray(np.abs(self.centre) + self.linear + self.private)

    def mapped(self, function: Callable[[Array], Array]) -> "Form":
        """For a function that moves elements."""
        shared = {k: function(each) for k, each in self.shared.items()}
        return Form.of(function(self.centre), shared, function(self.private))


def _total(terms: list[Any]) -> Any:
    return sum(terms[1:], terms[0]) if terms else np.float64(0)


def combined(*terms: tuple[Any, Form], shift: Any = 0.0, radius: Any = 0.0) -> Form:
    """Σ factor·form + shift ± radius."""
    private = [np.abs(factor) * (x.private + ROUNDING * x.size) for factor, x in terms]
    return Form.of(
        _total([factor * x.centre for factor, x in terms]) + shift,
        _shared([(factor, x.shared) for factor, x in terms]),
        _total(private) + (radius * (1 + ROUNDING) + ROUNDING * np.abs(shift) + _TINY),
    )


def _shared(terms: list[tuple[Any, Mapping[int, Array]]]) -> dict[int, Array]:
    symbols = sorted({k for _, own in terms for k in own})
    return {k: _total([factor * own[k] for factor, own in terms if k in own]) for k in symbols}


def product(x: Form, y: Form) -> Form:
    """A symbol's square lies in [0, 1], so half of that term goes to the centre."""
    if not (y.shared or y.private.any()):
        return combined((y.centre, x))
    if not (x.shared or x.private.any()):
        return combined((x.centre, y))
    squares = [x.shared[k] * y.shared[k] / 2 for k in x.shared if k in y.shared]
    second = (x.linear + x.private) * (y.linear + y.private) - _total(list(map(np.abs, squares)))
    first = np.abs(x.centre) * y.private + np.abs(y.centre) * x.private
    return Form.of(
        x.centre * y.centre + _total(squares),
        _shared([(y.centre, x.shared), (x.centre, y.shared)]),
        first + second + (ROUNDING * x.size * y.size + _TINY),
    )


def curve(function: Callable[[Array], Array], x: Form, ends: Range, curvature: Range) -> Form:
    """Along its chord, from which it strays by at most its second derivative times width² / 8."""
    slope, least, most, size = _chord(function, ends)
    sag = (ends.upper - ends.lower) ** 2 * (1 / 8 + ROUNDING)
    below, above = np.maximum(curvature.upper, 0) * sag, np.maximum(-curvature.lower, 0) * sag
    return _along(x, slope, least - below, most + above, size)


def polyline(function: Callable[[Array], Array], x: Form, ends: Range, knots: Array) -> Form:
    """Along its chord, from which it strays furthest at a knot."""
    slope, least, most, size = _chord(function, ends)
    for knot, value in zip(knots, values := function(knots), strict=True):
        inside, residual = (ends.lower < knot) & (knot < ends.upper), value - slope * knot
        least = np.where(inside, np.minimum(least, residual), least)
        most = np.where(inside, np.maximum(most, residual), most)
    return _along(x, slope, least, most, size + np.abs(values).max())


def _chord(function: Callable[[Array], Array], ends: Range) -> tuple[Array, Array, Array, Array]:
    """Its slope, the range of function(x) - slope·x at the two ends, and the magnitude of those terms."""
    first, last = function(ends.lower), function(ends.upper)
    slope = (last - first) / (ends.upper - ends.lower + _TINY)
    left, right = slope * ends.lower, slope * ends.upper
    size = np.abs(first) + np.abs(last) + np.abs(left) + np.abs(right)
    left, right = first - left, last - right
    return slope, np.minimum(left, right), np.maximum(left, right), size


def _along(x: Form, slope: Array, least: Array, most: Array, size: Array) -> Form:
    return combined((slope, x), shift=(least + most) / 2, radius=(most - least) / 2 + ROUNDING * size)


def greater(x: Form, y: Form, difference: Range) -> Form:
    """For any share s from 0 to 1, max(x, y) is s·x + (1 - s)·y plus relu(d) - s·d, where d = x - y."""
    below, above = np.maximum(-difference.lower, 0), np.maximum(difference.upper, 0)
    share = above / (above + below + _TINY)
    half = np.maximum(share * below, (1 - share) * above) / 2
    return combined((share, x), (1 - share, y), shift=half, radius=half + ROUNDING * (above + below))


def either(x: Form, y: Form, difference: Range) -> Form:
    return combined((0.5, x), (0.5, y), radius=np.maximum(-difference.lower, difference.upper) / 2)


def chosen(mask: Any, yes: Form, no: Form) -> Form:
    shared = {
        k: np.where(mask, yes.shared.get(k, 0.0), no.shared.get(k, 0.0)) for k in {*yes.shared, *no.shared}
    }
    pairs = (yes.centre, no.centre), (yes.private, no.private), (yes.linear, no.linear)
    centre, private, linear = (np.where(mask, *pair) for pair in pairs)
    return Form(centre, dict(sorted(shared.items())), private, linear)


def summed(total: Callable[[Array], Array], x: Form, terms: float) -> Form:
    return x._replace(private=x.private + ROUNDING * (1 + terms / 16) * x.size + _TINY).mapped(total)


def _doubled_cube(y: Interval) -> Range:
    lower, upper = (2 * end * end * end for end in y.ends)
    return Range(lower - _TINY, upper + _TINY)


CURVATURES: dict[np.ufunc, Callable[[Interval, Interval], Range]] = {
    np.square: lambda x, y: Interval(2, 2).ends,
    np.reciprocal: lambda x, y: _doubled_cube(y),
    np.exp: lambda x, y: y.ends,
    np.sqrt: lambda x, y: (-0.25 / (x * y)).ends,
    np.log: lambda x, y: (-1 / (x * x)).ends,
    np.sin: lambda x, y: Range(-y.upper, -y.lower),
    np.cos: lambda x, y: Range(-y.upper, -y.lower),
    np.tan: lambda x, y: (2 * y * (1 + y * y)).ends,
    np.tanh: lambda x, y: (2 * y * (y * y - 1)).ends,
    np.arctan: lambda x, y: (-2 * x / np.square(1 + x * x)).ends,
}
"""The range of each curve's second derivative, from those of its argument and its value."""

LINES: dict[np.ufunc, tuple[float, float, float]] = {
    np.positive: (1, 0, 0),
    np.negative: (-1, 0, 0),
    **dict.fromkeys((np.radians, np.deg2rad), (np.pi / 180, 0, 0)),
    **dict.fromkeys((np.degrees, np.rad2deg), (180 / np.pi, 0, 0)),
    np.floor: (1, -0.5, 0.5),
    np.ceil: (1, 0.5, 0.5),
    np.rint: (1, 0, 0.5),
}
"""The slope, the shift and the radius of the functions that keep near a line."""
