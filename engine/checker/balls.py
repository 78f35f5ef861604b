"""Ball arithmetic on arrays of float64. Every result holds the true value of any operands in their balls.

It assumes IEEE 754 arithmetic, and matrix products that sum their terms in some order. An overflow gives NaN
or an infinite radius, and no comparison with those succeeds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ULP = 2.0**-52
"""Twice the relative error of one rounding. A sum of n products is off by less than n of these."""
_TINY = 2.0**-600
"""More than any sum loses to underflow."""


@dataclass(frozen=True, slots=True)
class Ball:
    """The real numbers within `radius` of `middle`, element by element."""

    middle: Array
    radius: Array

    @staticmethod
    def exact(values: Array) -> "Ball":
        return Ball(values, np.zeros(values.shape))

    @staticmethod
    def around(values: Array) -> "Ball":
        """Holds the numbers that were rounded, at most four times, to give `values`."""
        return _rounded(values, np.abs(values) * (2 * _ULP))

    @staticmethod
    def between(lower: Array, upper: Array) -> "Ball":
        middle = lower / 2 + upper / 2
        return _rounded(middle, np.maximum(middle - lower, upper - middle))

    @property
    def lower(self) -> Array:
        return self.middle - _rounded(self.middle, self.radius).radius

    @property
    def upper(self) -> Array:
        return self.middle + _rounded(self.middle, self.radius).radius

    def __getitem__(self, index: Any) -> "Ball":
        return Ball(self.middle[index], self.radius[index])

    def __neg__(self) -> "Ball":
        return Ball(-self.middle, self.radius)

    def __add__(self, other: "Ball") -> "Ball":
        return _rounded(self.middle + other.middle, self.radius + other.radius)

    def __mul__(self, other: "Ball") -> "Ball":
        spread = self.radius * (np.abs(other.middle) + other.radius) + np.abs(self.middle) * other.radius
        return _rounded(self.middle * other.middle, spread)

    def __matmul__(self, other: "Ball") -> "Ball":
        spread = self._product_error() @ (np.abs(other.middle) + other.radius)
        return self._summed(self.middle @ other.middle, spread + np.abs(self.middle) @ other.radius)

    def times(self, matrix: Any, magnitudes: Any) -> "Ball":
        """`self @ matrix`, dense or sparse, whose entries have been rounded at most four times."""
        return self._summed(self.middle @ matrix, self._product_error() @ magnitudes)

    def transposed(self) -> "Ball":
        return Ball(self.middle.T, self.radius.T)

    def _product_error(self) -> Array:
        return np.asarray(self.radius + np.abs(self.middle) * ((self.middle.shape[-1] + 4) * _ULP) + _TINY)

    def _summed(self, middle: Array, radius: Array) -> "Ball":
        return _rounded(middle, radius * (1 + (self.middle.shape[-1] + 4) * _ULP))


def total(terms: Array) -> Ball:
    """The sum along the last axis."""
    ones = np.ones(terms.shape[-1])
    return Ball.exact(terms).times(ones, ones)


def _rounded(middle: Array, radius: Array) -> Ball:
    """Allows for one rounding of the middle, and for a few of the radius."""
    return Ball(middle, radius * (1 + 8 * _ULP) + np.abs(middle) * _ULP + _TINY)
