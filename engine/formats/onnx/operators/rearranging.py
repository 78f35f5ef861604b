"""Operators that move, drop or repeat elements. One numpy function serves constants and variables."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from operator import itemgetter

import numpy as np

from ....errors import InputError
from ..builder import Value, Variable, common_shape
from ..call import Call, Operator, axis_of
from ..limits import checked
from ..parsing import Array
from .labels import chosen_elements, look_up


def moved(call: Call, function: Callable[[Array], Array]) -> Value:
    """`function` applied to the first operand. It may only move, drop or repeat elements."""
    return call.builder.rearrange([call.value(0)], function)


def _transpose(call: Call) -> Value:
    order = call.integers("perm", []) or None
    return moved(call, lambda array: array.transpose(order))


def _concat(call: Call) -> Value:
    values = call.values()
    axis = axis_of(call.integer("axis"), values[0].ndim)
    checked([sum(value.size for value in values)])
    return call.builder.rearrange(values, lambda *arrays: np.concatenate(arrays, axis))


def _split(call: Call) -> list[Value]:
    x, sizes = call.value(0), call.setting("split", 1)
    axis = axis_of(call.integer("axis", 0), x.ndim)
    length, parts = x.shape[axis], call.integer("num_outputs", call.outputs)
    if not sizes and parts == call.outputs:
        share = -(-length // parts)
        sizes = [share] * (parts - 1) + [length - share * (parts - 1)]
    if not sizes or sum(sizes) != length or min(sizes) < 0 or len(sizes) != call.outputs:
        raise InputError(
            f"an axis of size {length} cannot be split into {call.outputs} parts of sizes {sizes}"
        )
    pieces = pairwise(accumulate(sizes, initial=0))
    return [moved(call, itemgetter((*[slice(None)] * axis, slice(start, end)))) for start, end in pieces]


def _slice(call: Call) -> Value:
    x, starts, ends = call.value(0), call.required("starts", 1), call.required("ends", 2)
    axes, steps = call.setting("axes", 3) or range(len(starts)), call.setting("steps", 4) or [1] * len(starts)
    cuts = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        axis = axis_of(axis, x.ndim)
        # Going backward from before the first element, ONNX takes that element and Python takes none.
        cuts[axis] = slice(max(start, -x.shape[axis]), end, step)
    return moved(call, itemgetter(tuple(cuts)))


def _gather(call: Call) -> Value:
    if isinstance(call.value(1), Variable):
        return look_up(call, axis_of(call.integer("axis", 0), call.value(0).ndim))
    x, indices = call.value(0), call.indices(1, "indices")
    axis = axis_of(call.integer("axis", 0), x.ndim)
    checked([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])
    return moved(call, lambda array: array.take(indices, axis))


def _gather_elements(call: Call) -> Value:
    axis = axis_of(call.integer("axis", 0), call.value(0).ndim)
    if isinstance(call.value(1), Variable):
        return chosen_elements(call, axis)
    indices = call.indices(1, "indices")
    crop = tuple(slice(None if k == axis else size) for k, size in enumerate(indices.shape))
    return moved(call, lambda array: np.take_along_axis(array[crop], indices, axis))


def _trilu(call: Call) -> Value:
    diagonal, triangle = (call.setting("k", 1) or [0])[0], np.triu if call.flag("upper", True) else np.tril
    x = call.value(0)
    kept, zero = triangle(np.ones(x.shape[-2:], np.bool_), diagonal), np.zeros((), call.types[0])
    return call.builder.rearrange([x, zero], lambda *arrays: np.where(kept, arrays[0], arrays[1]))


def _scatter_nd(call: Call) -> Value:
    call.choice("reduction", "none")
    indices = call.indices(1, "indices")

    def scattered(array: Array, updates: Array) -> Array:
        if updates.shape != indices.shape[:-1] + array.shape[indices.shape[-1] :]:
            raise InputError(f"updates of shape {list(updates.shape)} do not fit its indices")
        result = array.astype(np.result_type(array, updates))
        result[tuple(np.moveaxis(indices, -1, 0))] = updates
        return result

    return call.builder.rearrange([call.value(0), call.value(2)], scattered)


def _expand(call: Call) -> Value:
    shape = common_shape(call.value(0), np.broadcast_to(False, checked(call.required("shape", 1))))
    return moved(call, lambda array: np.broadcast_to(array, shape).copy())


def _tile(call: Call) -> Value:
    repeats = call.required("repeats", 1)
    checked([size * count for size, count in zip(call.value(0).shape, repeats, strict=True)])
    return moved(call, lambda array: np.tile(array, repeats))


def _pad(call: Call) -> Value:
    """A negative amount crops."""
    builder, x, amounts = call.builder, call.value(0), call.required("pads", 1)
    mode = call.choice("mode", "constant", "reflect", "edge", "wrap")
    filling = call.constant(2, "constant_value") if call.given(2) else np.array(call.real("value", 0.0))
    axes = [axis_of(axis, x.ndim) for axis in call.setting("axes", 3) or range(x.ndim)]
    if len(amounts) != 2 * len(axes):
        raise InputError(f"pads = {amounts} must give two amounts for each of {len(axes)} axes")
    ends = dict(zip(axes, zip(amounts, amounts[len(axes) :], strict=False), strict=True))
    pads = [ends.get(axis, (0, 0)) for axis in range(x.ndim)]
    crop = tuple(
        slice(max(-a, 0), max(size + min(b, 0), 0)) for size, (a, b) in zip(x.shape, pads, strict=True)
    )
    widths = [(max(a, 0), max(b, 0)) for a, b in pads]
    kept = np.broadcast_to(True, x.shape)[crop]
    checked([a + size + b for size, (a, b) in zip(kept.shape, widths, strict=True)])
    if mode != "constant":
        return moved(call, lambda array: np.pad(array[crop], widths, mode))  # type: ignore[call-overload]
    if not isinstance(x, Variable):
        return np.asarray(np.pad(x[crop], widths, constant_values=filling.item()))
    inside = np.pad(kept, widths)
    grown = builder.move(x, lambda array: np.pad(array[crop], widths, "edge"))
    return builder.fill(grown, inside, np.where(inside, 0.0, filling.item()))


def _depth_to_space(call: Call) -> Value:
    (batch, _, height, width), block = call.value(0).shape, call.integer("blocksize")
    if call.choice("mode", "DCR", "CRD") == "DCR":
        blocks, order = (batch, block, block, -1, height, width), (0, 3, 4, 1, 5, 2)
    else:
        blocks, order = (batch, -1, block, block, height, width), (0, 1, 4, 2, 5, 3)
    shape = (batch, -1, height * block, width * block)
    return moved(call, lambda array: array.reshape(blocks).transpose(order).reshape(shape))


def _space_to_depth(call: Call) -> Value:
    (batch, channels, height, width), block = call.value(0).shape, call.integer("blocksize")
    blocks = (batch, channels, height // block, block, width // block, block)
    shape = (batch, -1, height // block, width // block)
    return moved(call, lambda array: array.reshape(blocks).transpose(0, 3, 5, 1, 2, 4).reshape(shape))


OPERATORS: dict[str, Operator] = {
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "Pad": _pad,
    "ScatterND": _scatter_nd,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Tile": _tile,
    "Transpose": _transpose,
    "Trilu": _trilu,
}
