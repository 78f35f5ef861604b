"""Rounding to a narrower type of number, as an activation whose noise is the rounding error."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .activation import Activation, Parallelogram

INFINITY = 2.0**200
"""What stands for an infinite filling, as of the padding before a max pooling. It is far beyond float32."""


@dataclass(frozen=True)
class Rounding(Activation):
    """x rounded to the nearest number of `dtype`, or x itself: a runtime may keep a tensor in a wider type.

    The relaxation holds both. Its slope is 1, whichever is asked for, and its noise is at most half the
    spacing of `dtype` at the larger end of the range. Past the largest number of `dtype` the result may be
    infinite, and so is the noise. `forward` rounds wherever the result is finite.
    """

    dtype: torch.dtype
    extra: float = 0.0
    """Further noise, for the rounding of a later node that is left out."""

    name = "Round"
    splittable = False

    def forward(self, x: Tensor) -> Tensor:
        rounded = self._nearest(x)
        return rounded.where(rounded.isfinite(), x)

    def derivative(self, x: Tensor) -> Tensor:
        """That of the line which the staircase follows, so that an attack can descend through it."""
        return torch.ones_like(x)

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        infinite = (lower > INFINITY / 2) | (upper < -INFINITY / 2)
        return ((lower != upper) | (self._nearest(lower) != lower) | (self.extra > 0)) & ~infinite

    def interval(self, ends: Tensor) -> Tensor:
        lower, upper = self._reach(*ends)
        return torch.stack([lower - self.extra, upper + self.extra])

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        number = torch.finfo(self.dtype)
        size = torch.maximum(-lower, upper).clamp(min=number.smallest_normal)
        half = torch.ldexp(torch.full_like(size, number.eps / 4), size.frexp().exponent)
        lowest, highest = self._reach(lower, upper)
        down, up = (upper - lowest).minimum(half), (highest - lower).minimum(half)
        noise = (up / 2 + down / 2 + self.extra).where((highest - lowest).isfinite(), torch.inf)
        offset, unstable = up / 2 - down / 2, self.unstable(lower, upper)
        return Parallelogram(torch.ones_like(size), offset.where(unstable, 0), noise.where(unstable, 0))

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """Next to a number of `dtype`, the result either follows x or stays at that number."""
        return torch.zeros_like(lower), torch.ones_like(lower)

    def _nearest(self, x: Tensor) -> Tensor:
        return x.to(self.dtype).to(x.dtype).where(x.abs() < INFINITY / 2, x)

    def _reach(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest result. An end that is all but a tie may be rounded either way."""
        tie = torch.finfo(self.dtype).eps / 1024
        below, above = self._nearest(lower - tie * lower.abs()), self._nearest(upper + tie * upper.abs())
        return lower.fmin(below), upper.fmax(above)


@dataclass(frozen=True)
class Either(Rounding):
    """0 or x, whichever the runtime chooses. A call gives 0.

    x is what a tensor would gain if the runtime rounded a computed constant in another way.
    """

    dtype: torch.dtype = torch.float16

    def forward(self, x: Tensor) -> Tensor:
        return torch.zeros_like(x)

    def derivative(self, x: Tensor) -> Tensor:
        return torch.zeros_like(x)

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower != 0) | (upper != 0)

    def interval(self, ends: Tensor) -> Tensor:
        return torch.stack([ends[0].clamp(max=0), ends[1].clamp(min=0)])

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        zero = torch.zeros_like(lower)
        return Parallelogram(zero + 0.5, zero, torch.maximum(-lower, upper) / 2)
