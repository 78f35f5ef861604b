"""The box domain: interval bound propagation (IBP)."""

import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..ops import Activation
from .abstractions import Abstractions
from .domain import Domain, Ranges, Slopes, snapped


class Box(Domain):
    """Both bounds are flat, for a stable neuron too, so each activation forgets how neurons move together.

    A condition's rows are multiplied into the last linear layer before they meet the box, as is usual.
    """

    set_name = "box"

    def slopes(self, activation: Activation, lower: Tensor, upper: Tensor) -> Slopes:
        flat = torch.zeros_like(lower)
        return flat, flat

    def plane(self, product: Activation, lower: Tensor, upper: Tensor) -> Tensor:
        return torch.zeros_like(lower)

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        """The intervals as they are, with no backward pass."""
        return snapped(lower, upper, 8 * state.slack[-1])
