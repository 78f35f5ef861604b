"""The logistic sigmoid."""

from dataclasses import dataclass

from torch import Tensor

from .smooth import Smooth


@dataclass(frozen=True)
class Sigmoid(Smooth):
    """1 / (1 + exp(-x)), whose derivative is 1 / (2·cosh(x / 2))²."""

    onnx = ("Sigmoid",)

    def forward(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def derivative(self, x: Tensor) -> Tensor:
        return x.sigmoid() * (-x).sigmoid()

    def interval(self, ends: Tensor) -> Tensor:
        return super().interval(ends).clamp(0, 1)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        point = 2 * (slope.rsqrt() / 2).clamp(min=1).acosh()
        return -point, point
