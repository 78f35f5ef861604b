"""Merges neurons that compute the same function of the input.

Relaxed separately, each gets its own noise symbol, so their difference is not bounded by 0.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...graph.network import Network, Node, same_operation
from ...ops import (
    Activation,
    Concatenate,
    Convolution,
    Dense,
    Linear,
    Product,
    Rounding,
    Scale,
    Select,
    Sparse,
    Sum,
)

_Network = TypeVar("_Network", bound=Network)
_MOST_COMPARED = 16
_Firsts = NDArray[np.intp] | None
"""For each element, the first that always equals it. None if all differ."""


def merge_twins(network: _Network) -> _Network:
    """An equivalent network in which the readers of an activation use only the first of identical neurons."""
    firsts: list[_Firsts] = [None]
    copies = _copies(network.nodes)
    nodes, own_numbers, read_numbers, merged = list[Node](), [0], [0], 0
    for tensor, node in enumerate(network.nodes, start=1):
        firsts.append(own := _firsts(node, [firsts[source] for source in node.inputs]))
        is_activation = isinstance(node.operation, Activation)
        copied = copies[tensor - 1] < tensor - 1  # An activation must go on reading the tensor before it.
        numbers = own_numbers if is_activation and copied else read_numbers
        nodes.append(node.renumbered(numbers.__getitem__) if merged else node)
        own_numbers.append(len(nodes))
        if is_activation and copies[tensor] < tensor:
            merged += prod(node.shape)
            read_numbers.append(read_numbers[copies[tensor]])
            continue
        following = network.nodes[tensor].operation if tensor < len(network.nodes) else None
        if own is not None and is_activation and isinstance(following, Linear | Rounding):
            select = Select(torch.from_numpy(own), len(own))
            nodes.append(Node("", select, (len(nodes),), node.shape, node.layout))
            merged += int((own != np.arange(len(own))).sum())
        read_numbers.append(len(nodes))
    if not merged:
        return network
    what = "neuron is identical to another" if merged == 1 else "neurons are identical to others"
    note = f"{merged:,} {what}. Identical neurons share one noise symbol, so they can cancel."
    return replace(network, nodes=tuple(nodes), notes=(*network.notes, note))


def _copies(nodes: Sequence[Node]) -> list[int]:
    """For each tensor, the first that is the same operation on the same tensors. Roundings all differ."""
    copies, readers = [0], defaultdict[tuple[int, ...], list[int]](list)
    for tensor, node in enumerate(nodes, start=1):
        operation, sources = node.operation, tuple(copies[source] for source in node.inputs)
        if isinstance(operation, Sum) and operation.count == 1 and operation.bias is None:
            copies.append(sources[0])
            continue
        candidates = [] if isinstance(operation, Rounding) else readers[sources][:_MOST_COMPARED]
        copies.append(
            next((k for k in candidates if same_operation(nodes[k - 1].operation, operation)), tensor)
        )
        readers[sources].append(tensor)
    return copies


def _firsts(node: Node, before: list[_Firsts]) -> _Firsts:
    operation, size = node.operation, prod(node.shape)
    if isinstance(operation, Activation):
        return None if isinstance(operation, Rounding | Product) else before[0]
    keys: list[NDArray[Any]]
    if isinstance(operation, Dense) or (isinstance(operation, Convolution) and operation.groups == 1):
        filters = _equal_rows(operation.weight.flatten(1))
        if filters is None:
            return None
        places = size // len(filters)
        keys = [(filters[:, None] * places + np.arange(places)).ravel()]
    elif isinstance(operation, Concatenate):
        if all(each is None for each in before):
            return None
        sized = zip(before, operation.sizes, strict=True)
        parts = [np.arange(n) if each is None else each for each, n in sized]
        keys = [np.concatenate(parts), np.repeat(node.inputs, operation.sizes)]
    elif len(known := [each for each in before if each is not None]) == len(before):
        if isinstance(operation, Convolution | Sparse):
            return None
        keys = [known[0][operation.index.numpy()]] if isinstance(operation, Select) else [*known]
        keys += [operation.weight.numpy()] if isinstance(operation, Scale) else []
    else:
        return None
    keys += [] if operation.bias is None else [operation.bias.numpy()]
    return _first_equal(np.column_stack(keys) + 0.0)


def _equal_rows(weight: Tensor) -> _Firsts:
    """Rows of zeros are left apart, since their neurons are constant."""
    rows = weight.contiguous().numpy() + 0.0  # Adding turns -0.0 into 0.0.
    sums = rows.view(np.int64).sum(axis=1)
    if len(set(sums.tolist())) == len(sums):
        return None
    _, place, counts = np.unique(sums, return_inverse=True, return_counts=True)
    candidates = np.flatnonzero(counts[place] > 1)
    candidates = candidates[rows[candidates].any(axis=1)]
    if not len(candidates) or (among := _first_equal(rows[candidates])) is None:
        return None
    firsts = np.arange(len(rows))
    firsts[candidates] = candidates[among]
    return firsts


def _first_equal(rows: NDArray[np.float64]) -> _Firsts:
    seen: dict[bytes, int] = {}
    firsts = np.array([seen.setdefault(row.tobytes(), k) for k, row in enumerate(rows)], np.intp)
    return firsts if len(seen) < len(rows) else None
