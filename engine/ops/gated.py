"""The self-gated activations x·g(x), for a gate g that rises from 0 to 1. Each dips below 0 on the left."""

from abc import abstractmethod
from dataclasses import dataclass
from math import pi, sqrt

import torch
from torch import Tensor

from .activation import Activation

TANH_RATE, TANH_CUBIC = sqrt(2 / pi), 0.044715
"""The constants of GELU's approximation by a tanh."""
_SATURATED = 1e3


@dataclass(frozen=True)
class Gated(Activation):
    @abstractmethod
    def gate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """g(x) and g'(x), each accurate relative to its own size."""

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(x.clamp(-_SATURATED, _SATURATED))[0]

    def derivative(self, x: Tensor) -> Tensor:
        x = x.clamp(-_SATURATED, _SATURATED)
        gate, rise = self.gate(x)
        return gate + x * rise

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        """The gate rounds its argument, which in its tail costs far more than a rounding of the result."""
        least, greatest = super().residuals(lower, upper, slope)
        steepest = torch.stack(self.slope_range(lower, upper)).abs().amax(dim=0)
        room = (2.0**-48 * steepest * torch.maximum(-lower, upper)).where(lower < upper, 0)
        return least - room, greatest + room


@dataclass(frozen=True)
class Gelu(Gated):
    """x·Φ(x), for the normal distribution Φ."""

    name = "GELU"
    inflections = (-sqrt(2), sqrt(2))

    def gate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return (-sqrt(0.5) * x).erfc() / 2, (-x * x / 2).exp() / sqrt(2 * pi)


@dataclass(frozen=True)
class TanhGelu(Gated):
    """x·(1 + tanh(√(2/π)·(x + cubic·x³))) / 2. A file's `cubic` is `TANH_CUBIC`, rounded."""

    cubic: float = TANH_CUBIC

    name = "GELU"
    inflections = (-1.418504008790828, 1.418504008790828)

    def gate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        inner = 2 * TANH_RATE * x * (1 + self.cubic * x * x)
        gate = inner.sigmoid()
        return gate, gate * (-inner).sigmoid() * 2 * TANH_RATE * (1 + 3 * self.cubic * x * x)


@dataclass(frozen=True)
class Silu(Gated):
    """x·sigmoid(x), also called swish."""

    name = "SiLU"
    inflections = (-2.399357280515468, 2.399357280515468)

    def gate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        gate = x.sigmoid()
        return gate, gate * (-x).sigmoid()


@dataclass(frozen=True)
class Mish(Gated):
    """x·tanh(softplus(x))."""

    onnx = ("Mish",)
    inflections = (-2.256376396360794, 1.490571179485428)

    def gate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        soft = torch.logaddexp(x, torch.zeros_like(x))
        return soft.tanh(), x.sigmoid() * 4 * (2 * soft).sigmoid() * (-2 * soft).sigmoid()


@dataclass(frozen=True)
class HardSwish(Gated):
    """x·clip(x + 3, 0, 6) / 6."""

    onnx = ("HardSwish",)
    inflections = (-3.0, 3.0)

    def gate(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return (x + 3).clamp(0, 6) / 6, (x.abs() < 3).to(x.dtype) / 6

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < upper) & (lower < 3) & (upper > -3)
