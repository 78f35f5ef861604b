"""The error function."""

from dataclasses import dataclass
from math import pi, sqrt

from torch import Tensor

from .curve import Curve

STEEPEST = 2 / sqrt(pi)


@dataclass(frozen=True)
class Erf(Curve):
    """erf(x), whose derivative is 2·exp(-x²) / √π."""

    onnx = ("Erf",)
    inflections = (0.0,)
    image = (-1.0, 1.0)

    def forward(self, x: Tensor) -> Tensor:
        return x.erf()

    def derivative(self, x: Tensor) -> Tensor:
        return STEEPEST * (-x * x).exp()

    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        point = (-(slope / STEEPEST).log()).relu().sqrt()
        return -point, point
