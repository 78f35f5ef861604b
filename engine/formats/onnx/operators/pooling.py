"""Average pooling as a convolution, and max pooling as a tournament of ReLUs."""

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
from .reductions import MAXIMUM, MEAN, Reduce, tournament
from .windows import Slide, check_fit, slides_of


def _slides(call: Call, x: Variable) -> tuple[list[Slide], list[Slide]]:
    """The slides with the file's own padding, and with what `ceil_mode` adds to it."""
    plain = slides_of(call, x.shape[2:], call.integers("kernel_shape"))
    slides = [slide.rounded_up() for slide in plain] if call.flag("ceil_mode") else plain
    check_fit(slides)
    checked([*x.shape[:2], *(slide.stops for slide in slides)])
    return plain, slides


def _taps_within(slide: Slide, start: int, end: int) -> Array:
    """Which taps [kernel, stops] read a position in [start, end)."""
    positions = slide.positions()
    within = (start <= positions) & (positions < end)
    if not within.any(axis=0).all():
        raise InputError("one of its windows holds nothing but padding")
    return np.asarray(within)


def _average_pool(call: Call) -> Value:
    builder, padding_counts = call.builder, call.flag("count_include_pad")
    x = builder.image(call.variable(0))
    plain, slides = _slides(call, x)
    counts = []
    for written, slide in zip(plain, slides, strict=True):
        start, end = (-written.before, written.size + written.after) if padding_counts else (0, written.size)
        counts.append(_taps_within(slide, start, end).sum(axis=0))
    shares = 1 / reduce(np.multiply.outer, counts)
    uniform = (shares == shares.flat[0]).all()
    shape = checked([x.shape[1], 1, *(slide.kernel for slide in slides)])
    kernels = np.full(shape, shares.flat[0] if uniform else 1.0)
    pooled = convolve(builder, x, kernels, slides, groups=x.shape[1])
    return pooled if uniform else builder.scale(pooled, shares)


def _max_pool(call: Call) -> Value:
    """A tap in the padding reads a real element of its window instead, so that padding never wins."""
    call.ignore("storage_order")  # It concerns only the second output, which is not supported.
    x = call.builder.image(call.variable(0))
    _, slides = _slides(call, x)
    taps = prod(slide.kernel for slide in slides)
    shape = checked([taps, *x.shape[:2], *(slide.stops for slide in slides)])

    def windows(array: Array) -> Array:
        array = array[None]
        for axis, slide in enumerate(slides, start=3):
            positions, real = slide.positions(), _taps_within(slide, 0, slide.size)
            positions = np.where(real, positions, np.where(real, positions, 0).max(axis=0))
            array = np.moveaxis(array.take(positions, axis), axis, 1)
            array = array.reshape(-1, *array.shape[2:])
        return array

    def larger(builder: Builder, a: Variable, b: Variable) -> Variable:
        result = extreme(UPWARD, builder, a, b)
        builder.image(result.reshape((-1, *shape[2:])))
        return result

    return call.builder.image(tournament(UPWARD, larger, call.builder, call.builder.move(x, windows)))


def _global_pool(pool: Reduce, call: Call) -> Value:
    x = call.builder.image(call.variable(0))
    return call.builder.image(pool(call.builder, x, range(2, x.ndim)))


OPERATORS: dict[str, Operator] = {
    "AveragePool": _average_pool,
    "GlobalAveragePool": partial(_global_pool, MEAN),
    "GlobalMaxPool": partial(_global_pool, MAXIMUM),
    "MaxPool": _max_pool,
}
