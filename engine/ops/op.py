"""`Op`, the interface of every operator, and the allowances for float64 rounding that all of them share.

Every tensor is flat and batched: shape [batch, size], float64, row-major over the file's own shape.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor

ULP = 2.0**-52
"""A sum of n terms, in any order, is off by at most half of n times this, of the sum of their magnitudes."""
UNDERFLOW = 1e-250
"""More than any sum can lose to underflow, and far enough above it that arithmetic on it stays fast."""

_OUTWARDS = torch.tensor([[-torch.inf], [torch.inf]], dtype=torch.float64)


class Op(ABC):
    """An operator of any number of inputs. A `Linear` one adds `transpose`, and an `Activation` `relax`."""

    onnx: ClassVar[tuple[str, ...]] = ()
    """The ONNX operators that are read as this one."""

    @abstractmethod
    def forward(self, *inputs: Any, **unused: Any) -> Tensor:
        """The result [batch, size] for the input tensors [batch, size of each]."""

    @abstractmethod
    def interval(self, *ends: Any, **settings: Any) -> Tensor:
        """Sound lower and upper ends [2, size] of the result, for those [2, size of each] of the inputs."""

    def __call__(self, *inputs: Tensor) -> Tensor:
        return self.forward(*inputs)


def outward(ends: Tensor, error: Tensor | float = 0.0) -> Tensor:
    """Computed ends [2, size], moved apart by `error` and by a few roundings."""
    room = 2.0**-48 * ends.abs().nan_to_num(posinf=0) + error + 1e-300
    return torch.stack([ends[0] - room[0], ends[1] + room[1]])


def defined(ends: Tensor) -> Tensor:
    """The ends [2, size], with -∞ or ∞ for any that is NaN or infinite on the wrong side."""
    return ends.where(ends * _OUTWARDS.sign() > -torch.inf, _OUTWARDS)
