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
            if node.composite is not None:
                whole = node.composite.interval(*(ends[source] for source in node.composite.inputs))
                whole = whole.expand(2, prod(node.shape))
                if operation.bias is not None:
                    whole = Sum(bias=operation.bias).interval(whole, exact=exact)
                found = torch.stack([found[0].fmax(whole[0]), found[1].fmin(whole[1])])
            if node.largest < torch.inf:
                found = defined(found.where(found.abs() <= node.largest, found * torch.inf))
        else:
            (source,) = node.inputs
            ends[source] = narrow(source, ends[source])
            found = defined(operation.interval(ends[source]))
        ends.append(found)
    return ends
