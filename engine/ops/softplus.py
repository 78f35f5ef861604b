"""The softplus."""

from dataclasses import dataclass
from math import exp, inf

import torch
from torch import Tensor

from .smooth import Smooth


@dataclass(frozen=True)
class Softplus(Smooth):
    """log(1 + exp(x)). A softmax is built from it, since log(exp(a) + exp(b)) = a + softplus(b - a)."""

    threshold: float = inf
    """Beyond this, torch gives x itself, which is off by less than exp(-threshold)."""

    exact_at_zero = False

    def forward(self, x: Tensor) -> Tensor:
        return torch.logaddexp(x, torch.zeros_like(x))

    def derivative(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def interval(self, ends: Tensor) -> Tensor:
        return super().interval(ends).relu()

    def error_over(self, lower: Tensor, upper: Tensor) -> Tensor:
        return super().error_over(lower, upper) + (upper + 1 > self.threshold) * 2 * exp(-self.threshold)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        return (slope.logit(),)
