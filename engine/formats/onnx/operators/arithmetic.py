"""Element-wise sums, products and quotients. Constants are combined in their own type."""

from functools import partial, reduce

import numpy as np
import torch

from ....errors import InputError
from ....ops.composites import quotient_interval
from ..builder import Value, Variable, common_shape
from ..call import Call, Operator
from .normalising import quotient, spelled_variance
from .products import times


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


def _sub(call: Call) -> Value:
    a, b = call.value(0), call.value(1)
    variance = isinstance(a, Variable) and isinstance(b, Variable) and spelled_variance(call.builder, a, b)
    return variance or _sum_of(call, a, _negative(call, b))


def _div(call: Call) -> Value:
    a, b = call.value(0), call.value(1)
    if call.computed and call.dtype is not None and call.dtype.kind != "f":
        raise InputError("a division of computed integers is not supported")
    if isinstance(b, Variable):
        return quotient(call, a, b)
    shape = common_shape(a, b)
    if not b.all():
        raise InputError("it divides by zero")
    if isinstance(a, Variable):
        a, b = call.builder.broadcast(a, shape), b.astype(np.float64)
        scaled = call.builder.scale(a, np.asarray(1 / b))
        interval = partial(quotient_interval, torch.tensor(np.broadcast_to(b, a.shape).ravel()))
        return a if scaled == a else call.builder.composite(scaled, interval, a)
    return np.asarray(a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b)  # Integers go towards zero.


OPERATORS: dict[str, Operator] = {
    "Add": _sum,
    "Div": _div,
    "Mean": _mean,
    "Mul": lambda call: times(call.builder, call.value(0), call.value(1)),
    "Neg": lambda call: _negative(call, call.value(0)),
    "Sub": _sub,
    "Sum": _sum,
}
