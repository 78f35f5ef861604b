"""Piecewise-linear functions, written with ReLUs."""

from functools import partial

import numpy as np

from ....model.activations import LeakyReLU, ReLU
from ..builder import Builder, Clipping, Value, Variable, common_shape
from ..call import Call, Operator
from ..parsing import Array

UPWARD, DOWNWARD = 1, -1
"""The direction in which a maximum, and a minimum, moves its first operand."""


def extreme(direction: int, builder: Builder, a: Variable, b: Variable) -> Variable:
    """max(a, b) = a + relu(b - a), or min(a, b) = a - relu(a - b)."""
    gap = builder.subtract(b, a) if direction == UPWARD else builder.subtract(a, b)
    return builder.add(a, builder.scale(builder.activate(ReLU(), gap), np.array(direction)))


def _limited(direction: int, builder: Builder, x: Variable, limit: Array) -> Variable:
    """max(x, limit) = x + relu(limit - x), or min(x, limit) = x - relu(x - limit).

    A distant limit leaves its ReLU off, and so costs no precision. Infinity, or the largest number of the
    limit's type, stands for no limit.
    """
    x = builder.broadcast(x, common_shape(x, limit))
    largest = np.finfo(limit.dtype).max if limit.dtype.kind == "f" else np.inf
    limit = np.broadcast_to(limit, x.shape).astype(np.float64)
    real = direction * limit > -largest
    if not real.any():
        return x
    if direction == UPWARD and not limit.any():
        result = builder.activate(ReLU(), x)
    else:
        gap = builder.shift(builder.scale(x, -direction * real), np.where(real, direction * limit, 0))
        result = builder.add(x, builder.scale(builder.activate(ReLU(), gap), np.array(direction)))
    lower, upper = (
        (limit.ravel(), np.array(np.inf)) if direction == UPWARD else (np.array(-np.inf), limit.ravel())
    )
    builder.clippings.append(Clipping(builder.name, x, result, lower, upper))
    return result


def _extreme_of(direction: int, builder: Builder, a: Value, b: Value) -> Value:
    if isinstance(a, Variable):
        return (
            extreme(direction, builder, a, b)
            if isinstance(b, Variable)
            else _limited(direction, builder, a, b)
        )
    if isinstance(b, Variable):
        return _limited(direction, builder, b, a)
    common_shape(a, b)
    return np.asarray(np.maximum(a, b) if direction == UPWARD else np.minimum(a, b))


def _extreme_of_all(direction: int, call: Call) -> Value:
    result, *rest = call.values()
    for value in rest:
        result = _extreme_of(direction, call.builder, result, value)
    return result


def _clip(call: Call) -> Value:
    """min(max(x, lower), upper), so the upper limit wins where the two cross."""
    x = call.value(0)
    for position, name, direction in ((1, "min", UPWARD), (2, "max", DOWNWARD)):
        if call.given(position):
            x = _extreme_of(direction, call.builder, x, call.value(position).reshape(()))
        elif call.has(name):
            x = _extreme_of(direction, call.builder, x, np.array(call.real(name), dtype=np.float32))
    return x


def _hard_sigmoid(call: Call) -> Value:
    builder, alpha, beta = call.builder, np.array(call.real("alpha", 0.2)), np.array(call.real("beta", 0.5))
    line = builder.shift(builder.scale(call.variable(0), alpha), beta)
    return _limited(DOWNWARD, builder, builder.activate(ReLU(), line), np.array(1.0))


def _leaky(builder: Builder, x: Variable, slope: Array) -> Variable:
    """x above 0, and slope · x below. Only one slope in [0, 1) for all elements makes an activation."""
    x = builder.broadcast(x, common_shape(x, slope))
    alpha = float(slope.flat[0])
    if (slope == alpha).all() and 0 <= alpha <= 1:
        return x if alpha == 1 else builder.activate(LeakyReLU(alpha) if alpha else ReLU(), x)
    positive = builder.activate(ReLU(), x)
    return builder.add(positive, builder.scale(builder.subtract(x, positive), slope))


def _abs(call: Call) -> Value:
    builder, x = call.builder, call.value(0)
    if not isinstance(x, Variable):
        return np.asarray(np.abs(x))
    return builder.subtract(builder.scale(builder.activate(ReLU(), x), np.array(2.0)), x)


def _relu(call: Call) -> Value:
    x = call.value(0)
    return call.builder.activate(ReLU(), x) if isinstance(x, Variable) else np.asarray(np.maximum(x, 0))


OPERATORS: dict[str, Operator] = {
    "Abs": _abs,
    "Clip": _clip,
    "HardSigmoid": _hard_sigmoid,
    "LeakyRelu": lambda call: _leaky(call.builder, call.variable(0), np.array(call.real("alpha", 0.01))),
    "Max": partial(_extreme_of_all, UPWARD),
    "Min": partial(_extreme_of_all, DOWNWARD),
    "PRelu": lambda call: _leaky(call.builder, call.variable(0), call.constant(1, "slope")),
    "Relu": _relu,
}
