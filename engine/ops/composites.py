"""Functions that the reader spells with several nodes, such as max(a, b) = a + relu(b - a).

Intervals lose the relation between those nodes. So the last of them carries a `Composite`, which gives the
interval of the function as a whole. Every argument and result here is ends [2, neurons], and is sound.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from .op import outward


class Composite(NamedTuple):
    """The node's result, before its bias, lies in `interval` of the ends of the tensors `inputs`."""

    interval: Callable[..., Tensor]
    inputs: tuple[int, ...]


def extreme_interval(direction: int, a: Tensor, b: Tensor) -> Tensor:
    """max(a, b) for the direction 1, and min(a, b) for -1. A constant `a` has the shape [neurons]."""
    return torch.maximum(a, b) if direction > 0 else torch.minimum(a, b)


def leaky_interval(slope: Tensor, x: Tensor) -> Tensor:
    """x above 0, and slope·x below. The slope -1 gives |x|."""
    return _joined(x, slope * x.clamp(max=0))


def elu_interval(alpha: float, x: Tensor) -> Tensor:
    """x above 0, and α·(exp(x) - 1) below."""
    return _joined(x, alpha * outward(x.clamp(max=0).expm1()).clamp(-1, 0))


def quotient_interval(divisor: Tensor, x: Tensor) -> Tensor:
    """x / divisor, which the node's rounded reciprocal cannot give exactly, as in 6 / 6."""
    quotient = x / divisor
    exact = (quotient.float() == quotient) & (divisor.float() == divisor) & (quotient * divisor == x)
    ordered = quotient.sort(dim=0)
    return ordered.values.where(exact.gather(0, ordered.indices), outward(ordered.values))


def log_add_exp_interval(a: Tensor, b: Tensor) -> Tensor:
    return outward(torch.logaddexp(a, b), 2.0**-48)


def log_probability_interval() -> Tensor:
    return torch.tensor([[-torch.inf], [0.0]], dtype=torch.float64)


def symmetric_interval(limit: float) -> Tensor:
    return outward(torch.tensor([[-limit], [limit]], dtype=torch.float64))


def _joined(x: Tensor, left: Tensor) -> Tensor:
    """The hull of x above 0, and of a function that is monotone below 0 and has the values `left` there."""
    left = left.nan_to_num(0, torch.inf, -torch.inf).sort(dim=0).values
    left = outward(left).where(left != 0, 0)
    lower = x[0].where(x[0] >= 0, left[0])
    return torch.stack([lower, x[1].where(x[0] >= 0, left[1].maximum(x[1]))])
