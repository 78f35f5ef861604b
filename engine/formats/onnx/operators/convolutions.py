"""Convolutions in one and two dimensions, plain and transposed."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from ....errors import InputError
from ....ops import Convolution
from ..builder import Builder, Value, Variable, weights
from ..call import Call, Operator
from ..limits import MAX_WINDOW_ELEMENTS, checked
from ..parsing import Array
from .windows import Slide, auto_pad, check_fit, per_axis, shared_out, slides_of, written_slides


def convolve(builder: Builder, x: Variable, kernels: Array, slides: Sequence[Slide], groups: int) -> Variable:
    """x [batch, channels, *position] with kernels [filters, channels / groups, *window].

    A signal is an image of one row, and the images of a batch are further groups of one image.
    """
    if len(slides) > 2:
        raise InputError(f"windows in {len(slides)} dimensions are not supported: expected 1 or 2")
    (batch, channels), filters = x.shape[:2], len(kernels)
    if groups < 1 or kernels.shape[1] * groups != channels or filters % groups:
        raise InputError(
            f"kernels of shape {list(kernels.shape)} with group = {groups} do not fit {channels} channels"
        )
    check_fit(slides)
    rows, columns = [Slide(1, 1), *slides][-2:]
    checked([batch, channels, rows.padded, columns.padded])
    checked([batch, channels, rows.kernel, columns.kernel, rows.stops, columns.stops], MAX_WINDOW_ELEMENTS)
    builder.spend((batch - 1) * kernels.size)
    convolution = Convolution(
        weights(kernels).reshape(filters, -1, rows.kernel, columns.kernel).repeat(batch, 1, 1, 1),
        (batch * channels, rows.size, columns.size),
        (rows.stride, columns.stride),
        (rows.before, columns.before, rows.after, columns.after),
        (rows.dilation, columns.dilation),
        batch * groups,
    )
    return builder.image(builder.emit(convolution, [x], (batch, filters, *(slide.stops for slide in slides))))


def _with_bias(call: Call, x: Variable) -> Variable:
    if not call.given(2):
        return x
    return call.builder.add(x, call.value(2).reshape((x.shape[1], *[1] * (x.ndim - 2))))


def _conv(call: Call) -> Value:
    x, kernels = call.builder.image(call.variable(0)), call.constant(1, "kernels")
    slides = slides_of(call, x.shape[2:], kernels.shape[2:])
    return _with_bias(call, convolve(call.builder, x, kernels, slides, call.integer("group", 1)))


def _conv_transpose(call: Call) -> Value:
    """Spread the input out with zeros, convolve it with the flipped kernels, and crop."""
    builder, kernels, groups = call.builder, call.constant(1, "kernels"), call.integer("group", 1)
    x = builder.image(call.variable(0))
    written = written_slides(call, x.shape[2:], kernels.shape[2:])
    mode, extras = auto_pad(call), per_axis(call, "output_padding", len(written), 0)
    wanted = call.integers("output_shape", [])[-len(written) :]
    if not wanted and mode.startswith("SAME"):
        wanted = [slide.size * slide.stride for slide in written]

    slides, crops = [], [slice(None), slice(None)]
    for axis, (slide, extra) in enumerate(zip(written, extras, strict=True)):
        spread, reach = (slide.size - 1) * slide.stride + 1, slide.span - 1
        full, before, after = spread + reach + extra, slide.before, slide.after
        if wanted:
            before = shared_out(max(full - wanted[axis], 0), mode)[0]
            after = full - wanted[axis] - before
        padding = max(reach - before, 0), max(reach + extra - after, 0)
        slides.append(Slide(spread, slide.kernel, 1, slide.dilation, *padding))
        start = max(before - reach, 0)
        crops.append(slice(start, start + max(full - before - after, 0)))

    shape = checked([*x.shape[:2], *(slide.size for slide in slides)])
    lattice = (..., *(slice(None, None, slide.stride) for slide in written))

    def spread_out(array: Array, zero: Array) -> Array:
        result = np.full(shape, zero)
        result[lattice] = array
        return result

    if groups < 1 or len(kernels) % groups:
        raise InputError(f"kernels of shape {list(kernels.shape)} cannot be split by group = {groups}")
    window = kernels.shape[2:]
    flipped = np.flip(kernels, tuple(range(2, kernels.ndim))).reshape(groups, -1, *kernels.shape[1:])
    flipped = flipped.swapaxes(1, 2).reshape(-1, len(kernels) // groups, *window)
    sparse = builder.variable(builder.rearrange([x, np.zeros(())], spread_out))
    result = builder.move(convolve(builder, sparse, flipped, slides, groups), itemgetter(tuple(crops)))
    return _with_bias(call, builder.image(result))


OPERATORS: dict[str, Operator] = {"Conv": _conv, "ConvTranspose": _conv_transpose}
