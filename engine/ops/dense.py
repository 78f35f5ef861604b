"""The fully connected layer."""

from dataclasses import dataclass

import torch.nn.functional as functional
from torch import Tensor

from .linear import Weighted


@dataclass(frozen=True, eq=False)
class Dense(Weighted):
    """y = W x, with `weight` of shape [outputs, inputs]."""

    def map(self, *inputs: Tensor) -> Tensor:
        return functional.linear(inputs[0], self.weight)

    def forward(self, *inputs: Tensor) -> Tensor:
        return functional.linear(inputs[0], self.weight, self.bias)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows @ self.weight,)
