"""DeepPoly (Singh et al., POPL 2019), whose bounds are those of CROWN (Zhang et al., NeurIPS 2018)."""

import torch
from torch import Tensor

from ..ops import Activation, Rectifier
from .domain import Domain, Slopes

_SHARES = torch.arange(1, 32, dtype=torch.float64)[:, None] / 32


class DeepPoly(Domain):
    """Each bound is the line that leaves the least area.

    For an unstable ReLU those are the chord above, and below y ≥ x if u > -l and otherwise y ≥ 0. For a curve
    each is the best of the chord, the tangent in the middle and the tangents through either end.
    """

    def slopes(self, activation: Activation, lower: Tensor, upper: Tensor) -> Slopes:
        middle = lower / 2 + upper / 2
        if isinstance(activation, Rectifier):
            return activation.derivative(middle), None
        x = lower + _SHARES * (upper - lower)
        secants = ((activation(x) - activation(end)) / (x - end) for end in (lower, upper))
        tangents = (slope.nan_to_num(0, 0, 0) for each in secants for slope in each.aminmax(dim=0))
        slopes = torch.stack([activation.chord(lower, upper), activation.derivative(middle), *tangents])
        least, greatest = activation.residuals(lower.expand_as(slopes), upper.expand_as(slopes), slopes)
        best = (slopes * middle + least).argmax(dim=0), (slopes * middle + greatest).argmin(dim=0)
        low, high = slopes.gather(0, torch.stack(best))
        return low, high
