"""Normalisations: by stored statistics, by a tensor's own mean and variance, or by its norm or sum."""

from collections.abc import Sequence
from functools import partial
from math import prod, sqrt

import numpy as np

from ....errors import InputError
from ....ops import Exp, Power, Sum
from ....ops.composites import symmetric_interval
from ..builder import Builder, Value, Variable
from ..call import Call, Operator, axis_of
from ..patterns import plainly
from .powers import power
from .products import times
from .reductions import MEAN, l1_norm, l2_norm
from .smooth import softmax


def quotient(call: Call, a: Value, b: Variable) -> Value:
    """a / b. Exponentials over their own sum are a softmax.

    Other shares of a sum are 1/n + (a - mean(a)) / Σa, in which all that the terms have in common cancels.
    """
    builder, total = call.builder, call.builder.totals.get(b.tensor)
    if (
        not (total and isinstance(a, Variable) and total.terms == a and _along(b, a, total.axes))
        or total.mean
    ):
        return times(builder, a, power(builder, b, -1.0))
    if scores := plainly(builder, a, Exp):
        builder.operator = "Softmax"
        return softmax(call, scores.argument, total.axes)
    even = np.array(b.size / a.size)
    excess = times(builder, builder.subtract(a, builder.scale(b, even)), power(builder, b, -1.0))
    return builder.shift(builder.variable(excess), even)


def spelled_variance(builder: Builder, a: Variable, b: Variable) -> Variable | None:
    """a - b as mean((x - mean(x))²), if it is mean(x²) - mean(x)². Those two relaxations would not cancel."""
    first, square = builder.totals.get(a.tensor), plainly(builder, b, Power)
    if not (first and square and a.shape == b.shape and square.activation == Power(2.0)):
        return None
    second, squares = builder.totals.get(square.argument.tensor), plainly(builder, first.terms, Power)
    if not (second and squares and squares.activation == Power(2.0) and squares.argument == second.terms):
        return None
    if not (first.mean and second.mean and first.axes == second.axes):
        return None
    x, axes = second.terms, second.axes
    variance = MEAN(builder, power(builder, builder.subtract(x, MEAN(builder, x, axes)), 2.0), axes)
    builder.ill_conditioned.add(variance.tensor)
    return variance.reshape(a.shape)


def _along(total: Variable, x: Variable, axes: Sequence[int]) -> bool:
    """Whether `total` broadcasts over x along the very `axes` that it was summed over."""
    shape = (1,) * (x.ndim - total.ndim) + total.shape
    return shape == tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))


def _standardised(call: Call, x: Variable, first: int, centred: bool = True) -> Variable:
    """(x - mean) / √(variance + ε) over the axes from `first` on. Of n such values, none passes √n."""
    builder, axes, epsilon = call.builder, range(first, x.ndim), call.real("epsilon", 1e-5)
    if epsilon < 0:
        raise InputError("its epsilon is negative")
    x = builder.subtract(x, MEAN(builder, x, axes)) if centred else x
    variance = builder.shift(MEAN(builder, power(builder, x, 2.0), axes), np.array(epsilon))
    result = builder.variable(times(builder, x, power(builder, variance, -0.5)))
    limit = partial(symmetric_interval, sqrt(prod(x.shape[first:]) - centred))
    return builder.composite(builder.emit(Sum(), [result], result.shape), limit)


def _affine(call: Call, x: Variable, shape: Sequence[int] | None = None) -> Variable:
    """x times the node's scale, plus any bias. Both are first given the `shape`."""
    scale, *bias = (
        call.value(k) if shape is None else call.value(k).reshape(shape) for k in (1, 2) if call.given(k)
    )
    scaled = call.builder.variable(times(call.builder, x, scale))
    return call.builder.add(scaled, bias[0]) if bias else scaled


def _layer_normalization(centred: bool, call: Call) -> Value:
    call.ignore("stash_type")
    x = call.variable(0)
    return _affine(call, _standardised(call, x, axis_of(call.integer("axis", -1), x.ndim), centred))


def _group_normalization(call: Call) -> Value:
    """An InstanceNormalization has a group for each channel. The scale is by channel or by group."""
    call.ignore("stash_type")
    x = call.variable(0)
    grouped = x.reshape((x.shape[0], call.integer("num_groups", x.shape[1]), -1))
    result = _standardised(call, grouped, 2).reshape((x.shape[0], call.value(1).size, -1))
    return _affine(call, result, (-1, 1)).reshape(x.shape)


def _lp_normalization(call: Call) -> Value:
    x, norm = call.variable(0), l2_norm if call.choice("p", 2, 1) == 2 else l1_norm
    return quotient(call, x, norm(call.builder, x, [axis_of(call.integer("axis", -1), x.ndim)]))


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
    "BatchNormalization": _batch_normalization,
    "GroupNormalization": _group_normalization,
    "InstanceNormalization": _group_normalization,
    "LayerNormalization": partial(_layer_normalization, True),
    "LpNormalization": _lp_normalization,
    "RMSNormalization": partial(_layer_normalization, False),
}
