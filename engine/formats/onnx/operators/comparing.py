"""Signs, comparisons and choices of computed tensors. A truth value is 0 or 1."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ....errors import InputError
from ....ops import Jump, ReLU, Softplus
from ..builder import Builder, Value, Variable, common_shape
from ..call import Call, Operator
from ..patterns import affine, applied, plainly
from .products import times

ABOVE, AT_LEAST = Jump(0.0, 0.0, 1.0), Jump(0.0, 1.0, 1.0)

_LEAST_THRESHOLD = 15
"""From here on a softplus is x itself to within float32's rounding."""


def _jump(builder: Builder, jump: Jump, x: Variable) -> Variable:
    """A jump of a jump is one jump, as in the Sign(Sign(x) + 0.1) of a binarised network."""
    inner = applied(builder, x)
    if inner and isinstance(first := inner.activation, Jump):
        levels = [value + inner.shift for value in (first.below, first.at, first.above)]
        if inner.factor == 1:  # Any other may be a rounded reciprocal, which could move a level off 0.
            values = (jump.below if level < 0 else jump.above if level else jump.at for level in levels)
            return builder.activate(Jump(*values), inner.argument)
    return builder.activate(jump, x)


def _comparison(jump: Jump, call: Call) -> Value:
    """`jump` of a - b."""
    builder, a, b, call.dtype = call.builder, call.value(0), call.value(1), np.dtype(np.bool_)
    if isinstance(a, Variable):
        return _jump(builder, jump, builder.subtract(a, b))
    return _jump(builder, Jump(jump.above, jump.at, jump.below), builder.subtract(call.variable(1), a))


def _connective(threshold: float, call: Call) -> Value:
    a, b = call.values() if isinstance(call.value(0), Variable) else call.values()[::-1]
    total = call.builder.add(call.builder.variable(a), b)
    return call.builder.activate(ABOVE, call.builder.shift(total, np.array(-threshold)))


def _not(call: Call) -> Value:
    return _jump(call.builder, Jump(0.0, 1.0, 0.0), call.variable(0))


def _is_nan(call: Call) -> Value:
    """Exporters guard a softmax so, against a row that is masked throughout."""
    writer = call.builder.writer(x := call.variable(0))
    if writer is None or writer.operator != "Softmax":
        raise InputError("IsNaN of a computed tensor is supported only after a Softmax")
    return np.zeros(x.shape, np.bool_)


def _where(call: Call) -> Value:
    """b + condition·(a - b) for a computed condition, unless that spells a softplus or a leaky ReLU."""
    builder, condition, a, b = call.builder, call.value(0), call.value(1), call.value(2)
    shape = common_shape(condition, a, b)
    if not isinstance(condition, Variable):
        chooses: Callable[..., Any] = partial(np.where, condition)
        return builder.rearrange([a, b], chooses)
    if isinstance(a, Variable) and isinstance(b, Variable) and a.shape == b.shape == condition.shape:
        test = plainly(builder, condition, Jump)
        if test and test.activation in (ABOVE, AT_LEAST) and (whole := _joined(builder, test.argument, a, b)):
            return whole
    condition = builder.broadcast(condition, shape)
    if isinstance(a, Variable) and isinstance(b, Variable):
        return builder.add(b, times(builder, condition, builder.subtract(a, b)))
    otherwise = builder.shift(builder.negate(condition), np.array(1.0))
    return builder.add(builder.variable(times(builder, condition, a)), times(builder, otherwise, b))


def _joined(builder: Builder, test: Variable, a: Variable, b: Variable) -> Variable | None:
    """a where `test` is above 0 and b elsewhere, as one function if the two meet there."""
    (x, rate, shift), right, left = affine(builder, test), affine(builder, a, 0), affine(builder, b, 0)
    if test.tensor == right.core.tensor == left.core.tensor or (x == right.core == left.core and not shift):
        kink = builder.activate(ReLU(), test)
        rate = Fraction(1) if test.tensor == left.core.tensor else rate
        slopes = right.factor, left.factor
        if all(float(np.float32(each)) == each for each in slopes):  # A rounded reciprocal might cancel.
            return builder.add(b, builder.scale(kink, np.array(float((slopes[0] - slopes[1]) / rate))))
    soft = applied(builder, b)
    if not (soft and isinstance(soft.activation, Softplus) and not soft.shift and x == right.core):
        return None
    inner = affine(builder, soft.argument, 0)
    threshold = -shift * inner.factor / rate
    same = inner.core == x and abs(soft.factor * inner.factor / right.factor - 1) < 2**-50
    if not (same and inner.factor * rate > 0 and threshold >= _LEAST_THRESHOLD):
        return None
    unit = builder.activate(replace(soft.activation, threshold=float(threshold)), soft.argument)
    return builder.scale(unit, np.array(float(soft.factor)))


OPERATORS: dict[str, Operator] = {
    "And": partial(_connective, 1.5),
    "Equal": partial(_comparison, Jump(0.0, 1.0, 0.0)),
    "Greater": partial(_comparison, ABOVE),
    "GreaterOrEqual": partial(_comparison, AT_LEAST),
    "IsNaN": _is_nan,
    "Less": partial(_comparison, Jump(1.0, 0.0, 0.0)),
    "LessOrEqual": partial(_comparison, Jump(1.0, 1.0, 0.0)),
    "Not": _not,
    "Or": partial(_connective, 0.5),
    "Sign": lambda call: _jump(call.builder, Jump(-1.0, 0.0, 1.0), call.variable(0)),
    "Where": _where,
}
