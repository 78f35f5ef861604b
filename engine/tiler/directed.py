"""Element-wise sums, products and quotients, rounded down. An exact result stays as it is.

To round up, negate: up(a + b) = -sum_down(-a, -b), and up(a b) = -product_down(-a, b). Whether the nearest
float is too high is read from the operation's exact error (Knuth's two-sum, Dekker's two-product).
"""

from collections.abc import Callable
from math import inf, isnan, nan

import numpy as np
from numba import njit, vectorize

from .scene import Array

_SPLITTER = 2.0**27 + 1
_OVER_HALF_A_STEP = 2.0**-53 * (1 + 2.0**-52)
_SMALL = 2.0**-900  # The error of a smaller product may underflow.


def _element_wise(function: Callable[[float, float], float]) -> Callable[[Array, Array], Array]:
    return vectorize(cache=True)(function)  # type: ignore[no-untyped-call, no-any-return]


@njit(cache=True)
def _down(nearest: float, error: float) -> float:
    """The rounded-down value of nearest + error. An error that is not finite counts as unknown."""
    if isnan(nearest):
        return -inf
    if _SMALL < abs(nearest) < inf:  # The float before it, without a call of the library.
        return nearest - (0.0 if 0 <= error < inf else _OVER_HALF_A_STEP * abs(nearest))
    return nearest if 0 <= error < inf else float(np.nextafter(nearest, -inf))


@njit(cache=True)
def _product_error(a: float, b: float) -> float:
    a_high, b_high = _SPLITTER * a - (_SPLITTER * a - a), _SPLITTER * b - (_SPLITTER * b - b)
    a_low, b_low = a - a_high, b - b_high
    if abs(a * b) < _SMALL:
        return nan
    return a_low * b_low - (((a * b - a_high * b_high) - a_low * b_high) - a_high * b_low)


@_element_wise
def sum_down(a: float, b: float) -> float:
    total = a + b
    share = total - a
    return _down(total, (a - (total - share)) + (b - share))


@_element_wise
def product_down(a: float, b: float) -> float:
    """Zero times an infinite end is zero."""
    if a == 0 or b == 0:
        return 0.0
    product = _down(a * b, _product_error(a, b))
    return max(product, 0.0) if (a > 0) == (b > 0) else product


@_element_wise
def quotient_down(a: float, b: float) -> float:
    if b == 0:
        return -inf
    if a == 0:
        return 0.0
    nearest = a / b
    remainder = (a - nearest * b) - _product_error(nearest, b)
    quotient = _down(nearest, remainder if b > 0 else -remainder)
    return max(quotient, 0.0) if (a > 0) == (b > 0) else quotient
