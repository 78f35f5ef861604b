"""Element-wise activations. Each knows its function and its relaxation."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor


class Parallelogram(NamedTuple):
    """f(x) = slope·x + offset + noise·v for some v in [-1, 1]. Each field has shape [neurons]."""

    slope: Tensor
    offset: Tensor
    noise: Tensor


class Activation(ABC):
    """A non-decreasing function applied to each element. Ranges are pairs of tensors of one shape."""

    name: ClassVar[str]
    splittable: ClassVar[bool]
    """Whether the function is linear on either side of 0, so that a split there makes it exact."""

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def derivative(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def undecided(self, lower: Tensor, upper: Tensor) -> Tensor:
        """Where the function is not linear over the range."""

    @abstractmethod
    def relax(self, lower: Tensor, upper: Tensor) -> Parallelogram:
        """A parallelogram that holds the graph over the range, up to a few roundings of its terms."""

    @abstractmethod
    def slopes(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """The least and greatest derivative over the range."""


@dataclass(frozen=True)
class ReLU(Activation):
    """max(x, 0), relaxed as in DeepZ (Singh et al., NeurIPS 2018).

    Over l < 0 < u the slope is s = u / (u - l), and offset = noise = max(-s·l, (1 - s)·u) / 2. The two
    terms are equal in real arithmetic; taking the larger keeps the parallelogram sound for a rounded s.
    """

    name = "ReLU"
    splittable = True

    def __call__(self, x: Tensor) -> Tensor:
        return x.relu()

    def derivative(self, x: Tensor) -> Tensor:
        return x.sign().relu_()

    def undecided(self, lower: Tensor, upper: Tensor) -> Tensor:
        return (lower < 0) & (upper > 0)

    def relax(self, lower: Tensor, upper: Tensor) -> Parallelogram:
        undecided = self.undecided(lower, upper)
        slope = torch.where(undecided, upper / (upper - lower), self.derivative(upper))
        half = torch.where(undecided, torch.maximum(-slope * lower, (1 - slope) * upper) / 2, 0.0)
        return Parallelogram(slope, half, half)

    def slopes(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        greatest = self.derivative(upper)
        return torch.where(lower < 0, 0.0, greatest), greatest
