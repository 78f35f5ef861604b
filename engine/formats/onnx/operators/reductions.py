"""Sums, means, products, norms and extremes along axes."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from operator import itemgetter

import numpy as np

from ....ops import Softplus
from ....ops.composites import log_add_exp_interval
from ..builder import Builder, Total, Value, Variable
from ..call import Call, Operator, axis_of
from ..parsing import Array
from .piecewise import DOWNWARD, UPWARD, absolute, extreme, in_safe_order
from .powers import power
from .products import multiply, times

Combine = Callable[[Builder, Variable, Variable], Variable]
Reduce = Callable[[Builder, Variable, Sequence[int]], Variable]
"""Reduces a tensor along the given axes, which stay with size 1."""


def pairwise_reduce(direction: int, combine: Combine, builder: Builder, operands: Variable) -> Variable:
    """Reduce `operands` [n, ...] to [...] by n - 1 calls of `combine`, in ⌈log₂ n⌉ rounds.

    `combine` is a maximum or a minimum, as `direction` says, or a smooth version of one.
    """
    operands = in_safe_order(direction, builder, operands)
    while (count := operands.shape[0]) > 1:
        pairs = count // 2
        left = builder.move(operands, itemgetter(slice(0, pairs)))
        right = builder.move(operands, itemgetter(slice(pairs, 2 * pairs)))
        results: list[Value] = [combine(builder, left, right)]
        if count % 2:
            results.append(builder.move(operands, itemgetter(slice(-1, None))))
        operands = builder.variable(builder.rearrange(results, lambda *arrays: np.concatenate(arrays)))
    return operands.reshape(operands.shape[1:])


def _kept(x: Variable, axes: Sequence[int]) -> list[int]:
    return [1 if axis in axes else size for axis, size in enumerate(x.shape)]


def _gathered(builder: Builder, x: Variable, axes: Sequence[int]) -> Variable:
    """x as a matrix, with one column for each element of the result."""
    rows = prod(x.shape[axis] for axis in axes)
    return builder.move(x, lambda array: np.moveaxis(array, axes, range(len(axes))).reshape(rows, -1))


def reduce_axes(
    direction: int, combine: Combine, builder: Builder, x: Variable, axes: Sequence[int]
) -> Variable:
    """`pairwise_reduce` over the given axes of x, which stay with size 1."""
    return pairwise_reduce(direction, combine, builder, _gathered(builder, x, axes)).reshape(_kept(x, axes))


def _total(mean: bool, builder: Builder, x: Variable, axes: Sequence[int]) -> Variable:
    terms = builder.move(_gathered(builder, x, axes), np.transpose)
    count = terms.shape[1]
    if count > 1:
        terms = multiply(builder, terms, np.full((count, 1), 1 / count if mean else 1.0))
        builder.totals[terms.tensor] = Total(x, tuple(axes), mean)
    return terms.reshape(_kept(x, axes))


def _log_add_exp(builder: Builder, a: Variable, b: Variable) -> Variable:
    result = builder.add(a, builder.activate(Softplus(), builder.subtract(b, a)))
    return builder.composite(result, log_add_exp_interval, a, b)


def sum_of_squares(builder: Builder, x: Variable, axes: Sequence[int]) -> Variable:
    return SUM(builder, power(builder, x, 2.0), axes)


def l1_norm(builder: Builder, x: Variable, axes: Sequence[int]) -> Variable:
    return SUM(builder, absolute(builder, x), axes)


def l2_norm(builder: Builder, x: Variable, axes: Sequence[int]) -> Variable:
    return power(builder, sum_of_squares(builder, x, axes), 0.5)


LOG_SUM_EXP: Reduce = partial(reduce_axes, UPWARD, _log_add_exp)
_PRODUCT: Reduce = partial(reduce_axes, UPWARD, lambda builder, a, b: builder.variable(times(builder, a, b)))
SUM: Reduce = partial(_total, False)
MEAN: Reduce = partial(_total, True)
MAXIMUM: Reduce = partial(reduce_axes, UPWARD, partial(extreme, UPWARD))
_MINIMUM: Reduce = partial(reduce_axes, DOWNWARD, partial(extreme, DOWNWARD))


def _reduce(reduce: Reduce, on_integers: Callable[..., Array] | None, call: Call) -> Value:
    x, given = call.value(0), call.setting("axes", 1)
    keep, idle = call.flag("keepdims", True), call.flag("noop_with_empty_axes")
    if idle and not given:
        return x
    axes = sorted({axis_of(axis, x.ndim) for axis in given or range(x.ndim)})
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape) if keep or axis not in axes]
    if on_integers and not isinstance(x, Variable) and x.dtype.kind != "f":
        return np.asarray(on_integers(x, axis=tuple(axes))).astype(x.dtype).reshape(shape)
    return reduce(call.builder, call.variable(0), axes).reshape(shape)


OPERATORS: dict[str, Operator] = {
    "ReduceL1": partial(_reduce, l1_norm, None),
    "ReduceL2": partial(_reduce, l2_norm, None),
    "ReduceLogSumExp": partial(_reduce, LOG_SUM_EXP, None),
    "ReduceMax": partial(_reduce, MAXIMUM, np.max),
    "ReduceMean": partial(_reduce, MEAN, np.mean),
    "ReduceMin": partial(_reduce, _MINIMUM, np.min),
    "ReduceProd": partial(_reduce, _PRODUCT, np.prod),
    "ReduceSum": partial(_reduce, SUM, np.sum),
    "ReduceSumSquare": partial(_reduce, sum_of_squares, None),
}
