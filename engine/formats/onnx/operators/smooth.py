"""Smooth activations, and the softmax in terms of them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ....errors import InputError
from ....ops import (
    Activation,
    CappedExp,
    Cosine,
    Erf,
    Gelu,
    HardSwish,
    Mish,
    ReLU,
    Selu,
    Sigmoid,
    Silu,
    Sine,
    Softplus,
    Tanh,
    TanhGelu,
)
from ....ops.composites import elu_interval, log_probability_interval
from ..builder import Softmax, Value, Variable
from ..call import Call, Operator, axis_of
from .powers import underflow
from .reductions import LOG_SUM_EXP

_SINGLE_AXIS_OPSET = 13
"""Before this opset, a softmax spans its axis and every later one."""


def _activation(activation: Activation, call: Call) -> Value:
    return call.builder.activate(activation, call.variable(0))


def _elu(call: Call) -> Value:
    """x above 0, and α·(exp(x) - 1) below."""
    builder, x, alpha = call.builder, call.variable(0), call.real("alpha", 1.0)
    standard = builder.shift(builder.activate(CappedExp(), x), np.array(-1.0))
    if alpha == 1:
        return standard
    positive = builder.activate(ReLU(), x)
    result = builder.add(positive, builder.scale(builder.subtract(standard, positive), np.array(alpha)))
    return builder.composite(result, partial(elu_interval, alpha), x)


def _selu(call: Call) -> Value:
    return _activation(
        Selu(call.real("alpha", 1.6732632423543772), call.real("gamma", 1.0507009873554805)), call
    )


def _gelu(call: Call) -> Value:
    return _activation(Gelu() if call.choice("approximate", "none", "tanh") == "none" else TanhGelu(), call)


def _stretched(activation: Activation, rate: float, call: Call) -> Value:
    """f(rate·x) / rate."""
    if not 0 < abs(rate) < np.inf:
        raise InputError("its alpha must be finite and not 0")
    inner = call.builder.scale(call.variable(0), np.array(rate))
    return call.builder.scale(call.builder.activate(activation, inner), np.array(1 / rate))


def softmax(call: Call, x: Variable, axes: Sequence[int], logarithm: bool = False) -> Variable:
    """log p = x - log Σ exp(x), with the sum taken in pairs, and p = exp(log p), where log p ≤ 0."""
    builder, total = call.builder, LOG_SUM_EXP(call.builder, x, axes)
    result = builder.composite(builder.subtract(x, total), log_probability_interval)
    if not logarithm:
        result = builder.activate(CappedExp(underflow(call)), result)
    if total.size == 1:
        builder.softmaxes.append(Softmax(builder.name, x, result, logarithm))
    return result


def _softmax(logarithm: bool, call: Call) -> Value:
    x, single = call.variable(0), call.opset >= _SINGLE_AXIS_OPSET
    axis = axis_of(call.integer("axis", -1 if single else 1), x.ndim)
    return softmax(call, x, range(axis, axis + 1 if single else x.ndim), logarithm)


_PLAIN = Cosine(), Erf(), HardSwish(), Mish(), Sigmoid(), Sine(), Tanh()

OPERATORS: dict[str, Operator] = {
    "Celu": lambda call: _stretched(Selu(1.0, 1.0), 1 / (call.real("alpha", 1.0) or np.inf), call),
    "Elu": _elu,
    "Gelu": _gelu,
    "LogSoftmax": partial(_softmax, True),
    "Selu": _selu,
    "Softmax": partial(_softmax, False),
    "Softplus": lambda call: _activation(Softplus(underflow(call)), call),
    "Swish": lambda call: _stretched(Silu(), call.real("alpha", 1.0), call),
    **{name: partial(_activation, each) for each in _PLAIN for name in each.onnx},
}
