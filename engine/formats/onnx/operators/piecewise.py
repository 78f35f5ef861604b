"""Piecewise-linear functions, written with ReLUs."""

from functools import partial, reduce
from operator import itemgetter

import numpy as np
import torch

from ....ops import LeakyReLU, ReLU
from ....ops.composites import extreme_interval, leaky_interval
from ..builder import Builder, Clipping, Value, Variable, common_shape, weights
from ..call import Call, Operator
from ..parsing import Array

UPWARD, DOWNWARD = 1, -1
"""The direction in which a maximum, and a minimum, moves its first operand."""


def in_safe_order(direction: int, builder: Builder, operands: Variable) -> Variable:
    """`operands` [n, ...], sorted on axis 0 so that huge ones that never win, such as padding, come last.

    a + relu(b - a) is exact for a huge negative b, but for such an a, rounding loses b.
    """
    losing = builder.huge_elements(operands) == -direction
    if not losing.any():
        return operands
    return builder.move(
        operands, lambda array: np.take_along_axis(array, losing.argsort(0, kind="stable"), 0)
    )


def extreme(direction: int, builder: Builder, a: Variable, b: Variable) -> Variable:
    """max(a, b) = a + relu(b - a), or min(a, b) = a - relu(a - b), for two tensors of one shape."""
    gap = builder.subtract(b, a) if direction == UPWARD else builder.subtract(a, b)
    result = builder.add(a, builder.scale(builder.activate(ReLU(), gap), np.array(direction)))
    return builder.composite(result, partial(extreme_interval, direction), a, b)


def limited(direction: int, builder: Builder, x: Variable, limit: Array) -> Variable:
    """max(x, limit) = x + relu(limit - x), or min(x, limit) = x - relu(x - limit).

    A distant limit leaves its ReLU off, and so costs no precision. Infinity, or float64's largest number,
    stands for no limit.
    """
    x = builder.broadcast(x, common_shape(x, limit))
    single = limit.dtype == np.float32
    limit = np.broadcast_to(limit, x.shape).astype(np.float64)
    real = direction * limit > -np.finfo(np.float64).max
    if not real.any():
        return x
    if direction == UPWARD and not limit.any():
        result = builder.activate(ReLU(), x)
    else:
        gap = builder.shift(builder.scale(x, -direction * real), np.where(real, direction * limit, 0))
        result = builder.add(x, builder.scale(builder.activate(ReLU(), gap), np.array(direction)))
        builder.composite(result, partial(extreme_interval, direction, torch.tensor(limit.ravel())), x)
    unlimited = np.array(direction * np.inf)
    lower, upper = (limit.ravel(), unlimited) if direction == UPWARD else (unlimited, limit.ravel())
    far = single and bool((direction * limit <= -float(np.finfo(np.float32).max)).all())
    builder.clippings.append(Clipping(builder.name, x, result, lower, upper, far))
    return result


def _extreme_of(direction: int, builder: Builder, a: Value, b: Value) -> Value:
    shape = common_shape(a, b)
    if isinstance(a, Variable) and isinstance(b, Variable):
        a, b = builder.broadcast(a, shape), builder.broadcast(b, shape)
        if (builder.huge_elements(a) == -direction).any():
            both = builder.variable(builder.rearrange([a, b], lambda *arrays: np.stack(arrays)))
            both = in_safe_order(direction, builder, both)
            a, b = builder.move(both, itemgetter(0)), builder.move(both, itemgetter(1))
        return extreme(direction, builder, a, b)
    if isinstance(a, Variable):
        return limited(direction, builder, a, np.asarray(b))
    if isinstance(b, Variable):
        return limited(direction, builder, b, a)
    return np.asarray(np.maximum(a, b) if direction == UPWARD else np.minimum(a, b))


def _extreme_of_all(direction: int, call: Call) -> Value:
    return reduce(partial(_extreme_of, direction, call.builder), call.values())


def _clip(call: Call) -> Value:
    """min(max(x, lower), upper), so the upper limit wins where the two cross."""
    x = call.value(0)
    for position, name, direction in ((1, "min", UPWARD), (2, "max", DOWNWARD)):
        if call.given(position):
            x = _extreme_of(direction, call.builder, x, call.value(position).reshape(()))
        elif call.has(name):
            limit = np.array(call.real(name), np.float64 if call.dtype == np.float64 else np.float32)
            x = _extreme_of(direction, call.builder, x, limit)
    return x


def _hard_sigmoid(call: Call) -> Value:
    builder, alpha, beta = call.builder, np.array(call.real("alpha", 0.2)), np.array(call.real("beta", 0.5))
    line = builder.shift(builder.scale(call.variable(0), alpha), beta)
    return limited(DOWNWARD, builder, builder.activate(ReLU(), line), np.array(1.0))


def _leaky(builder: Builder, x: Variable, slope: Array) -> Variable:
    """x above 0, and slope · x below. Only one slope in [0, 1) for all elements makes an activation."""
    x = builder.broadcast(x, common_shape(x, slope))
    alpha = float(slope.flat[0])
    if (slope == alpha).all() and 0 <= alpha <= 1:
        return x if alpha == 1 else builder.activate(LeakyReLU(alpha) if alpha else ReLU(), x)
    positive = builder.activate(ReLU(), x)
    result = builder.add(positive, builder.scale(builder.subtract(x, positive), slope))
    return builder.composite(result, partial(leaky_interval, weights(slope, x.shape)), x)


def absolute(builder: Builder, x: Variable) -> Variable:
    result = builder.subtract(builder.scale(builder.activate(ReLU(), x), np.array(2.0)), x)
    return builder.composite(result, partial(leaky_interval, weights(np.array(-1.0))), x)


def _abs(call: Call) -> Value:
    x = call.value(0)
    return absolute(call.builder, x) if isinstance(x, Variable) else np.asarray(np.abs(x))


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
    **dict.fromkeys(ReLU.onnx, _relu),
}
