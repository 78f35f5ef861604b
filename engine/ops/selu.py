"""The scaled exponential linear unit."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .curve import Curve


@dataclass(frozen=True)
class Selu(Curve):
    """γ·x above 0, and γ·α·(exp(x) - 1) below."""

    alpha: float
    gamma: float

    inflections = (0.0,)

    @property
    def name(self) -> str:
        return "ELU" if self.gamma == 1 else "SELU"

    def forward(self, x: Tensor) -> Tensor:
        return self.gamma * x.where(x > 0, self.alpha * x.clamp(max=0).expm1())

    def derivative(self, x: Tensor) -> Tensor:
        return (self.gamma * self.alpha * x.clamp(max=0).exp()).masked_fill(x > 0, self.gamma)

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < upper) & (lower < 0)

    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        return (slope / (self.gamma * self.alpha)).log(), torch.zeros_like(slope)
