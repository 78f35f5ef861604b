"""The sine and the cosine."""

from dataclasses import dataclass
from math import pi, tau
from typing import ClassVar

import torch
from torch import Tensor

from .curve import Curve

FARTHEST = 2.0**20
"""Beyond this, float64 cannot place a turning point well enough, and a range counts as a whole period."""


@dataclass(frozen=True)
class Sinusoid(Curve):
    """cos(x - `peak`). Its tangents of one slope repeat with the period, so the outermost are the extreme."""

    peak: ClassVar[float]

    image = (-1.0, 1.0)

    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        angle = slope.clamp(-1, 1).asin()
        points = self.peak - angle, self.peak + pi + angle
        firsts = (point + tau * ((lower - point) / tau).ceil() for point in points)
        return *firsts, *(point + tau * ((upper - point) / tau).floor() for point in points)

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        least, greatest = super().residuals(lower, upper, slope)
        low, high = torch.stack([-slope * lower, -slope * upper]).aminmax(dim=0)
        far = _far(lower, upper)
        return least.where(~far, low - 1), greatest.where(~far, high + 1)

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        def passes(point: float) -> Tensor:
            return (point + tau * ((lower - point) / tau).ceil() <= upper) | _far(lower, upper)

        least, greatest = self.derivative(torch.stack([lower, upper])).aminmax(dim=0)
        steepest_fall, steepest_rise = passes(self.peak + pi / 2), passes(self.peak - pi / 2)
        return least.masked_fill(steepest_fall, -1), greatest.masked_fill(steepest_rise, 1)


@dataclass(frozen=True)
class Sine(Sinusoid):
    onnx = ("Sin",)
    name = "Sin"
    peak = pi / 2

    def forward(self, x: Tensor) -> Tensor:
        return x.sin()

    def derivative(self, x: Tensor) -> Tensor:
        return x.cos()


@dataclass(frozen=True)
class Cosine(Sinusoid):
    onnx = ("Cos",)
    name = "Cos"
    peak = 0.0

    def forward(self, x: Tensor) -> Tensor:
        return x.cos()

    def derivative(self, x: Tensor) -> Tensor:
        return -x.sin()


def _far(lower: Tensor, upper: Tensor) -> Tensor:
    return (lower < upper) & (torch.maximum(-lower, upper) > FARTHEST)
