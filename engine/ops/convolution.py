"""The convolution."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import torch
import torch.nn.functional as functional
from torch import Tensor
from torch.nn.grad import conv2d_input

from .linear import Weighted

_FEW_CHANNELS = 4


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

    @cached_property
    def _matrices(self) -> Tensor | None:
        """[groups, filters, channels] if it only mixes each pixel's channels, as over tokens."""
        plain = self.weight.shape[2:] == self.stride == (1, 1) and not any(self.padding)
        return self.weight.reshape(self.groups, -1, self.weight.shape[1]) if plain else None

    def map(self, *inputs: Tensor) -> Tensor:
        if self._matrices is not None:
            return self._mixed(self._matrices, inputs[0])
        top, left, bottom, right = self.padding
        images = functional.pad(inputs[0].reshape(-1, *self.input_shape), (left, right, top, bottom))
        return functional.conv2d(
            images, self.weight, None, self.stride, 0, self.dilation, self.groups
        ).flatten(1)

    def _mixed(self, matrices: Tensor, x: Tensor) -> Tensor:
        images = x.reshape(len(x), self.groups, matrices.shape[2], prod(self.input_shape[1:]))
        return torch.einsum("gfc,bgcp->bgfp", matrices, images).flatten(1)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        if self._matrices is not None:
            return (self._mixed(self._matrices.mT, rows),)
        # Back to a few channels in strides, torch's float32 takes nearly three times as long as its float64.
        dtype = torch.float64 if self.input_shape[0] <= _FEW_CHANNELS and max(self.stride) > 1 else rows.dtype
        padded = conv2d_input(  # type: ignore[no-untyped-call]
            (len(rows), *self._padded_shape),
            self.weight.to(dtype),
            rows.reshape(-1, *self.output_shape).to(dtype),
            self.stride,
            0,
            self.dilation,
            self.groups,
        )
        top, left, _, _ = self.padding
        _, height, width = self.input_shape
        inner = padded[:, :, top : top + height, left : left + width].to(rows.dtype)
        return (inner.reshape(-1, prod(self.input_shape)),)
