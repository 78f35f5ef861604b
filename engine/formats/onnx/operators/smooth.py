"""Smooth activations, and the softmax in terms of them."""

from functools import partial

import numpy as np

from ....ops import Activation, CappedExp, ReLU, Sigmoid, Softplus, Tanh
from ....ops.composites import elu_interval, log_add_exp_interval, log_probability_interval
from ..builder import Builder, Softmax, Value, Variable
from ..call import Call, Operator, axis_of
from .piecewise import UPWARD
from .reductions import reduce_axes

_SINGLE_AXIS_OPSET = 13
"""Before this opset, a softmax spans its axis and every later one."""


def _underflow(call: Call) -> float:
    """The absolute error of a runtime's function that levels off at 0."""
    return 2 * float(np.finfo(np.float64 if call.dtype == np.float64 else np.float32).smallest_normal)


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


def _log_add_exp(builder: Builder, a: Variable, b: Variable) -> Variable:
    result = builder.add(a, builder.activate(Softplus(), builder.subtract(b, a)))
    return builder.composite(result, log_add_exp_interval, a, b)


def _softmax(logarithm: bool, call: Call) -> Value:
    """log p = x - log Σ exp(x), with the sum taken in pairs, and p = exp(log p), where log p ≤ 0."""
    builder, x, single = call.builder, call.variable(0), call.opset >= _SINGLE_AXIS_OPSET
    axis = axis_of(call.integer("axis", -1 if single else 1), x.ndim)
    total = reduce_axes(UPWARD, _log_add_exp, builder, x, range(axis, axis + 1 if single else x.ndim))
    result = builder.composite(builder.subtract(x, total), log_probability_interval)
    if not logarithm:
        result = builder.activate(CappedExp(_underflow(call)), result)
    if total.size == 1:
        builder.softmaxes.append(Softmax(builder.name, x, result, logarithm))
    return result


OPERATORS: dict[str, Operator] = {
    "Elu": _elu,
    "LogSoftmax": partial(_softmax, True),
    "Softmax": partial(_softmax, False),
    "Softplus": lambda call: _activation(Softplus(_underflow(call)), call),
    **{name: partial(_activation, each) for each in (Sigmoid(), Tanh()) for name in each.onnx},
}
