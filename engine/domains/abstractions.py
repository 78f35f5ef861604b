"""The abstractions a_0 … a_n of one sub-problem.

They share one list of noise symbols: one for each input that can vary, then one for each unstable neuron,
layer by layer. No generator matrix is stored. Any row of any zonotope is one backward pass away, through
the transposes and the relaxations, so memory grows with the network and not with its square.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck, never_cancel
from ..graph.network import Network, Neuron, Node
from ..ops import Linear, Parallelogram
from ..ops.op import UNDERFLOW
from ..specs.input_groups import InputGroup, undetermined
from .forms import Array, Forms, widen
from .optimise import extents, pivots_for
from .subproblem import Phase

_CHUNK = 2**18
"""The most numbers in one tensor of a backward pass. More would not fit in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Relaxation:
    """What one activation became. Tensors have shape [neurons] unless they list positions."""

    lower: Tensor
    upper: Tensor
    """The input's range under the splits up to this layer. It may be loose where the phase is clear."""
    error: Tensor
    """How far rounding may have moved either end of the range."""
    parallelogram: Parallelogram
    spill: Tensor
    """How far that error can carry the activation outside its parallelogram."""
    unstable: Tensor
    """The positions of the neurons that add a noise symbol."""
    symbols: slice
    phases: tuple[Phase, ...]
    """The splits in this layer."""
    constraints: Forms
    """The splits in this layer and before it, each as a form that is at least 0."""
    inside: Array
    """Symbols that meet `constraints` with room to spare, if any do."""

    @property
    def outer(self) -> Tensor:
        """[2, neurons]: the range with its rounding error. No real execution leaves it."""
        return clamp_to(self.phases, torch.stack([self.lower - self.error, self.upper + self.error]))


def positions_and_signs(phases: tuple[Phase, ...]) -> tuple[Tensor, Tensor]:
    """Where the split neurons are, and for each the sign by which its value is at least 0."""
    positions = torch.tensor([phase.neuron.position for phase in phases], dtype=torch.long)
    return positions, torch.tensor([1.0 if phase.active else -1.0 for phase in phases], dtype=torch.float64)


def clamp_to(phases: tuple[Phase, ...], ends: Tensor) -> Tensor:
    """Move the split neurons' `ends` [ends, neurons] to their own side of 0, in place."""
    if phases:
        split, signs = positions_and_signs(phases)
        ends[:, split] = signs * (signs * ends[:, split]).clamp(min=0)
    return ends


@dataclass(eq=False)
class Abstractions:
    """Filled in layer by layer by `deepz.abstract`, and not changed afterwards."""

    network: Network
    lower: Tensor
    upper: Tensor
    free: Tensor
    """The positions of the inputs that can vary."""
    rounding: float
    """The relative error of the longest sum in any pass, with a factor of two to spare."""
    groups: tuple[InputGroup, ...] = ()
    """Those of the input box."""
    slack: list[Tensor] = field(default_factory=list)
    """For each tensor, the rounding error that a unit coefficient on each element can cause."""
    total_slack: float = 0.0
    relaxations: dict[int, Relaxation] = field(default_factory=dict)
    """By the layer that the activation reads."""
    constraints: Forms = field(default_factory=Forms.none)
    tightened: bool = False
    """Whether the ranges may be narrower than the zonotopes. They then cut them, as the splits do."""
    empty: bool = False
    """Whether the splits contradict each other. Then the later layers are missing, and have no points."""

    @property
    def centre(self) -> Tensor:
        return self.lower / 2 + self.upper / 2

    @property
    def radius(self) -> Tensor:
        return self.upper / 2 - self.lower / 2

    @property
    def undetermined(self) -> Tensor:
        """[inputs]: those that a group leaves open. With any, not every point of a_0 is a real input."""
        return torch.from_numpy(
            undetermined(self.groups, self.lower.numpy()[None], self.upper.numpy()[None])[0]
        )

    @property
    def splittable(self) -> int:
        """How many unstable neurons a split would make exact."""
        activations = self.network.activations
        return sum(
            len(each.unstable) for layer, each in self.relaxations.items() if activations[layer].splittable
        )

    def symbols(self, layer: int | None = None) -> int:
        """How many noise symbols a_layer has. By default, all of them."""
        earlier = (r.symbols.stop for read, r in self.relaxations.items() if layer is None or read < layer)
        return int(max(earlier, default=len(self.free)))

    @property
    def inside(self) -> Array:
        """A choice of all the symbols that keeps well inside the splits."""
        known = self.relaxations[max(self.relaxations)].inside if self.relaxations else np.zeros(0)
        inside: Array = widen(known[None], self.symbols())[0]
        return inside

    def add_slack(self, slack: Tensor) -> Tensor:
        """Record the slack of the next tensor, with room for underflow."""
        self.slack.append(slack + UNDERFLOW)
        self.total_slack += float(slack.sum())
        return self.slack[-1]

    def unstable(self, neuron: Neuron) -> bool:
        relaxation = self.relaxations.get(neuron.layer)
        return relaxation is not None and bool((relaxation.unstable == neuron.position).any())

    def forms(self, layer: int, rows: Tensor, offsets: Tensor | None = None) -> Forms:
        """The zonotope's rows for the quantities rows·x + offsets of a layer x, with `rows` [rows, size]."""
        centre = torch.zeros(len(rows), dtype=torch.float64) if offsets is None else offsets.clone()
        # A coefficient that underflows loses less than 1e-300 of the slack of the element that it stands on.
        error = self.rounding * centre.abs() + (UNDERFLOW + 1e-300 * self.total_slack)
        generators = torch.zeros(len(rows), self.symbols(layer), dtype=torch.float64)

        def through(tensor: int, node: Node, rows: Tensor) -> Sequence[Tensor]:
            error.addmv_(rows.abs(), self.slack[tensor])
            if isinstance(node.operation, Linear):
                if node.operation.bias is not None:
                    centre.addmv_(rows, node.operation.bias)
                return node.operation.transpose(rows)
            relaxation = self.relaxations[self.network.layer_of[tensor - 1]]
            slope, offset, noise = relaxation.parallelogram
            centre.addmv_(rows, offset)
            unstable = relaxation.unstable
            generators[:, relaxation.symbols] = rows.index_select(1, unstable) * noise[unstable]
            return (rows * slope,)

        rows = self.network.pull_back({self.network.tensors[layer]: rows}, through)
        error.addmv_(rows.abs(), self.slack[0])
        centre.addmv_(rows, self.centre)
        varying = rows if len(self.free) == len(self.lower) else rows.index_select(1, self.free)
        generators[:, : len(self.free)] = varying * self.radius[self.free]
        return Forms(centre.numpy(), generators.numpy(), error.numpy())

    def neurons(self, layer: int, positions: Tensor) -> Forms:
        rows = torch.zeros(len(positions), self.network.size(layer), dtype=torch.float64)
        rows[torch.arange(len(positions)), positions] = 1
        return self.forms(layer, rows)

    def ranges(
        self,
        layer: int,
        positions: Tensor,
        check_cancelled: CancelCheck = never_cancel,
        unstable: Callable[[Tensor, Tensor], Tensor] = torch.lt,
    ) -> tuple[Tensor, ...]:
        """The lower ends, upper ends and rounding errors of the neurons' ranges under the splits.

        The splits narrow only those ranges that are `unstable` without them.
        """
        pivots = pivots_for(2 * len(positions), self.constraints)
        parts = [np.zeros((3, 0))]
        for chunk in self.chunks(positions):
            check_cancelled()
            forms = self.neurons(layer, chunk)
            radius = forms.radius
            part = np.stack([forms.centre - radius, forms.centre + radius, 2 * forms.error])
            if len(self.constraints):
                wanted = np.flatnonzero(unstable(*torch.from_numpy(part[:2])).numpy())
                part[:, wanted] = extents(forms[wanted], self.constraints, pivots)
            parts.append(part)
        return tuple(torch.from_numpy(np.hstack(parts)))

    def chunks(self, positions: Tensor) -> Iterator[Tensor]:
        """As many rows at a time as one backward pass should take."""
        size = max(_CHUNK // max(self.network.widest, self.symbols(), 2 * len(self.constraints) ** 2), 8)
        for start in range(0, len(positions), size):
            yield positions[start : start + size]
