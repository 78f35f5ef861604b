"""Powers: squares, roots and reciprocals."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .curve import Curve

_NAMES = {2.0: "Square", 3.0: "Cube", 0.5: "Sqrt", -1.0: "Reciprocal", -0.5: "1/Sqrt"}


@dataclass(frozen=True)
class Power(Curve):
    """x to a constant `exponent` other than 0 and 1. Only a whole one allows x < 0."""

    exponent: float

    inflections = (0.0,)
    needs_intervals = True

    @property
    def name(self) -> str:
        return _NAMES.get(self.exponent, "Power")

    @property
    def lipschitz(self) -> bool:
        return self.exponent > 0 and not self.exponent % 1

    @property
    def floor(self) -> float:
        return 0.0 if self.exponent % 1 else -torch.inf

    @property
    def image(self) -> tuple[float, float]:
        return -torch.inf if self.exponent % 2 == 1 else 0.0, torch.inf

    def forward(self, x: Tensor) -> Tensor:
        return x.pow(self.exponent)

    def derivative(self, x: Tensor) -> Tensor:
        return self.exponent * x.pow(self.exponent - 1)

    def bounded(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower >= self.floor) & ((lower > 0) | (upper < 0) | (self.exponent > 0))

    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        point = (slope / self.exponent).abs().pow(1 / (self.exponent - 1))
        return -point, point
