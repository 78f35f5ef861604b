"""The base of the shipped smooth activations, whose relaxations have closed forms."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from .activation import Activation
from .op import outward


@dataclass(frozen=True)
class Smooth(Activation):
    """A rising, differentiable function whose derivative is monotone on either side of 0, with no dip there.

    With the chord's slope the noise shrinks with the square of the width. The residual is flat at the
    tangent points, so rounding in those points costs nothing to first order.
    """

    error: float = 0.0

    inflections = (0.0,)
    exact_at_zero: ClassVar[bool] = True

    @abstractmethod
    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        """Where the derivative equals `slope`, which is from 0 to 1. A point may be infinite."""

    def interval(self, ends: Tensor) -> Tensor:
        results = self(ends)
        moved = outward(results, self.error_over(*ends))
        return moved.where(ends != 0, results) if self.exact_at_zero else moved

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        inner = (point.clamp(lower, upper) for point in self.tangent_points(slope.detach().clamp(0, 1).abs()))
        points = torch.stack([lower, upper, *inner])
        values = self(points) - slope * points
        return values.amin(dim=0), values.amax(dim=0)

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        middle = torch.zeros_like(lower).clamp(lower, upper)
        derivatives = self.derivative(torch.stack([lower, middle, upper]))
        return derivatives.amin(dim=0), derivatives.amax(dim=0)
