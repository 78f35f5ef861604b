"""Any rearrangement of one tensor's elements."""

from dataclasses import dataclass

from torch import Tensor

from .linear import Rearranging


@dataclass(frozen=True, eq=False)
class Select(Rearranging):
    """y_j = x[index_j]: a transposition, slice or broadcast of an input with `input_size` elements."""

    index: Tensor
    input_size: int

    def map(self, *inputs: Tensor) -> Tensor:
        return inputs[0].index_select(1, self.index)

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (rows.new_zeros(len(rows), self.input_size).index_add_(1, self.index, rows),)
