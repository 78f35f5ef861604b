"""Functions that jump at 0: the sign, and the step of a comparison."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .activation import Activation, Parallelogram
from .op import UNDERFLOW


@dataclass(frozen=True)
class Jump(Activation):
    """One value `below` 0, one `at` 0 and one `above`.

    No slope makes a parallelogram thinner than the jump, so the chord counts as flat.
    """

    below: float
    at: float
    above: float

    lipschitz = False

    @property
    def name(self) -> str:
        return "Sign" if self.below == -self.above else "Step"

    def forward(self, x: Tensor) -> Tensor:
        value = torch.full_like(x, self.at).masked_fill_(x < 0, self.below).masked_fill_(x > 0, self.above)
        return value.masked_fill_(x.isnan(), torch.nan)

    def derivative(self, x: Tensor) -> Tensor:
        """That of a smooth step as wide as x is typically large, so that an attack can descend through it."""
        width = x.abs().mean(dim=-1, keepdim=True) / 2 + 1e-30
        return (self.above - self.below) / (2 * width * (1 + (x / width) ** 2))

    def unstable(self, lower: Tensor, upper: Tensor) -> Tensor:
        ends = self.interval(torch.stack([lower, upper]))
        return ends[0] != ends[1]

    def interval(self, ends: Tensor) -> Tensor:
        largest = torch.finfo(ends.dtype).max
        lower, upper = ends.clamp(-largest, largest)
        return torch.stack(self.residuals(lower, upper, torch.zeros_like(lower)))

    def chord(self, lower: Tensor, upper: Tensor) -> Tensor:
        return torch.zeros_like(lower)

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        return super().relax(lower, upper, slope if slope is None else slope * self.unstable(lower, upper))

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        near = (torch.full_like(lower, point).clamp(lower, upper) for point in (-UNDERFLOW, 0, UNDERFLOW))
        points = torch.stack([lower, upper, *near])
        values = self(points) - slope * points
        return values.amin(dim=0), values.amax(dim=0)

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """From flat to the slope across the range, which says how much a neuron matters."""
        across = ((self(upper) - self(lower)) / (upper - lower)).nan_to_num(0, 0, 0)
        return across.clamp(max=0), across.clamp(min=0)

    def split_points(self, lower: Tensor, upper: Tensor) -> Tensor:
        """At 0. Where that is an end already, close to it, since only 0 itself then has another value."""
        return torch.where((lower < 0) & (upper > 0), 0.0, (lower + upper) / 1024)

    def opened(self, above: bool) -> float:
        """A number that stands for the end of one side of a split at 0. One side can leave 0 to the other."""
        if above == (self.at != self.above):
            return UNDERFLOW if above else -UNDERFLOW
        return 0.0
