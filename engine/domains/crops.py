"""Linear maps of a few generators that are 0 outside a box of their tensor, as near one spot of an image.

A convolution widens the box by its kernel, so a generator costs only what it reaches.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..graph.network import Shape
from ..ops import Convolution, Dense, Linear, Scale, Select, Sparse, Sum

Box = tuple[slice, ...]

_COLUMNS_AT_ONCE = 2**16
"""The numbers of a convolution's windows that are laid out together, so that they stay in the cache."""


class Crop(NamedTuple):
    """`values` [*box, generators] are the part `box` of a tensor of the given `shape`."""

    shape: Shape
    box: Box
    values: Tensor

    @staticmethod
    def whole(shape: Shape, values: Tensor) -> "Crop":
        return Crop(shape, tuple(slice(0, size) for size in shape), values.reshape(*shape, -1))

    @staticmethod
    def scattered(shape: Shape, positions: Tensor, values: Tensor) -> "Crop":
        """The crop that has the rows `values` [positions, generators] at these flat positions."""
        places = np.unravel_index(positions.numpy(), shape)
        box = tuple(slice(int(each.min()), int(each.max()) + 1) for each in places)
        crop = Crop(shape, box, values.new_zeros(*_sizes(box), values.shape[1]))
        crop.values[tuple(each - side.start for each, side in zip(places, box, strict=True))] = values
        return crop

    @property
    def flat(self) -> Tensor:
        """[size of the tensor, generators]"""
        return self.over(tuple(slice(0, size) for size in self.shape)).reshape(prod(self.shape), -1)

    def part(self, numbers: Tensor) -> Tensor:
        """The view [*box] of `numbers` [size of the tensor]."""
        return numbers.view(self.shape)[self.box]

    def over(self, box: Box) -> Tensor:
        """The values in another box, which may also reach outside the tensor."""
        if box == self.box:
            return self.values
        values = self.values.new_zeros(*_sizes(box), self.values.shape[-1])
        pairs = zip(box, self.box, strict=True)
        shared = [slice(start := max(a.start, b.start), max(min(a.stop, b.stop), start)) for a, b in pairs]
        values[_inside(shared, box)] = self.values[_inside(shared, self.box)]
        return values

    def reshaped(self, shape: Shape) -> "Crop":
        """It keeps its box if the shapes differ only by axes of size 1."""
        if shape == self.shape:
            return self
        if [size for size in shape if size > 1] != [size for size in self.shape if size > 1]:
            return Crop.whole(shape, self.flat)
        sides = (side for side, size in zip(self.box, self.shape, strict=True) if size > 1)
        box = tuple(next(sides) if size > 1 else slice(0, 1) for size in shape)
        return Crop(shape, box, self.values.reshape(*_sizes(box), -1))

    def scaled(self, factors: Tensor, shape: Shape) -> "Crop":
        crop = self.reshaped(shape)
        return crop._replace(values=crop.values * crop.part(factors)[..., None])


def mapped(
    operation: Linear, crops: Sequence[Crop | None], sizes: Sequence[int], shape: Shape
) -> Crop | None:
    """`operation.map` of operands of the given `sizes`. None stands for zeros, but not for them all."""
    first, *others = (crop for crop in crops if crop is not None)
    if isinstance(operation, Scale):
        return first.scaled(operation.weight, shape)
    if isinstance(operation, Sum):
        terms = [crop.reshaped(shape) for crop in (first, *others)]
        sides = zip(*(term.box for term in terms), strict=True)
        box = tuple(slice(min(s.start for s in each), max(s.stop for s in each)) for each in sides)
        return Crop(shape, box, sum((term.over(box) for term in terms[1:]), terms[0].over(box)))
    if isinstance(operation, Dense):
        return Crop.whole(shape, operation.weight @ first.flat)
    if isinstance(operation, Sparse):
        return Crop.whole(shape, torch.from_numpy(operation.matrix @ first.flat.numpy()))
    if isinstance(operation, Select):
        return _selected(operation, first, shape)
    if isinstance(operation, Convolution):
        found = _convolved(operation, first.reshaped(operation.input_shape))
        return found and found.reshaped(shape)
    count = first.values.shape[-1]
    rows = (
        crop.flat.T if crop else first.values.new_zeros(count, size)
        for crop, size in zip(crops, sizes, strict=True)
    )
    return Crop.whole(shape, operation.map(*rows).T.contiguous())


def _selected(select: Select, crop: Crop, shape: Shape) -> Crop | None:
    rows = crop.values.reshape(-1, crop.values.shape[-1])
    if len(rows) == select.input_size:
        return Crop.whole(shape, rows.index_select(0, select.index))
    numbers = torch.full(crop.shape, -1)
    numbers[crop.box] = torch.arange(len(rows)).view(crop.values.shape[:-1])
    sources = numbers.view(-1)[select.index]
    reached = torch.nonzero(sources >= 0)[:, 0]
    return Crop.scattered(shape, reached, rows.index_select(0, sources[reached])) if len(reached) else None


def _convolved(convolution: Convolution, crop: Crop) -> Crop | None:
    weight, groups, shape = convolution.weight, convolution.groups, convolution.output_shape
    written, read = [slice(0, shape[0])], [slice(0, crop.shape[0])]
    for axis in range(2):
        stride, before, side = convolution.stride[axis], convolution.padding[axis], crop.box[axis + 1]
        reach = convolution.dilation[axis] * (weight.shape[axis + 2] - 1)
        start = max(-((reach - before - side.start) // stride), 0)
        stop = min((side.stop - 1 + before) // stride + 1, shape[axis + 1])
        if stop <= start:
            return None
        written.append(slice(start, stop))
        read.append(slice(start * stride - before, (stop - 1) * stride - before + reach + 1))
    source, (_, height, width), count = (
        crop.over(tuple(read)).contiguous(),
        _sizes(written),
        crop.values.shape[-1],
    )
    by_channel, by_row, by_column, _ = source.stride()
    taps = by_row * convolution.dilation[0], by_column * convolution.dilation[1]
    steps = by_row * convolution.stride[0], by_column * convolution.stride[1]
    windows = source.as_strided(
        (len(source), *weight.shape[2:], height, width, count), (by_channel, *taps, *steps, 1)
    )
    matrices, result = (
        weight.reshape(groups, shape[0] // groups, -1),
        source.new_empty(shape[0], height, width, count),
    )
    at_once = max(_COLUMNS_AT_ONCE * height // windows.numel(), 1)
    for row in range(0, height, at_once):
        columns = windows[:, :, :, row : row + at_once].reshape(groups, matrices.shape[2], -1)
        result[:, row : row + at_once] = torch.bmm(matrices, columns).view(shape[0], -1, width, count)
    return Crop(shape, tuple(written), result)


def _sizes(box: Sequence[slice]) -> list[int]:
    return [side.stop - side.start for side in box]


def _inside(part: Sequence[slice], box: Box) -> Box:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(part, box, strict=True))
