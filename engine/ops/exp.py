"""The exponential, and its form for a number that is at most 0."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .curve import Curve
from .smooth import Smooth


@dataclass(frozen=True)
class Exp(Curve):
    """exp(x)."""

    onnx = ("Exp",)
    needs_intervals = True
    image = (0.0, torch.inf)

    def forward(self, x: Tensor) -> Tensor:
        return x.exp()

    def derivative(self, x: Tensor) -> Tensor:
        return x.exp()

    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        return (slope.log(),)


@dataclass(frozen=True)
class CappedExp(Smooth):
    """exp(x) up to 0, and its tangent 1 + x from there on.

    It turns a log-probability into a probability. A range may overshoot 0 by far, where exp would overflow.
    """

    name = "Exp"

    def forward(self, x: Tensor) -> Tensor:
        return torch.where(x > 0, 1 + x, self.derivative(x))

    def derivative(self, x: Tensor) -> Tensor:
        return x.clamp(max=0).exp()

    def interval(self, ends: Tensor) -> Tensor:
        lower, upper = super().interval(ends).relu()
        return torch.stack([lower, upper.where(ends[1] > 0, upper.clamp(max=1))])

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < upper) & (lower < 0)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        return (slope.log(),)
