"""Element-wise sums and products, and batch normalisation.

Two constants are combined at once only if the result stays within a few roundings of its real value. If it
might not, as when rounded numbers cancel, they become nodes, whose rounding the domain accounts for.
"""

import numpy as np

from ....errors import InputError
from ..builder import Value, Variable, common_shape
from ..call import Call, Operator
from ..limits import MAX_ROUNDINGS
from ..parsing import Array


def _reals(array: Array) -> Array:
    return array.astype(np.float64)


def _sum_of(call: Call, a: Value, b: Value) -> Value:
    common_shape(a, b)
    if isinstance(a, Variable):
        return call.builder.add(a, b)
    if isinstance(b, Variable):
        return call.builder.add(b, a)
    if a.dtype.kind != "f":
        return np.asarray(a + b)
    a, b = _reals(a), _reals(b)
    if call.roundings and (call.roundings >= MAX_ROUNDINGS or (np.sign(a) * np.sign(b) < 0).any()):
        return call.builder.add(call.builder.variable(a), b)
    total = np.asarray(a + b)
    call.roundings += not ((total - a == b) & (total - b == a)).all()
    return total


def _negative(call: Call, x: Value) -> Value:
    return call.builder.negate(x) if isinstance(x, Variable) else np.asarray(-x)


def _sum(call: Call) -> Value:
    total, *rest = call.values()
    for value in rest:
        total = _sum_of(call, total, value)
    return total


def _mean(call: Call) -> Value:
    return call.builder.scale(call.builder.variable(_sum(call)), np.array(1 / len(call.operands)))


def _mul(call: Call) -> Value:
    a, b = call.value(0), call.value(1)
    common_shape(a, b)
    if isinstance(b, Variable):
        if isinstance(a, Variable):
            raise InputError(
                "a product of two computed tensors is not supported: one factor must be constant"
            )
        return call.builder.scale(b, a)
    if isinstance(a, Variable):
        return call.builder.scale(a, b)
    if a.dtype.kind != "f":
        return np.asarray(a * b)
    exact = all((x.astype(np.float32) == x).all() for x in (a, b))  # 24 bits times 24 fit in 53.
    call.roundings = sum(call.operand_roundings) + (not exact)
    if call.roundings > MAX_ROUNDINGS:
        return call.builder.scale(call.variable(0), b)
    return np.asarray(_reals(a) * _reals(b))


def _div(call: Call) -> Value:
    a, b = call.value(0), call.constant(1, "divisor")
    common_shape(a, b)
    if not b.all():
        raise InputError("it divides by zero")
    if not isinstance(a, Variable) and a.dtype.kind != "f":
        return np.asarray((a - np.fmod(a, b)) // b)  # Integers are divided towards zero.
    call.roundings = sum(call.operand_roundings) + 1
    if isinstance(a, Variable) or call.roundings > MAX_ROUNDINGS:
        return call.builder.scale(call.variable(0), np.asarray(1 / _reals(b)))
    return np.asarray(_reals(a) / _reals(b))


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
        _reals(call.constant(position, role)).reshape(per_channel)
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
