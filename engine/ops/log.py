"""The natural logarithm."""

from dataclasses import dataclass

from torch import Tensor

from .curve import Curve


@dataclass(frozen=True)
class Log(Curve):
    """log(x), for x > 0."""

    onnx = ("Log",)
    needs_intervals = True
    lipschitz = False
    floor = 0.0

    def forward(self, x: Tensor) -> Tensor:
        return x.log()

    def derivative(self, x: Tensor) -> Tensor:
        return 1 / x

    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        return (1 / slope,)
