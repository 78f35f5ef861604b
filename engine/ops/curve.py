"""The base of the functions whose tangents have a closed form, and which may have a pole or overflow."""

from abc import abstractmethod
from dataclasses import dataclass, field

import torch
from torch import Tensor

from .activation import Activation, Parallelogram, unbounded_unless
from .op import defined


@dataclass(frozen=True)
class Curve(Activation):
    """Outside its domain a call gives NaN. Over a range that leaves the domain, the noise is infinite."""

    error: float = field(default=0.0, kw_only=True)

    @property
    def image(self) -> tuple[float, float]:
        """The range of its values."""
        return -torch.inf, torch.inf

    @abstractmethod
    def tangent_points(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, ...]:
        """Points that include those at which f(x) - slope·x is extreme inside the range. Any may be NaN."""

    def bounded(self, lower: Tensor, upper: Tensor) -> Tensor:
        """Booleans: where the range lies within the domain."""
        return lower >= self.floor

    def interval(self, ends: Tensor) -> Tensor:
        found = defined(super().interval(ends)).clamp(*self.image)
        return defined(found.where(self.bounded(*ends), torch.nan))

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        slope = (self.chord(lower, upper) if slope is None else slope).nan_to_num(0, 0, 0)
        return unbounded_unless(self.bounded(lower, upper), super().relax(lower, upper, slope))

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        found = self.tangent_points(lower.detach(), upper.detach(), slope.detach())
        points = torch.stack([lower, upper, *(point.fmax(lower).fmin(upper) for point in found)])
        values = self(points) - slope * points
        return values.amin(dim=0), values.amax(dim=0)
