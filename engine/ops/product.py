"""Products of two computed tensors: element by element, or as matrices."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .activation import Activation, Parallelogram, unbounded_unless
from .op import ULP, defined, outward


@dataclass(frozen=True)
class Product(Activation):
    """x [batch, rows, inner] times y [batch, inner, columns], which it reads as one layer, x first.

    Each term is relaxed by its tangent plane at a point (p, q), which takes the place of the slope:

        x·y = q·x + p·y - p·q + (x - p)·(y - q)

    The last term is the noise. At the middle of the two ranges it is the product of their radii, and at a
    corner the plane is one of McCormick's. Ranges and slopes are by neuron read, and offsets and noise by
    neuron written, so a sum of many terms adds one noise symbol.
    """

    batch: int
    rows: int = 1
    inner: int = 1
    columns: int = 1

    elementwise = False
    needs_intervals = True

    @property
    def name(self) -> str:
        return "MatMul" if self.inner > 1 else "Product"

    @property
    def left(self) -> int:
        """How many of the neurons read are left factors."""
        return self.batch * self.rows * self.inner

    def partners(self, position: int) -> tuple[Tensor, Tensor]:
        """The positions of the factors that a neuron is multiplied by, and of the results of those terms."""
        if position < self.left:
            line, k = divmod(position, self.inner)
            columns = torch.arange(self.columns)
            first = self.left + (line // self.rows * self.inner + k) * self.columns
            return first + columns, line * self.columns + columns
        line, column = divmod(position - self.left, self.columns)
        lines = line // self.inner * self.rows + torch.arange(self.rows)
        return lines * self.inner + line % self.inner, lines * self.columns + column

    def forward(self, x: Tensor) -> Tensor:
        return self._times(*self._factors(x)).flatten(-3)

    def derivative(self, x: Tensor) -> Tensor:
        return x.clone()

    def push(self, slope: Tensor, x: Tensor) -> Tensor:
        (p, q), (left, right) = self._factors(slope), self._factors(x)
        return (self._times(left, q) + self._times(p, right)).flatten(-3)

    def pull(self, slope: Tensor, rows: Tensor) -> Tensor:
        (p, q), rows = self._factors(slope), torch.unflatten(rows, -1, (self.batch, self.rows, self.columns))
        return torch.cat([self._times(rows, q.mT).flatten(-3), self._times(p.mT, rows).flatten(-3)], dim=-1)

    def attribute(self, lower: Tensor, upper: Tensor, amounts: Tensor) -> Tensor:
        """Each term's share goes half to either factor."""
        width = (upper - lower).nan_to_num(1e100, 1e100).clamp(max=1e100)
        return width * self.pull(width, (amounts / self(width)).nan_to_num(0, 0, 0)) / 2

    def interval(self, ends: Tensor) -> Tensor:
        error = (self.inner + 2) * ULP * self(ends.abs().amax(dim=0))
        return defined(
            outward(torch.stack(self.residuals(ends[0], ends[1], torch.zeros_like(ends[0]))), error)
        )

    def chord(self, lower: Tensor, upper: Tensor) -> Tensor:
        return lower / 2 + upper / 2

    def relax(self, lower: Tensor, upper: Tensor, slope: Tensor | None = None) -> Parallelogram:
        slope = (self.chord(lower, upper) if slope is None else slope).nan_to_num(0, 0, 0)
        least, greatest = self._remainder(lower - slope, upper - slope)
        found = Parallelogram(slope, greatest / 2 + least / 2 - self(slope), greatest / 2 - least / 2)
        return unbounded_unless(least <= greatest, found)

    def residuals(self, lower: Tensor, upper: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
        least, greatest = self._remainder(lower - slope, upper - slope)
        return least - self(slope), greatest - self(slope)

    def slope_range(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        return lower, upper

    def split_points(self, lower: Tensor, upper: Tensor) -> Tensor:
        return self.chord(lower, upper)

    def _remainder(self, lower: Tensor, upper: Tensor) -> tuple[Tensor, Tensor]:
        """The least and the greatest result for factors in these ranges, each term at its own corner."""
        left, right = self._factors(torch.stack([lower, upper]))
        corners = (left[:, None, ..., None] * right[None, :, :, None]).flatten(0, 1)
        return corners.amin(dim=0).sum(dim=-2).flatten(), corners.amax(dim=0).sum(dim=-2).flatten()

    def _factors(self, x: Tensor) -> tuple[Tensor, Tensor]:
        left, right = x[..., : self.left], x[..., self.left :]
        return (
            torch.unflatten(left, -1, (self.batch, self.rows, self.inner)),
            torch.unflatten(right, -1, (self.batch, self.inner, self.columns)),
        )

    @staticmethod
    def _times(a: Tensor, b: Tensor) -> Tensor:
        """`a @ b`. torch is slow at many tiny matrices, and copies one that it must broadcast."""
        return a * b if a.shape[-1] == 1 else torch.einsum("...ik,...kj->...ij", a, b)
