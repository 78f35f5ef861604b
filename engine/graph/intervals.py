"""Interval bound propagation (IBP): one range for each element, and nothing of how they move together.

Ends have the shape [2, size], and one that has overflowed is infinite.
"""

from collections.abc import Callable, Sequence
from math import prod

import torch
from torch import Tensor

from ..ops import Linear, Sum
from ..ops.op import defined
from .network import Node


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
            found = operation.interval(*(ends[source] for source in node.inputs), exact=exact)
            if (whole := composite_interval(node, ends.__getitem__, exact)) is not None:
                found = torch.stack([found[0].fmax(whole[0]), found[1].fmin(whole[1])])
        else:
            (source,) = node.inputs
            ends[source] = narrow(source, ends[source])
            found = defined(operation.interval(ends[source]))
        if node.largest < torch.inf:
            found = defined(found.where(found.abs() <= node.largest, found * torch.inf))
        ends.append(found)
    return ends


def composite_interval(node: Node, ends_of: Callable[[int], Tensor], exact: bool = False) -> Tensor | None:
    """The ends that a node's `composite` gives, if it has one, from those of the tensors by number."""
    if node.composite is None or not isinstance(node.operation, Linear):
        return None
    whole = node.composite.interval(*map(ends_of, node.composite.inputs)).expand(2, prod(node.shape))
    bias = node.operation.bias
    return whole if bias is None else Sum(bias=bias).interval(whole, exact=exact)
