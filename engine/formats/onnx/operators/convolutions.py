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
from .windows import Window, auto_pad, check_fit, explicit_windows, padded_windows, per_axis, split_padding


def convolve(
    builder: Builder, x: Variable, kernels: Array, windows: Sequence[Window], groups: int
) -> Variable:
    """Convolve x [batch, channels, *position] with `kernels` [filters, channels / groups, *window].

    A 1-D signal becomes an image of one row, and the images of a batch become further groups of one image.
    """
    if len(windows) > 2:
        raise InputError(f"windows in {len(windows)} dimensions are not supported: expected 1 or 2")
    (batch, channels), filters = x.shape[:2], len(kernels)
    if groups < 1 or kernels.shape[1] * groups != channels or filters % groups:
        raise InputError(
            f"kernels of shape {list(kernels.shape)} with group = {groups} do not fit {channels} channels"
        )
    check_fit(windows)
    rows, columns = [Window(1, 1), *windows][-2:]
    checked([batch, channels, rows.padded, columns.padded])
    checked([batch, channels, rows.kernel, columns.kernel, rows.count, columns.count], MAX_WINDOW_ELEMENTS)
    builder.spend((batch - 1) * kernels.size)
    convolution = Convolution(
        weights(kernels).reshape(filters, -1, rows.kernel, columns.kernel).repeat(batch, 1, 1, 1),
        (batch * channels, rows.size, columns.size),
        (rows.stride, columns.stride),
        (rows.before, columns.before, rows.after, columns.after),
        (rows.dilation, columns.dilation),
        batch * groups,
    )
    shape = (batch, filters, *(window.count for window in windows))
    return builder.image(builder.emit(convolution, [x], shape))


def _with_bias(call: Call, x: Variable) -> Variable:
    if not call.given(2):
        return x
    return call.builder.add(x, call.value(2).reshape((x.shape[1], *[1] * (x.ndim - 2))))


def _conv(call: Call) -> Value:
    x, kernels = call.builder.image(call.variable(0)), call.constant(1, "kernels")
    windows = padded_windows(call, x.shape[2:], kernels.shape[2:])
    return _with_bias(call, convolve(call.builder, x, kernels, windows, call.integer("group", 1)))


def _conv_transpose(call: Call) -> Value:
    """Spread the input out with zeros, convolve it with the flipped kernels, and crop."""
    builder, kernels, groups = call.builder, call.constant(1, "kernels"), call.integer("group", 1)
    x = builder.image(call.variable(0))
    written = explicit_windows(call, x.shape[2:], kernels.shape[2:])
    mode, extras = auto_pad(call), per_axis(call, "output_padding", len(written), 0)
    wanted = call.integers("output_shape", [])[-len(written) :]
    if not wanted and mode.startswith("SAME"):
        wanted = [window.size * window.stride for window in written]

    windows, crops = [], [slice(None), slice(None)]
    for axis, (window, extra) in enumerate(zip(written, extras, strict=True)):
        spread, reach = (window.size - 1) * window.stride + 1, window.span - 1
        full, before, after = spread + reach + extra, window.before, window.after
        if wanted:
            before = split_padding(max(full - wanted[axis], 0), mode)[0]
            after = full - wanted[axis] - before
        padding = max(reach - before, 0), max(reach + extra - after, 0)
        windows.append(Window(spread, window.kernel, 1, window.dilation, *padding))
        start = max(before - reach, 0)
        crops.append(slice(start, start + max(full - before - after, 0)))

    shape = checked([*x.shape[:2], *(window.size for window in windows)])
    lattice = tuple(slice(None, None, step) for step in (1, 1, *(window.stride for window in written)))

    def spread_out(array: Array, zero: Array) -> Array:
        result = np.full(shape, zero)
        result[lattice] = array
        return result

    if groups < 1 or len(kernels) % groups:
        raise InputError(f"kernels of shape {list(kernels.shape)} cannot be split by group = {groups}")
    kernel_shape = kernels.shape[2:]
    flipped = np.flip(kernels, tuple(range(2, kernels.ndim))).reshape(groups, -1, *kernels.shape[1:])
    flipped = flipped.swapaxes(1, 2).reshape(-1, len(kernels) // groups, *kernel_shape)
    sparse = builder.variable(builder.rearrange([x, np.zeros(())], spread_out))
    result = builder.move(convolve(builder, sparse, flipped, windows, groups), itemgetter(tuple(crops)))
    return _with_bias(call, builder.image(result))


OPERATORS: dict[str, Operator] = {"Conv": _conv, "ConvTranspose": _conv_transpose}
