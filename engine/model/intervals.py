"""Interval bound propagation (IBP): one range for each element, and nothing of how they move together.

An affine operation takes the ends l and u to W⁺·l + W⁻·u + b and W⁺·u + W⁻·l + b, moved outward by the
rounding error of those sums. Ends have the shape [2, size], and one that has overflowed is infinite.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import prod

import torch
from torch import Tensor

from .linear import Concatenate, Dense, Linear, Select, Sum, Weighted
from .network import Node
from .property import Condition

ULP = 2.0**-52
"""A sum of n terms, in any order, is off by at most half of n times this, of the sum of their magnitudes."""
UNDERFLOW = 1e-250
"""More than any sum can lose to underflow, and far enough above it that arithmetic on it stays fast."""
TIE = sys.float_info.min
"""The bound that stands for a margin which is at least 0, where only one below 0 would be unsafe."""

_FINEST = 1e100


def propagate(
    nodes: Sequence[Node],
    box: Tensor,
    exact: bool = False,
    narrow: Callable[[int, Tensor], Tensor] = lambda tensor, ends: ends,
) -> list[Tensor]:
    """Sound ends of every tensor, the input's `box` first.

    With `exact`, which takes longer, a sum that provably needed no rounding is not moved outward.
    `narrow(tensor, ends)` may cut the ends that an activation reads.
    """
    ends = [box]
    for node in nodes:
        operation = node.operation
        if isinstance(operation, Linear):
            found = affine(operation, [ends[source] for source in node.inputs], exact)
            if node.composite is not None:
                whole = node.composite.interval(*(ends[source] for source in node.composite.inputs))
                whole = whole.expand(2, prod(node.shape))
                if operation.bias is not None:
                    whole = affine(Sum(bias=operation.bias), [whole], exact)
                found = torch.stack([found[0].fmax(whole[0]), found[1].fmin(whole[1])])
            if node.largest < torch.inf:
                found = _defined(found.where(found.abs() <= node.largest, found * torch.inf))
        else:
            (source,) = node.inputs
            ends[source] = narrow(source, ends[source])
            found = _defined(operation.image(ends[source]))
        ends.append(found)
    return ends


def margin_bound(condition: Condition, outputs: Tensor) -> float:
    """A sound lower bound of the margin over the ends `outputs`: that of the best row, or `TIE`."""
    least = float(affine(Dense(condition.rows, bias=condition.offsets), [outputs])[0].max())
    if least <= 0:
        for row, offset in zip(
            condition.rows[condition.ties], condition.offsets[condition.ties], strict=True
        ):
            weights, ends = row[row != 0], outputs[0].where(row > 0, outputs[1])[row != 0]
            terms = zip([*weights.tolist(), 1], [*ends.tolist(), offset.item()], strict=True)
            if ends.isfinite().all() and sum(Fraction(weight) * Fraction(end) for weight, end in terms) >= 0:
                return TIE
    return least


def affine(operation: Linear, inputs: Sequence[Tensor], exact: bool = False) -> Tensor:
    """The ends of a linear operation's result."""
    if isinstance(operation, Select | Concatenate):
        moved = operation.map(*inputs)
        return moved if operation.bias is None else affine(Sum(bias=operation.bias), [moved], exact)
    # An infinite end is summed apart from the others, since 0·∞ is not a number.
    finite = [ends.nan_to_num(0, 0, 0) for ends in inputs]
    layers = [
        torch.cat([ends, ends.abs(), given.isinf().double()])
        for ends, given in zip(finite, inputs, strict=True)
    ]
    positive, negative = _by_sign(operation, layers, lambda weight: weight)
    bias = 0 * positive[0] if operation.bias is None else operation.bias
    ends = positive[:2] - negative[:2].flip(0) + bias
    size = positive[2:4] + negative[2:4].flip(0) + bias.abs()
    slack = (sum(len(each[0]) for each in inputs) + 16) * ULP * size + UNDERFLOW
    if exact:
        above, below = _by_sign(operation, [_fineness(ends) for ends in finite], _weight_fineness)
        fineness = above + below.flip(0) + _weight_fineness(bias)
        slack = slack.where((fineness > _FINEST**0.5) | ~(size * fineness < 2.0**52), 0)
    slack = slack.where(positive[4:] + negative[4:].flip(0) == 0, torch.inf)
    return _defined(torch.stack([ends[0] - slack[0], ends[1] + slack[1]]))


def _by_sign(
    operation: Linear, inputs: Sequence[Tensor], measure: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """The map with the positive weights alone, and with the negative ones, each as `measure(magnitude)`."""
    if not isinstance(operation, Weighted):
        mapped = operation.map(*inputs)
        return mapped, torch.zeros_like(mapped)
    positive, negative = (
        replace(operation, weight=measure((sign * operation.weight).relu_())).map(*inputs) for sign in (1, -1)
    )
    return positive, negative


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


def _defined(ends: Tensor) -> Tensor:
    """An end that is not a number, or is infinite on the wrong side, says nothing."""
    lower, upper = ends
    return torch.stack(
        [lower.where(lower < torch.inf, -torch.inf), upper.where(upper > -torch.inf, torch.inf)]
    )
