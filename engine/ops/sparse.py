"""A large fully connected layer whose weights are nearly all 0."""

from dataclasses import dataclass
from functools import cached_property

from scipy.sparse import csr_array
from torch import Tensor

from .linear import Weighted


@dataclass(frozen=True, eq=False)
class Sparse(Weighted):
    """y = W x, where W of the given `shape` has the entries `weight` at `places` [2, entries]."""

    places: Tensor
    shape: tuple[int, int]

    @cached_property
    def matrix(self) -> csr_array:
        return csr_array((self.weight.numpy(), tuple(self.places.numpy())), self.shape)

    @cached_property
    def terms(self) -> int:
        return int(self.places[0].bincount(minlength=1).max())

    def map(self, *inputs: Tensor) -> Tensor:
        return self._sum(inputs[0], self.places[0], self.places[1], self.shape[0])

    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        return (self._sum(rows, self.places[1], self.places[0], self.shape[1]),)

    def _sum(self, x: Tensor, written: Tensor, read: Tensor, size: int) -> Tensor:
        return x.new_zeros(len(x), size).index_add_(1, written, x.index_select(1, read) * self.weight)
