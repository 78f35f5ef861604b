"""Linear operators. Each gives its map and its transpose, and none is ever expanded into a matrix.

A stored weight or bias may differ from the file's real value by up to 8 roundings (a reciprocal, a product of
constants); the domains allow for that. It must not come from a sum of rounded numbers, which can cancel.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np
import torch
from torch import Tensor

from .op import ULP, UNDERFLOW, Op, defined

_FINEST = 1e100


@dataclass(frozen=True, eq=False)
class Linear(Op):
    """y = map(x_1, …, x_k) + bias, with `bias` of shape [size] or None."""

    bias: Tensor | None = field(default=None, kw_only=True)

    @abstractmethod
    def map(self, *inputs: Tensor) -> Tensor:
        """The result [batch, size] without the bias."""

    @abstractmethod
    def transpose(self, rows: Tensor) -> tuple[Tensor, ...]:
        """For coefficients [rows, size] on the result, the coefficients [rows, its size] on each input."""

    @cached_property
    def absolute(self) -> "Linear":
        """The same operator with every weight replaced by its magnitude. It maps radii to radii."""
        return self

    @property
    def terms(self) -> int:
        """The most products with a weight that one element of the result sums."""
        return 1

    def forward(self, *inputs: Tensor) -> Tensor:
        mapped = self.map(*inputs)
        return mapped if self.bias is None else mapped + self.bias

    @np.errstate(all="ignore")
    def interval(self, *inputs: Tensor, exact: bool = False) -> Tensor:
        """W⁺·l + W⁻·u + b and W⁺·u + W⁻·l + b for the ends l and u, moved outward by their rounding error.

        With `exact`, which takes longer, a sum that provably needed no rounding is not moved.
        """
        # An infinite end is summed apart from the others, since 0·∞ is not a number.
        given = [ends.numpy() for ends in inputs]
        finite = [np.where(np.isfinite(ends), ends, 0) for ends in given]
        layers = [
            np.vstack([own, np.abs(own), np.isinf(ends)]) for own, ends in zip(finite, given, strict=True)
        ]
        positive, negative = (
            each.numpy() for each in self._by_sign(list(map(torch.from_numpy, layers)), lambda weight: weight)
        )
        bias = np.zeros(1) if self.bias is None else self.bias.numpy()
        ends = positive[:2] - negative[1::-1] + bias
        size = positive[2:4] + negative[3:1:-1] + np.abs(bias)
        slack = (sum(each.shape[1] for each in given) + 16) * ULP * size + UNDERFLOW
        if exact:
            above, below = self._by_sign(
                [_fineness(torch.from_numpy(each)) for each in finite], _weight_fineness
            )
            fineness = (above + below.flip(0) + _weight_fineness(torch.from_numpy(bias))).numpy()
            slack[(fineness <= _FINEST**0.5) & (size * fineness < 2.0**52)] = 0
        slack[positive[4:] + negative[:3:-1] != 0] = np.inf
        return defined(torch.from_numpy(ends + slack * [[-1], [1]]))

    def _by_sign(self, inputs: Sequence[Tensor], measure: Callable[[Tensor], Tensor]) -> Sequence[Tensor]:
        """The map with the positive weights alone, and with the negative ones, as `measure(magnitude)`."""
        mapped = self.map(*inputs)
        return mapped, torch.zeros_like(mapped)


@dataclass(frozen=True, eq=False)
class Weighted(Linear):
    """An operator with weights of either sign."""

    weight: Tensor

    @cached_property
    def absolute(self) -> Linear:
        return replace(self, weight=self.weight.abs())

    @property
    def terms(self) -> int:
        return prod(self.weight.shape[1:])

    def _by_sign(self, inputs: Sequence[Tensor], measure: Callable[[Tensor], Tensor]) -> Sequence[Tensor]:
        return [replace(self, weight=measure((sign * self.weight).relu_())).map(*inputs) for sign in (1, -1)]


class Rearranging(Linear):
    """An operator that only moves elements, and so rounds nothing unless it has a bias."""

    def interval(self, *inputs: Tensor, exact: bool = False) -> Tensor:
        return self.map(*inputs) if self.bias is None else super().interval(*inputs, exact=exact)


def _fineness(x: Tensor) -> Tensor:
    """At least 1 / q for the largest power of two q of which x is a multiple, or else `_FINEST`. 0 for x = 0.

    Terms that are all multiples of q, and whose magnitudes add up to less than 2⁵³·q, are summed exactly.
    """
    mantissa, exponent = x.abs().frexp()
    whole = (mantissa * 2.0**53).long()
    fineness = torch.exp2(53.0 - exponent.double()) / (whole & -whole)
    return fineness.clamp(_FINEST**-0.25, _FINEST).where(x != 0, 0)


def _weight_fineness(weight: Tensor) -> Tensor:
    """A weight that float32 cannot hold may itself be rounded, as a reciprocal is, so it is never exact."""
    return _fineness(weight).where(weight.float() == weight, _FINEST)
