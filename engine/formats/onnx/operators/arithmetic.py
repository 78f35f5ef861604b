"""Element-wise sums and products, and batch normalisation. Constants are combined in their own type."""

from functools import partial, reduce

import numpy as np
import torch

from ....errors import InputError
from ....ops.composites import quotient_interval
from ..builder import Value, Variable, common_shape
from ..call import Call, Operator


def _sum_of(call: Call, a: Value, b: Value) -> Value:
    common_shape(a, b)
    if isinstance(a, Variable):
        return call.builder.add(a, b)
    if isinstance(b, Variable):
        return call.builder.add(b, a)
    return np.asarray(a + b)


def _negative(call: Call, x: Value) -> Value:
    return call.builder.negate(x) if isinstance(x, Variable) else np.asarray(-x)


def _sum(call: Call) -> Value:
    return reduce(partial(_sum_of, call), call.values())


def _mean(call: Call) -> Value:
    total, share = _sum(call), 1 / len(call.operands)
    if isinstance(total, Variable):
        return call.builder.scale(total, np.array(share))
    return np.asarray(total * share)


def _mul(call: Call) -> Value:
    a, b = call.value(0), call.value(1)
    common_shape(a, b)
    if not isinstance(b, Variable):
        return call.builder.scale(a, b) if isinstance(a, Variable) else np.asarray(a * b)
    if isinstance(a, Variable):
        raise InputError("a product of two computed tensors is not supported: one factor must be constant")
    return call.builder.scale(b, a)


def _div(call: Call) -> Value:
    a, b = call.value(0), call.constant(1, "divisor")
    shape = common_shape(a, b)
    if not b.all():
        raise InputError("it divides by zero")
    if isinstance(a, Variable):
        a, b = call.builder.broadcast(a, shape), b.astype(np.float64)
        quotient = call.builder.scale(a, np.asarray(1 / b))
        interval = partial(quotient_interval, torch.tensor(np.broadcast_to(b, a.shape).ravel()))
        return a if quotient == a else call.builder.composite(quotient, interval, a)
    return np.asarray(a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b)  # Integers go towards zero.


def _batch_normalization(call: Call) -> Value:
    """(x - mean) · scale / √(variance + ε) + bias, in that order."""
    call.ignore("momentum")
    call.choice("spatial", 1)
    if call.flag("training_mode") or call.outputs > 1:
        raise InputError("it is in training mode: export the model in evaluation mode")
    builder, x = call.builder, call.variable(0)
    if x.ndim > 2:
        builder.image(x)
    per_channel = (x.shape[1], *[1] * (x.ndim - 2)) if x.ndim > 1 else (1,)
    scale, bias, mean, variance = (
        call.constant(position, role).astype(np.float64).reshape(per_channel)
        for position, role in enumerate(("scale", "bias", "mean", "variance"), start=1)
    )
    spread = variance + call.real("epsilon", 1e-5)
    if (variance < 0).any() or (spread <= 0).any():
        raise InputError("a variance is negative, or zero with no epsilon")
    return builder.shift(builder.scale(builder.shift(x, -mean), scale / np.sqrt(spread)), bias)


OPERATORS: dict[str, Operator] = {
    "Add": _sum,
    "BatchNormalization": _batch_normalization,
    "Div": _div,
    "Mean": _mean,
    "Mul": _mul,
    "Neg": lambda call: _negative(call, call.value(0)),
    "Sub": lambda call: _sum_of(call, call.value(0), _negative(call, call.value(1))),
    "Sum": _sum,
}
