"""Smooth activations, and the softmax in terms of them."""

from functools import partial

import numpy as np

from ....model.activations import Activation, CappedExp, ReLU, Sigmoid, Softplus, Tanh
from ..builder import Builder, Ranking, Value, Variable
from ..call import Call, Operator, axis_of
from .reductions import in_pairs

_SINGLE_AXIS_OPSET = 13
"""Before this opset, a softmax spans its axis and every later one."""


def _activation(activation: Activation, call: Call) -> Value:
    return call.builder.activate(activation, call.variable(0))


def _elu(call: Call) -> Value:
    """x above 0, and α·(exp(x) - 1) below."""
    builder, x, alpha = call.builder, call.variable(0), np.array(call.real("alpha", 1.0))
    standard = builder.shift(builder.activate(CappedExp(), x), np.array(-1.0))
    if alpha == 1:
        return standard
    positive = builder.activate(ReLU(), x)
    return builder.add(positive, builder.scale(builder.subtract(standard, positive), alpha))


def _log_add_exp(builder: Builder, a: Variable, b: Variable) -> Variable:
    return builder.add(a, builder.activate(Softplus(), builder.subtract(b, a)))


def _softmax(logarithm: bool, call: Call) -> Value:
    """log p = x - log Σ exp(x), with the sum taken in pairs, and p = exp(log p), where log p ≤ 0."""
    builder, x, single = call.builder, call.variable(0), call.opset >= _SINGLE_AXIS_OPSET
    axis = axis_of(call.integer("axis", -1 if single else 1), x.ndim)
    total = in_pairs(_log_add_exp, builder, x, range(axis, axis + 1 if single else x.ndim))
    result = builder.subtract(x, total)
    if not logarithm:
        result = builder.activate(CappedExp(), result)
    if total.size == 1:
        builder.rankings.append(Ranking(builder.name, x, result))
    return result


OPERATORS: dict[str, Operator] = {
    "Elu": _elu,
    "LogSoftmax": partial(_softmax, True),
    "Sigmoid": partial(_activation, Sigmoid()),
    "Softmax": partial(_softmax, False),
    "Softplus": partial(_activation, Softplus()),
    "Tanh": partial(_activation, Tanh()),
}
