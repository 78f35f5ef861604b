"""The rectifiers: ReLU and LeakyReLU."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .activation import Activation, Parallelogram
from .op import outward


class Rectifier(Activation):
    """max(x, α·x) for 0 ≤ α < 1. It is linear on either side of 0, so one split there makes it exact.

    Over l < 0 < u the chord has the slope s = (u - α·l) / (u - l), and DeepZ's offset and noise are both
    max((α - s)·l, (1 - s)·u) / 2. The two terms are equal in real arithmetic, and the larger is sound for a
    rounded s.
    """

    alpha: float

    inflections = (0.0,)

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < 0) & (upper > 0)

    def chord(self, lower: Tensor, upper: Tensor) -> Tensor:
        chord = ((upper - self.alpha * lower) / (upper - lower)).clamp(self.alpha, 1)
        return torch.where(self.unstable(lower, upper), chord, self.derivative(upper))

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        if slope is not None:
            return super().relax(lower, upper, slope)
        slope = self.chord(lower, upper)
        half = torch.maximum((self.alpha - slope) * lower, (1 - slope) * upper) / 2
        half = torch.where(self.unstable(lower, upper), half, 0.0)
        return Parallelogram(slope, half, half)

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        points = torch.stack([lower, upper, torch.zeros_like(lower).clamp(lower, upper)])
        values = (self.derivative(points) - slope) * points
        return values.amin(dim=0), values.amax(dim=0)

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        greatest = self.derivative(upper)
        return torch.where(lower < 0, self.alpha, greatest), greatest

    def split_points(self, lower: Tensor, upper: Tensor) -> Tensor:
        return torch.where(self.unstable(lower, upper), 0.0, lower / 2 + upper / 2)


@dataclass(frozen=True)
class ReLU(Rectifier):
    """max(x, 0)."""

    onnx = ("Relu",)
    alpha = 0.0

    def forward(self, x: Tensor) -> Tensor:
        return x.relu()

    def derivative(self, x: Tensor) -> Tensor:
        return x.sign().relu_()

    def interval(self, ends: Tensor) -> Tensor:
        return ends.relu()


@dataclass(frozen=True)
class LeakyReLU(Rectifier):
    """max(x, α·x) for 0 < α < 1."""

    alpha: float

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise ValueError(f"the slope below 0 is {self.alpha}: expected one strictly between 0 and 1")

    def forward(self, x: Tensor) -> Tensor:
        return torch.nn.functional.leaky_relu(x, self.alpha)

    def derivative(self, x: Tensor) -> Tensor:
        return torch.ones_like(x).masked_fill_(x <= 0, self.alpha)

    def interval(self, ends: Tensor) -> Tensor:
        exact = (ends >= 0) | ((ends.float() == ends) & (float(np.float32(self.alpha)) == self.alpha))
        return self(ends).where(exact, outward(self(ends)))
