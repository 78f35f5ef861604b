"""Concatenation."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .linear import Rearranging


@dataclass(frozen=True, eq=False)
class Concatenate(Rearranging):
    """The flat inputs, of the given sizes, one after the other."""

    sizes: tuple[int, ...]

    def map(self, *inputs: Tensor) -> Tensor:
        return torch.cat(inputs, dim=1)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.split(rows, list(self.sizes), dim=1))
