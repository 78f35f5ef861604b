"""Average pooling as a convolution, and max pooling as pairwise maxima made of ReLUs."""

from functools import partial, reduce
from math import prod

import numpy as np

from ....errors import InputError
from ..builder import Builder, Value, Variable
from ..call import Call, Operator
from ..limits import checked
from ..parsing import Array
from .convolutions import convolve
from .piecewise import UPWARD, extreme
from .reductions import MAXIMUM, MEAN, Reduce, pairwise_reduce
from .windows import Window, check_fit, padded_windows


def _pooling_windows(call: Call, x: Variable) -> tuple[list[Window], list[Window]]:
    """The windows with the file's own padding, and with what `ceil_mode` adds to it."""
    plain = padded_windows(call, x.shape[2:], call.integers("kernel_shape"))
    windows = [window.rounded_up() for window in plain] if call.flag("ceil_mode") else plain
    check_fit(windows)
    checked([*x.shape[:2], *(window.count for window in windows)])
    return plain, windows


def _taps_within(window: Window, start: int, end: int) -> Array:
    """Which taps [kernel, count] read a position in [start, end)."""
    positions = window.positions()
    within = (start <= positions) & (positions < end)
    if not within.any(axis=0).all():
        raise InputError("one of its windows holds nothing but padding")
    return np.asarray(within)


def _average_pool(call: Call) -> Value:
    builder, padding_counts = call.builder, call.flag("count_include_pad")
    x = builder.image(call.variable(0))
    plain, windows = _pooling_windows(call, x)
    counts = []
    for written, window in zip(plain, windows, strict=True):
        start, end = (-written.before, written.size + written.after) if padding_counts else (0, written.size)
        counts.append(_taps_within(window, start, end).sum(axis=0))
    shares = 1 / reduce(np.multiply.outer, counts)
    uniform = (shares == shares.flat[0]).all()
    shape = checked([x.shape[1], 1, *(window.kernel for window in windows)])
    kernels = np.full(shape, shares.flat[0] if uniform else 1.0)
    pooled = convolve(builder, x, kernels, windows, groups=x.shape[1])
    return pooled if uniform else builder.scale(pooled, shares)


def _max_pool(call: Call) -> Value:
    """A tap in the padding reads a real element of its window instead, so that padding never wins."""
    call.ignore("storage_order")  # It concerns only the second output, which is not supported.
    x = call.builder.image(call.variable(0))
    _, windows = _pooling_windows(call, x)
    taps = prod(window.kernel for window in windows)
    shape = checked([taps, *x.shape[:2], *(window.count for window in windows)])

    def gather_taps(array: Array) -> Array:
        array = array[None]
        for axis, window in enumerate(windows, start=3):
            positions, real = window.positions(), _taps_within(window, 0, window.size)
            positions = np.where(real, positions, np.where(real, positions, 0).max(axis=0))
            array = np.moveaxis(array.take(positions, axis), axis, 1)
            array = array.reshape(-1, *array.shape[2:])
        return array

    def larger(builder: Builder, a: Variable, b: Variable) -> Variable:
        result = extreme(UPWARD, builder, a, b)
        builder.image(result.reshape((-1, *shape[2:])))
        return result

    operands = call.builder.move(x, gather_taps)
    return call.builder.image(pairwise_reduce(UPWARD, larger, call.builder, operands))


def _global_pool(pool: Reduce, call: Call) -> Value:
    x = call.builder.image(call.variable(0))
    return call.builder.image(pool(call.builder, x, range(2, x.ndim)))


OPERATORS: dict[str, Operator] = {
    "AveragePool": _average_pool,
    "GlobalAveragePool": partial(_global_pool, MEAN),
    "GlobalMaxPool": partial(_global_pool, MAXIMUM),
    "MaxPool": _max_pool,
}
