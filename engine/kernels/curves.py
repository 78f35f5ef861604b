"""Compiled parallelograms of the shipped activations other than rectifiers, as `boxes` needs them.

Each is that of the activation's own `relax`, or wider.
"""

import math

import numpy as np
import torch

from .. import ops
from ..compiling import kernel
from ..domains.forms import Array
from ..ops.erf import STEEPEST
from ..ops.gated import TANH_RATE
from ..ops.sinusoid import FARTHEST

KINDS: tuple[type[ops.Activation], ...] = (
    *(ops.Rounding, ops.Product, ops.Jump, ops.Sigmoid, ops.Tanh, ops.Softplus, ops.CappedExp),
    *(ops.Exp, ops.Log, ops.Power, ops.Erf, ops.Selu, ops.Sine, ops.Cosine),
    *(ops.Gelu, ops.TanhGelu, ops.Silu, ops.Mish, ops.HardSwish),
)
ROUNDING, PRODUCT, _JUMP, _SIGMOID, _TANH, _SOFTPLUS, _CAPPED_EXP = range(1, 8)
_EXP, _LOG, _POWER, _ERF, _SELU, _SINE, _COSINE = range(8, 15)
_GELU, _TANH_GELU, _SILU, _MISH, _HARD_SWISH = range(15, 20)
_BISECTIONS = 16


def curve_of(activation: ops.Activation) -> Array:
    """[6]: its kind, which is 0 for a ReLU, further noise, and up to four numbers of its own."""
    extra, own = activation.error, list[float]()
    match activation:
        case ops.Rectifier():
            return np.zeros(6)
        case ops.Rounding():
            number = torch.finfo(activation.dtype)
            extra, own = activation.extra, [number.eps, number.smallest_normal, number.max]
        case ops.Product(batch, rows, inner, columns):
            own = [batch, rows, inner, columns]
        case ops.Jump(below, at, above):
            own = [below, at, above]
        case ops.Softplus():
            extra += 2 * math.exp(-activation.threshold)
        case ops.Power(exponent):
            own = [exponent]
        case ops.Selu(alpha, gamma):
            own = [alpha, gamma]
        case ops.Gated():
            own = [*activation.inflections, getattr(activation, "cubic", 0.0)]
    return np.array([1 + KINDS.index(type(activation)), extra, *own, *[0.0] * (4 - len(own))])


@kernel()
def enclose(curve: Array, low: float, high: float) -> tuple[float, float, float]:
    """The slope, offset and noise over a range, up to a few roundings of the terms."""
    kind, extra = curve[0], curve[1]
    if kind == ROUNDING:
        size = max(-low, high, curve[3])
        return 1.0, 0.0, math.ldexp(curve[2] / 4, math.frexp(size)[1]) + extra if size <= curve[4] else np.inf
    if not high - low < np.inf or (kind == _POWER and _leaves_domain(curve[2], low, high)):
        return 0.0, 0.0, np.inf
    if kind == _SELU and low >= 0:
        return curve[3], 0.0, 0.0
    if kind == _HARD_SWISH and (low >= 3 or high <= -3):
        return 1.0 if low >= 3 else 0.0, 0.0, 0.0
    if _SINE <= kind <= _COSINE and max(-low, high) > FARTHEST:
        return 0.0, 0.0, 1.0
    first, last = value_at(curve, low), value_at(curve, high)
    slope = (last - first) / (high - low) if high > low and kind != _JUMP else 0.0
    slope = min(max(slope, 0.0), 1.0) if kind <= _CAPPED_EXP else slope
    if not abs(first) + abs(last) + abs(slope) < np.inf:
        return 0.0, 0.0, np.inf
    least, most = min(first - slope * low, last - slope * high), max(first - slope * low, last - slope * high)
    points, doubt = _tangent_points(curve, low, high, slope)
    for point in points:
        if low < point < high:
            residual = value_at(curve, point) - slope * point
            least, most = min(least, residual), max(most, residual)
    return slope, most / 2 + least / 2, most / 2 - least / 2 + extra + doubt


@kernel()
def _leaves_domain(exponent: float, low: float, high: float) -> bool:
    return (low < 0 and exponent % 1 != 0) or (exponent < 0 and low <= 0 <= high)


@kernel()
def value_at(curve: Array, x: float) -> float:
    kind = curve[0]
    if kind >= _GELU:
        return x * _gate(curve, x)[0]
    if kind == _JUMP:
        return float(curve[2] if x < 0 else curve[4] if x > 0 else curve[3])
    if kind == _TANH:
        return math.tanh(x)
    if kind == _SIGMOID:
        return _sigmoid(x)
    if kind == _SOFTPLUS:
        return _softplus(x)
    if kind == _LOG:
        return math.log(x) if x > 0 else -np.inf
    if kind == _POWER:
        return x * x if curve[2] == 2 else math.pow(x, curve[2])
    if kind == _ERF:
        return math.erf(x)
    if kind == _SELU:
        return float(curve[3] * (x if x > 0 else curve[2] * math.expm1(x)))
    if kind >= _SINE:
        return math.sin(x) if kind == _SINE else math.cos(x)
    return 1 + x if x > 0 and kind == _CAPPED_EXP else math.exp(x)


@kernel()
def _tangent_points(
    curve: Array, low: float, high: float, slope: float
) -> tuple[tuple[float, float, float, float, float], float]:
    """Points that include the extremes of f(x) - slope·x inside the range, and by how much those may miss."""
    kind, point = curve[0], 0.0
    if kind >= _GELU:
        left, right = min(max(curve[2], low), high), min(max(curve[3], low), high)
        a, first = _bracket(curve, low, left, slope)
        b, second = _bracket(curve, left, right, slope)
        c, third = _bracket(curve, right, high, slope)
        return (a, left, b, right, c), max(first, second, third) + 2.0**-47 * max(-low, high)
    if kind >= _SINE:
        peak, angle = math.pi / 2 if kind == _SINE else 0.0, math.asin(min(max(slope, -1.0), 1.0))
        a, b = peak - angle, peak + math.pi + angle
        firsts = a + math.tau * np.ceil((low - a) / math.tau), b + math.tau * np.ceil((low - b) / math.tau)
        lasts = a + math.tau * np.floor((high - a) / math.tau), b + math.tau * np.floor((high - b) / math.tau)
        return (firsts[0], firsts[1], lasts[0], lasts[1], 0.0), 0.0
    size = max(abs(slope), 1e-300)
    share = min(size, 1 - 2.0**-53)
    if kind == _SIGMOID:
        point = 2 * math.acosh(max(0.5 / math.sqrt(share), 1.0))
    elif kind == _TANH:
        point = math.acosh(max(1 / math.sqrt(share), 1.0))
    elif kind == _SOFTPLUS:
        point = math.log(share / (1 - share))
    elif kind == _LOG:
        point = 1 / size
    elif kind == _POWER:
        point = size / 2 if curve[2] == 2 else math.pow(size / abs(curve[2]), 1 / (curve[2] - 1))
    elif kind == _ERF:
        point = math.sqrt(max(-math.log(size / STEEPEST), 0.0))
    elif kind != _JUMP:
        point = math.log(size / max(abs(curve[2] * curve[3]), 1e-300) if kind == _SELU else size)
    return (point, -point, 0.0, 0.0, 0.0), 0.0


@kernel()
def _bracket(curve: Array, low: float, high: float, slope: float) -> tuple[float, float]:
    """On a convex or concave piece: near where the derivative is `slope`, and how much that can miss."""
    low, high = np.nextafter(low, high), np.nextafter(high, low)
    first = _derivative(curve, low) - slope if low < high else 0.0
    if not first or (first > 0) == (_derivative(curve, high) > slope):
        return low, 0.0
    for _ in range(_BISECTIONS):
        middle = low / 2 + high / 2
        there = _derivative(curve, middle) - slope
        if (there > 0) == (first > 0):
            low, first = middle, there
        else:
            high = middle
    return low, abs(first) * (high - low)


@kernel()
def _derivative(curve: Array, x: float) -> float:
    gate, rise = _gate(curve, x)
    return gate + x * rise


@kernel()
def _gate(curve: Array, x: float) -> tuple[float, float]:
    """As `Gated.gate`."""
    kind, x = curve[0], min(max(x, -1e3), 1e3)
    if kind == _GELU:
        return math.erfc(-math.sqrt(0.5) * x) / 2, math.exp(-x * x / 2) / math.sqrt(math.tau)
    if kind == _HARD_SWISH:
        return min(max(x + 3, 0.0), 6.0) / 6, (abs(x) < 3) / 6
    if kind == _MISH:
        soft = _softplus(x)
        return math.tanh(soft), _sigmoid(x) * 4 * _sigmoid(2 * soft) * _sigmoid(-2 * soft)
    rate, cubic = 1.0 if kind == _SILU else 2 * TANH_RATE, curve[4] * x * x
    gate = _sigmoid(rate * x * (1 + cubic))
    return gate, gate * _sigmoid(-rate * x * (1 + cubic)) * rate * (1 + 3 * cubic)


@kernel()
def _sigmoid(x: float) -> float:
    small = math.exp(-abs(x))
    return (1.0 if x > 0 else small) / (1 + small)


@kernel()
def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))
