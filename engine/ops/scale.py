"""Multiplication by a constant, element by element."""

from dataclasses import dataclass

from torch import Tensor

from .linear import Weighted


@dataclass(frozen=True, eq=False)
class Scale(Weighted):
    """y_j = w_j x_j, with `weight` of shape [size]."""

    def map(self, *inputs: Tensor) -> Tensor:
        return inputs[0] * self.weight

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows * self.weight,)
