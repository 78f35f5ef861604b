"""Compiled parallelograms of the shipped activations other than rectifiers, as `boxes` needs them.

Each is that of the activation's own `relax`, or wider.
"""

import math

import numpy as np
import torch

from ..domains.forms import Array
from ..ops import Activation, CappedExp, Rectifier, Rounding, Sigmoid, Softplus, Tanh
from .compiling import kernel

KINDS: tuple[type[Activation], ...] = (Rounding, Sigmoid, Tanh, Softplus, CappedExp)
ROUNDING, _SIGMOID, _TANH, _SOFTPLUS, _EXP = range(1, 6)


def curve_of(activation: Activation) -> Array:
    """Its kind, which is 0 for a ReLU, and further noise. Then for a rounding, three facts of its type."""
    if isinstance(activation, Rounding):
        number = torch.finfo(activation.dtype)
        return np.array([ROUNDING, activation.extra, number.eps, number.smallest_normal, number.max])
    return np.array(
        [
            0 if isinstance(activation, Rectifier) else 1 + KINDS.index(type(activation)),
            activation.error,
            0,
            0,
            0,
        ]
    )


@kernel()
def enclose(curve: Array, low: float, high: float) -> tuple[float, float, float]:
    """The slope, offset and noise over a range, up to a few roundings of the terms."""
    kind, extra, epsilon, smallest, greatest = curve
    if kind == ROUNDING:
        size = max(-low, high, smallest)
        return 1.0, 0.0, math.ldexp(epsilon / 4, math.frexp(size)[1]) + extra if size <= greatest else np.inf
    first, last = _value(kind, low), _value(kind, high)
    slope = min(max((last - first) / (high - low), 0.0), 1.0) if high > low else 0.0
    least, most = min(first - slope * low, last - slope * high), max(first - slope * low, last - slope * high)
    tangent = _tangent_point(kind, min(max(slope, 1e-300), 1 - 2.0**-53))
    for point in (tangent, -tangent):
        x = min(max(point, low), high)
        residual = _value(kind, x) - slope * x
        least, most = min(least, residual), max(most, residual)
    return slope, most / 2 + least / 2, most / 2 - least / 2 + extra


@kernel()
def _value(kind: float, x: float) -> float:
    if kind == _TANH:
        return math.tanh(x)
    small = math.exp(-abs(x))
    if kind == _SIGMOID:
        return (1.0 if x > 0 else small) / (1 + small)
    if kind == _SOFTPLUS:
        return max(x, 0.0) + math.log1p(small)
    return 1 + x if x > 0 else small


@kernel()
def _tangent_point(kind: float, slope: float) -> float:
    """Where the derivative is `slope`. For a sigmoid or tanh it is so at the negative of that point too."""
    if kind == _SIGMOID:
        return 2 * math.acosh(max(0.5 / math.sqrt(slope), 1.0))
    if kind == _TANH:
        return math.acosh(max(1 / math.sqrt(slope), 1.0))
    return math.log(slope / (1 - slope) if kind == _SOFTPLUS else slope)
