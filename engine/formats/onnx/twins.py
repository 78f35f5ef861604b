"""Neurons of one layer that compute the very same function are read as one.

Relaxed one by one, each gets noise of its own, and then two that cancel never do.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...model.activations import Activation
from ...model.linear import Convolution, Dense, Linear, Scale, Select, Sum
from ...model.network import Node
from .graph import OnnxNetwork

_Firsts = NDArray[np.intp] | None
"""For each element, the first that always equals it. None if all differ."""


def merge_twins(network: OnnxNetwork) -> OnnxNetwork:
    """The same layers, in which the linear step after an activation reads only the first of equal neurons."""
    firsts: list[_Firsts] = [None]
    nodes, renumbered, merged = list[Node](), [0], 0
    for tensor, node in enumerate(network.nodes, start=1):
        firsts.append(own := _firsts(node, firsts[node.inputs[0]]))
        nodes.append(node.renumbered(renumbered.__getitem__))
        linear_next = tensor < len(network.nodes) and isinstance(network.nodes[tensor].operation, Linear)
        if own is not None and isinstance(node.operation, Activation) and linear_next:
            nodes.append(
                Node("", Select(torch.from_numpy(own), len(own)), (len(nodes),), node.shape, node.layout)
            )
            merged += int((own != np.arange(len(own))).sum())
        renumbered.append(len(nodes))
    if not merged:
        return network
    what = "neuron is identical to another" if merged == 1 else "neurons are identical to others"
    note = (
        f"{merged:,} {what} of the same layer. Identical neurons share one noise symbol, so they can cancel."
    )
    return replace(network, nodes=tuple(nodes), notes=(*network.notes, note))


def _firsts(node: Node, before: _Firsts) -> _Firsts:
    operation = node.operation
    if isinstance(operation, Activation):
        return before
    if isinstance(operation, Dense) or (isinstance(operation, Convolution) and operation.groups == 1):
        filters = _equal_rows(operation.weight.flatten(1))
        if filters is None:
            return None
        places = np.prod(node.shape, dtype=np.intp) // len(filters)
        keys = [(filters[:, None] * places + np.arange(places)).ravel()]
    elif before is not None and isinstance(operation, Scale | Sum) and len(node.inputs) == 1:
        keys = [before, operation.weight.numpy()] if isinstance(operation, Scale) else [before]
    else:
        return None
    keys += [] if operation.bias is None else [operation.bias.numpy()]
    return _first_equal(np.column_stack(keys))


def _equal_rows(weight: Tensor) -> _Firsts:
    """Rows of zeros are left apart, since their neurons are constant."""
    rows = weight.contiguous().numpy()
    _, place, counts = np.unique(rows.view(np.int64).sum(axis=1), return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(counts[place] > 1)
    suspects = suspects[rows[suspects].any(axis=1)]
    if not len(suspects) or (among := _first_equal(rows[suspects])) is None:
        return None
    firsts = np.arange(len(rows))
    firsts[suspects] = suspects[among]
    return firsts


def _first_equal(rows: NDArray[np.float64]) -> _Firsts:
    seen: dict[bytes, int] = {}
    firsts = np.array([seen.setdefault(row.tobytes(), k) for k, row in enumerate(rows)], np.intp)
    return firsts if len(seen) < len(rows) else None
