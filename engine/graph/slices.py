"""The part of a network that a few inputs can reach, as a small network of its own."""

from dataclasses import replace
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import Activation, Concatenate, Dense, Linear, Product, Select, Sparse, Sum
from .network import Network, Node

_LARGEST_SHARE, _LARGEST_MATRIX = 0.5, 2**20
_DENSE_ABOVE = 0.05


class Slice(NamedTuple):
    """Its linear nodes lack their biases, and the terms from elements that were left out."""

    network: Network
    kept: dict[int, Tensor]
    """By tensor of the whole network, the positions that the slice has. The outputs are all there."""
    numbers: dict[int, int]
    """The slice's number for each of those tensors."""
    sums: list[int]
    """Those of them that lack some term."""


def sliced(network: Network, inputs: Tensor) -> Slice | None:
    """The slice for the input positions `inputs`. None unless it is much smaller than the network."""
    masks = _reached(network, inputs)
    kept = {tensor: torch.nonzero(mask)[:, 0] for tensor, mask in enumerate(masks) if mask.any()}
    sizes = [int(mask.sum()) for mask in masks]
    if sum(sizes[network.tensors[layer]] for layer in network.activations) > _LARGEST_SHARE * network.neurons:
        return None
    numbers, nodes, sums = {0: 0}, list[Node](), list[int]()

    def add(node: Node, operation: Linear | Activation, sources: list[int], size: int) -> int:
        nodes.append(Node(node.name, operation, tuple(sources), (size,), largest=node.largest))
        return len(nodes)

    for tensor in list(kept)[1:]:
        node = network.nodes[tensor - 1]
        operation, sources = node.operation, [numbers[source] for source in node.inputs if source in kept]
        if isinstance(operation, Linear):
            widths = tuple(sizes[source] for source in node.inputs if source in kept)
            if (
                not widths
                or sum(widths) * max(len(masks[k]) for k in (tensor, *node.inputs)) > _LARGEST_MATRIX
            ):
                return None
            others = operation.absolute.map(*((~masks[source])[None].double() for source in node.inputs))
            if operation.bias is not None or others[0, masks[tensor]].any():
                sums.append(tensor)
            if len(sources) > 1:
                sources = [add(node, Concatenate(widths), sources, sum(widths))]
            operation = _restricted(operation, [masks[source] for source in node.inputs], masks[tensor])
            idle = isinstance(operation, Sum) and tensor not in sums and node.largest == torch.inf
            if idle and tensor < len(network.nodes):
                numbers[tensor] = sources[0]
                continue
        elif isinstance(operation, Product):
            operation = replace(operation, batch=sizes[tensor] // (operation.rows * operation.columns))
        numbers[tensor] = add(node, operation, sources, sizes[tensor])
    return Slice(Network((sizes[0],), tuple(nodes)), kept, numbers, sums)


def _reached(network: Network, inputs: Tensor) -> list[Tensor]:
    """Which elements of each tensor are kept. An activation keeps whole what it reads for a kept result."""
    shapes = network.input_shape, *(node.shape for node in network.nodes)
    masks = [torch.zeros(prod(shape), dtype=torch.bool) for shape in shapes]
    masks[0][inputs], masks[-1][:], count = True, True, 0
    while count < (count := sum(int(mask.sum()) for mask in masks)):
        for mask, node in zip(masks[1:], network.nodes, strict=True):
            operation, read = node.operation, masks[node.inputs[0]]
            if isinstance(operation, Linear):
                mask |= (
                    operation.absolute.map(*(masks[source][None].double() for source in node.inputs))[0] > 0
                )
                continue
            cuts = [operation.left] if isinstance(operation, Product) else []
            pieces = operation.batch if isinstance(operation, Product) else len(mask)
            parts = [part.view(pieces, -1) for part in (mask, *read.tensor_split(cuts))]
            touched = torch.cat(parts, dim=1).any(dim=1, keepdim=True)
            for part in parts:
                part |= touched
    return masks


def _restricted(operation: Linear, read: list[Tensor], written: Tensor) -> Linear:
    """The map from the kept elements of its operands, end to end, to those of its result."""
    positions = torch.nonzero(torch.cat(read))[:, 0]
    units = torch.zeros(len(positions), sum(map(len, read)), dtype=torch.float64)
    units[torch.arange(len(positions)), positions] = 1
    matrix = operation.map(*torch.split(units, [len(mask) for mask in read], dim=1))[
        :, written
    ].T.contiguous()
    if matrix.equal(torch.eye(len(matrix), dtype=torch.float64)):
        return Sum()
    if ((matrix == 1).sum(dim=1) == 1).all() and matrix.count_nonzero() == len(matrix):
        return Select(matrix.argmax(dim=1), len(positions))
    if len(places := torch.nonzero(matrix).T) and places.shape[1] < _DENSE_ABOVE * matrix.numel():
        return Sparse(matrix[places[0], places[1]], places, (len(matrix), len(positions)))
    return Dense(matrix)
