"""Addition."""

from dataclasses import dataclass

from torch import Tensor

from .linear import Linear


@dataclass(frozen=True, eq=False)
class Sum(Linear):
    """The sum of `count` inputs of one size. With one input it is a reshape, or a shift by the bias."""

    count: int = 1

    def map(self, *inputs: Tensor) -> Tensor:
        return sum(inputs[1:], inputs[0])

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows,) * self.count
