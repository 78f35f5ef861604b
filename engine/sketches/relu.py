"""One ReLU over a range, with the parallelogram that a slope gives it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from ..domains.forms import Array
from ..ops import ReLU


@dataclass(frozen=True)
class ReluSketch:
    """With no `chosen` slope it takes DeepZ's. A decided ReLU is exact, whatever is chosen."""

    lower: float
    upper: float
    chosen: float | None = None

    @property
    def unstable(self) -> bool:
        return self.lower < 0 < self.upper

    @cached_property
    def deepz(self) -> tuple[float, float, float]:
        """The slope, the offset and the noise."""
        slope, offset, noise = map(float, ReLU().relax(*self._ends))
        return slope, offset, noise

    @cached_property
    def relaxed(self) -> tuple[float, float, float]:
        if self.chosen is None or not self.unstable:
            return self.deepz
        lower, upper = self._ends
        tilted = ReLU().tilt(lower, upper, torch.tensor([self.chosen], dtype=torch.float64))
        slope, offset, noise = map(float, tilted)
        return slope, offset, noise

    @property
    def corners(self) -> Array:
        """[4, 2], anticlockwise from the lower left."""
        slope, offset, noise = self.relaxed
        xs = np.array([self.lower, self.upper, self.upper, self.lower])
        return np.column_stack([xs, slope * xs + offset + noise * np.array([-1, -1, 1, 1])])

    @property
    def height(self) -> float:
        return 2 * self.relaxed[2]

    @property
    def _ends(self) -> torch.Tensor:
        return torch.tensor([[self.lower], [self.upper]], dtype=torch.float64)
