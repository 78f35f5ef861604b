"""The hyperbolic tangent."""

from dataclasses import dataclass

from torch import Tensor

from .smooth import Smooth


@dataclass(frozen=True)
class Tanh(Smooth):
    """tanh(x), whose derivative is 1 / cosh(x)²."""

    onnx = ("Tanh",)

    def forward(self, x: Tensor) -> Tensor:
        return x.tanh()

    def derivative(self, x: Tensor) -> Tensor:
        return 4 * (2 * x).sigmoid() * (-2 * x).sigmoid()

    def interval(self, ends: Tensor) -> Tensor:
        return super().interval(ends).clamp(-1, 1)

    def tangent_points(self, slope: Tensor) -> tuple[Tensor, ...]:
        point = slope.rsqrt().clamp(min=1).acosh()
        return -point, point
