"""The ranges of a zonotope by a forward pass of its generators, for layers too wide to take row by row.

A backward pass for each neuron crosses the whole network before it. Forward, each generator crosses each
layer once, and only where it is not 0. The price is memory, and a rounding error that grows from layer to
layer as an interval does. Where that is too high, the backward pass takes over.
"""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from ..cancellation import CancelCheck
from ..cores import in_turn, spread
from ..graph.network import Layout, Network, Node, Shape
from ..ops import Activation, Linear, Product
from ..ops.op import ULP, UNDERFLOW
from .abstractions import Abstractions, Relaxation
from .crops import Crop, mapped

_MOST_NUMBERS = 2**26
"""A group that would take the generators past this is not kept, and crosses its layers again for each one."""
_WIDE = 1024
_TOGETHER = 96


def is_wide(network: Network) -> bool:
    """Whether its ranges are worth a forward pass."""
    return any(network.size(layer) > _WIDE for layer in network.activations)


class _Group(NamedTuple):
    """The generators of some neighbouring symbols, in each tensor that is live once `tensor` is written."""

    symbols: np.ndarray
    tensor: int
    crops: dict[int, Crop]

    @property
    def numbers(self) -> int:
        return sum(crop.values.numel() for crop in self.crops.values())


class Generators:
    """Each real execution has each live tensor within an error of centre + generators·symbols."""

    def __init__(self, state: Abstractions, for_rows: bool = False) -> None:
        """`state` may be replaced by one that has further layers. Only `for_rows` is the last layer kept."""
        network, self.state, self._tensor = state.network, state, 0
        self._last = (
            len(network.nodes) + 1 if for_rows else network.tensors[max(network.activations, default=0)]
        )
        self._last_use = {k: tensor for tensor, node in enumerate(network.nodes, 1) for k in node.inputs}
        self._centres, size = {0: state.centre}, state.centre.abs() + state.radius
        self._allowances = {0: torch.stack([size, 8 * ULP * size + UNDERFLOW])}
        """For each live tensor, a bound of |centre| + Σ|generators|, and the error."""
        self._sizes = [network.size(0), *(prod(node.shape) for node in network.nodes)]
        self._groups: list[_Group] = []
        self._add(0, network.input_shape, network.input_layout, state.free, state.radius, 0)

    def has_passed(self, layer: int) -> bool:
        return self._tensor > self.state.network.tensors[layer]

    def ranges(self, layer: int, check_cancelled: CancelCheck) -> Tensor:
        """[3, neurons]: lower ends, upper ends and errors. The state must have reached the layer."""
        network = self.state.network
        for earlier in network.activations:
            if self._tensor < network.tensors[earlier] <= network.tensors[layer]:
                self._advance(network.tensors[earlier], check_cancelled)
        centre, (size, error) = self._centres[self._tensor], self._allowances[self._tensor]
        radius = size - centre.abs()
        return torch.stack([centre - radius, centre + radius, error + self.state.rounding * size])

    def rows(
        self, layer: int, positions: Tensor, symbols: int, check_cancelled: CancelCheck
    ) -> tuple[Tensor, csr_array, Tensor]:
        """The centres, generators [positions, symbols] and errors of some neurons of the latest layer."""
        error = self.ranges(layer, check_cancelled)[2]
        numbers = torch.full_like(error, -1, dtype=torch.long).index_copy_(
            0, positions, torch.arange(len(positions))
        )

        def work(group: _Group, _: CancelCheck) -> tuple[np.ndarray, ...]:
            if not (crop := self._moved(group, self._tensor).crops.get(self._tensor)):
                return nothing
            own = crop.part(numbers)
            values = crop.values[own >= 0].numpy()
            rows, columns = values.nonzero()
            places = own[own >= 0].numpy().astype(np.int32)[rows], group.symbols.astype(np.int32)[columns]
            return values[rows, columns], *places

        nothing = np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int32)
        entries = [nothing, *spread(work, self._groups, check_cancelled)]
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        matrix = csr_array((values, (rows, columns)), (len(positions), symbols))
        return self._centres[self._tensor][positions], matrix, error[positions]

    def _advance(self, target: int, check_cancelled: CancelCheck) -> None:
        """On to the tensor `target`. Only the first node on the way may be an activation."""
        network = self.state.network
        for tensor in range(self._tensor + 1, target + 1):
            self._follow(tensor, network.nodes[tensor - 1])
        radius = torch.zeros_like(self._centres[target])
        room = (target < self._last) * _MOST_NUMBERS - sum(group.numbers for group in self._groups)

        def work(group: _Group, _: CancelCheck) -> tuple[_Group, Tensor]:
            crop = (moved := self._moved(group, target)).crops.get(target)
            return moved, torch.linalg.vector_norm(crop.values, 1, dim=-1) if crop else radius[:0]

        for number, (moved, lengths) in enumerate(in_turn(work, self._groups, check_cancelled)):
            group = self._groups[number]
            if crop := moved.crops.get(target):
                crop.part(radius).add_(lengths)
            if moved.numbers - group.numbers <= max(room, 0):
                self._groups[number], room = moved, room - moved.numbers + group.numbers
        self._allowances[target][0], self._tensor = self._centres[target].abs() + radius, target

    def _moved(self, group: _Group, target: int) -> _Group:
        crops, nodes = dict(group.crops), self.state.network.nodes
        for tensor, node in enumerate(nodes[group.tensor : target] if crops else (), group.tensor + 1):
            operands = [crops.get(source) for source in node.inputs]
            if any(operands) and (crop := self._mapped(tensor, node, operands)):
                crops[tensor] = crop
            for source in node.inputs:
                if self._last_use[source] == tensor:
                    crops.pop(source, None)
        return _Group(group.symbols, target, crops)

    def _follow(self, tensor: int, node: Node) -> None:
        """The centre and the allowances of a node's result. An activation adds its noise symbols."""
        state, operation = self.state, node.operation
        centres = [self._centres[source] for source in node.inputs]
        allowances = [self._allowances[source] for source in node.inputs]
        if isinstance(operation, Linear):
            centre = operation(*(each[None] for each in centres))[0]
            size, error = operation.absolute.map(*allowances)
            size = size if operation.bias is None else size + operation.bias.abs()
            terms = operation.terms + len(centres)
        else:
            relaxation = self._relaxation(tensor)
            (slope, offset, noise), terms = relaxation.parallelogram, 0
            centre = operation.push(slope, centres[0]) + offset
            size, error = operation.push(slope.abs(), allowances[0])
            size, error = size + offset.abs() + noise, error + relaxation.spill
            if isinstance(operation, Product):
                size, terms = size + operation(allowances[0][0] + slope.abs()), 2 * operation.inner
            if operation.error:
                error = error + operation.error_over(relaxation.lower, relaxation.upper)
            self._add(tensor, node.shape, node.layout, relaxation.noisy, noise, relaxation.symbols.start)
        error = (error + (terms + 16) * ULP * size + UNDERFLOW).where(
            state.slack[tensor].isfinite(), torch.inf
        )
        self._centres[tensor], self._allowances[tensor] = centre, torch.stack([size, error])
        for source in {source for source in node.inputs if self._last_use[source] == tensor}:
            del self._centres[source], self._allowances[source]

    def _mapped(self, tensor: int, node: Node, operands: list[Crop | None]) -> Crop | None:
        if not isinstance(operation := node.operation, Activation):
            return mapped(operation, operands, [self._sizes[source] for source in node.inputs], node.shape)
        (crop,), slope = filter(None, operands), self._relaxation(tensor).parallelogram.slope
        if not operation.elementwise:
            return Crop.whole(node.shape, operation.push(slope, crop.flat.T).T.contiguous())
        return crop.scaled(slope, node.shape) if crop.part(slope).any() else None

    def _relaxation(self, tensor: int) -> Relaxation:
        return self.state.relaxations[self.state.network.layer_of[tensor - 1]]

    def _add(
        self, tensor: int, shape: Shape, layout: Layout, positions: Tensor, lengths: Tensor, first: int
    ) -> None:
        shape = shape or (1,)
        spatial = {Layout.CHANNELS_FIRST: slice(2, None), Layout.CHANNELS_LAST: slice(1, -1)}.get(
            layout, slice(0)
        )
        places = np.array(np.unravel_index(positions.numpy(), shape)[spatial]).reshape(
            -1, len(positions) or 1
        )
        for members in _neighbours(places, np.arange(len(positions))):
            own = positions[members]
            self._groups.append(
                _Group(first + members, tensor, {tensor: Crop.scattered(shape, own, lengths[own].diag())})
            )


def _neighbours(places: np.ndarray, members: np.ndarray) -> Iterator[np.ndarray]:
    """The `members` in groups of up to `_TOGETHER`, halved along the axis of `places` that they span most."""
    if len(members) > _TOGETHER:
        if len(places):
            members = members[
                places[np.ptp(places[:, members], axis=1).argmax(), members].argsort(kind="stable")
            ]
        middle = -(-len(members) // (2 * _TOGETHER)) * _TOGETHER
        yield from _neighbours(places, members[:middle])
        yield from _neighbours(places, members[middle:])
    elif len(members):
        yield members
