"""Linear operations. Each knows its map and its transpose, and none is ever expanded into a matrix.

Every tensor is flat and batched: shape [batch, size], float64, row-major over the file's own shape.
A stored weight or bias may differ from the file's real value by up to 8 roundings (a reciprocal, a product of
constants); the domain allows for that. It must not come from a sum of rounded numbers, which can cancel.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import torch
import torch.nn.functional as functional
from torch import Tensor
from torch.nn.grad import conv2d_input


@dataclass(frozen=True, eq=False)
class Linear(ABC):
    """y = map(x_1, …, x_k) + bias, with `bias` of shape [size] or None."""

    bias: Tensor | None = field(default=None, kw_only=True)

    @abstractmethod
    def map(self, *inputs: Tensor) -> Tensor:
        """The linear part alone."""

    @abstractmethod
    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        """Coefficients on each input of the functionals whose coefficients on the output are `rows`."""

    @cached_property
    def absolute(self) -> "Linear":
        """The same operation with every weight replaced by its magnitude. It maps radii to radii."""
        return self

    def __call__(self, *inputs: Tensor) -> Tensor:
        mapped = self.map(*inputs)
        return mapped if self.bias is None else mapped + self.bias


@dataclass(frozen=True, eq=False)
class Weighted(Linear):
    """An operation with weights of either sign."""

    weight: Tensor

    @cached_property
    def absolute(self) -> Linear:
        return replace(self, weight=self.weight.abs())


@dataclass(frozen=True, eq=False)
class Dense(Weighted):
    """y = W x, with `weight` of shape [outputs, inputs]."""

    def map(self, *inputs: Tensor) -> Tensor:
        return functional.linear(inputs[0], self.weight)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows @ self.weight,)


@dataclass(frozen=True, eq=False)
class Scale(Weighted):
    """y_j = w_j x_j, with `weight` of shape [size]."""

    def map(self, *inputs: Tensor) -> Tensor:
        return inputs[0] * self.weight

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows * self.weight,)


@dataclass(frozen=True, eq=False)
class Convolution(Weighted):
    """A 2-D convolution of one [channels, height, width] image.

    `weight` has shape [filters, channels / groups, rows, columns]. `padding` is zeros, in the order
    (top, left, bottom, right).
    """

    input_shape: tuple[int, int, int]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int, int, int] = (0, 0, 0, 0)
    dilation: tuple[int, int] = (1, 1)
    groups: int = 1

    @cached_property
    def _padded_shape(self) -> tuple[int, int, int]:
        channels, height, width = self.input_shape
        top, left, bottom, right = self.padding
        return channels, top + height + bottom, left + width + right

    @cached_property
    def output_shape(self) -> tuple[int, int, int]:
        axes = zip(self._padded_shape[1:], self.weight.shape[2:], self.dilation, self.stride, strict=True)
        height, width = ((size - gap * (kernel - 1) - 1) // stride + 1 for size, kernel, gap, stride in axes)
        return self.weight.shape[0], height, width

    def map(self, *inputs: Tensor) -> Tensor:
        top, left, bottom, right = self.padding
        images = functional.pad(inputs[0].reshape(-1, *self.input_shape), (left, right, top, bottom))
        return functional.conv2d(
            images, self.weight, None, self.stride, 0, self.dilation, self.groups
        ).flatten(1)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        padded = conv2d_input(  # type: ignore[no-untyped-call]
            (len(rows), *self._padded_shape),
            self.weight,
            rows.reshape(-1, *self.output_shape),
            self.stride,
            0,
            self.dilation,
            self.groups,
        )
        top, left, _, _ = self.padding
        _, height, width = self.input_shape
        return (padded[:, :, top : top + height, left : left + width].reshape(-1, prod(self.input_shape)),)


@dataclass(frozen=True, eq=False)
class Select(Linear):
    """y_j = x[index_j]: a transposition, slice or broadcast of an input with `input_size` elements."""

    index: Tensor
    input_size: int

    def map(self, *inputs: Tensor) -> Tensor:
        return inputs[0].index_select(1, self.index)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows.new_zeros(len(rows), self.input_size).index_add_(1, self.index, rows),)


@dataclass(frozen=True, eq=False)
class Sum(Linear):
    """The sum of `count` inputs of one size. With one input it is a reshape, or a shift by the bias."""

    count: int = 1

    def map(self, *inputs: Tensor) -> Tensor:
        return sum(inputs[1:], inputs[0])

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows,) * self.count


@dataclass(frozen=True, eq=False)
class Concatenate(Linear):
    """The flat inputs, of the given sizes, one after the other."""

    sizes: tuple[int, ...]

    def map(self, *inputs: Tensor) -> Tensor:
        return torch.cat(inputs, dim=1)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.split(rows, list(self.sizes), dim=1))
