"""The abstractions a_0 … a_n of one sub-problem: ranges, relaxations, and the backward pass through them.

They share one list of noise symbols: one for each input that can vary, then one for each relaxed neuron,
layer by layer. No generator matrix is stored. Any row of any zonotope is one backward pass away, through
the transposes and the relaxations, so memory grows with the network and not with its square.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck, never_cancel
from ..cores import spread
from ..graph.network import Network, Neuron, Node
from ..ops import Linear, Parallelogram
from ..ops.op import UNDERFLOW
from ..specs.input_groups import InputGroup, undetermined
from .balls import BallInBox
from .forms import Array, Forms, widen
from .optimise import extents, minimise, pivots_for
from .subproblem import Side, clamp_to

_CHUNK = 2**18
"""The most numbers in one tensor of a backward pass. More would not fit in the processor's cache."""
TOLERATED = 1e-5
"""The largest error of a forward pass, as a share of a range's magnitude, that spares the backward pass."""
_FEW_ROWS = 16
"""Under splits, backward passes alone are faster for fewer neurons than one in so many noise symbols."""

Remember = Callable[[Hashable, Callable[[], Any]], Any]
"""As `Store.remember`."""


def afresh(key: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


@dataclass(frozen=True, eq=False)
class Relaxation:
    """One activation's input ranges and linear bounds. Tensors have the shape [neurons] unless said.

    A product writes other neurons than it reads. Its offsets, noise and spill are of those that it writes.
    """

    lower: Tensor
    upper: Tensor
    """The input's range under the splits up to this layer. It may be loose for a stable neuron."""
    error: Tensor
    """How far rounding may have moved either end of the range."""
    parallelogram: Parallelogram
    """Its upper edge is the upper bound, and its lower edge the lower bound unless `below` is given."""
    below: Parallelogram | None
    """Where the two bounds are not parallel, as in DeepPoly, the lower edge of this one is the lower."""
    spill: Tensor
    """How far `error` can carry the activation outside those bounds."""
    relaxed: Tensor
    """The positions of the neurons read that cause noise. In DeepZ and DeepPoly, the unstable ones."""
    noisy: Tensor
    """The positions of the neurons written that add a noise symbol. But for a product, they are `relaxed`."""
    symbols: slice
    splits: tuple[Side, ...]
    """The splits in this layer."""
    constraints: Forms
    """The splits in this layer and before it, each as a form that is at least 0."""
    inside: Array
    """[symbols so far]: a point that meets `constraints` with room to spare, if any does."""

    @cached_property
    def flat(self) -> bool:
        """Whether every slope is 0, so that a backward pass ends here."""
        return self.below is None and not self.parallelogram.slope.any()

    @property
    def outer(self) -> Tensor:
        """[2, neurons]: the range with its rounding error. No real execution leaves it."""
        return clamp_to(self.splits, torch.stack([self.lower - self.error, self.upper + self.error]))


@dataclass(eq=False)
class Abstractions:
    """What `Domain.propagate` returns. It fills this in layer by layer, and nothing changes it afterwards."""

    network: Network
    lower: Tensor
    upper: Tensor
    """[inputs]: the input box."""
    free: Tensor
    """The positions of the inputs that can vary."""
    rounding: float
    """The relative error of the longest sum in any pass, with a factor of two to spare."""
    groups: tuple[InputGroup, ...] = ()
    """Those of the input box."""
    tightened: bool = False
    """Whether the ranges may be narrower than the zonotopes. They then cut them, as the splits do."""
    ball: BallInBox | None = None
    """If there is one, ranges and bounds hold only for the inputs in it. No other input is unsafe."""
    slack: list[Tensor] = field(default_factory=list)
    """For each tensor, the rounding error that a unit coefficient on each element can cause."""
    total_slack: float = 0.0
    relaxations: dict[int, Relaxation] = field(default_factory=dict)
    """By the layer that the activation reads."""
    constraints: Forms = field(default_factory=Forms.none)
    outline: Callable[[int, CancelCheck], Tensor] | None = None
    """While it is being filled in, a faster way to a whole layer's `ranges` [3, neurons] without splits."""
    remember: Remember = afresh
    """While it is being filled in, it keeps the passes of the next layer for other branches."""
    empty: bool = False
    """Whether the splits contradict each other. Then the later layers are missing, and have no points."""

    @cached_property
    def centre(self) -> Tensor:
        return self.lower / 2 + self.upper / 2

    @cached_property
    def radius(self) -> Tensor:
        return self.upper / 2 - self.lower / 2

    @property
    def undetermined(self) -> Tensor:
        """[inputs]: those that a group leaves open. With any, not every point of a_0 is a real input."""
        return torch.from_numpy(
            undetermined(self.groups, self.lower.numpy()[None], self.upper.numpy()[None])[0]
        )

    @property
    def parallel(self) -> bool:
        """Whether every neuron's two bounds are parallel, so that every abstraction is a zonotope."""
        return all(each.below is None for each in self.relaxations.values())

    @property
    def divisible(self) -> Tensor:
        """The positions of the inputs whose range can still be bisected."""
        return torch.nonzero((self.lower < self.centre) & (self.centre < self.upper))[:, 0]

    @cached_property
    def unstable_relus(self) -> int:
        """How many hidden neurons a split at 0 would make exact."""
        return sum(len(self.unstable(layer)) for layer in self.relaxations if layer in self.network.relus)

    @property
    def inside(self) -> Array:
        """[symbols]: a point that keeps well inside the splits."""
        known = self.relaxations[max(self.relaxations)].inside if self.relaxations else np.zeros(0)
        inside: Array = widen(known[None], self.symbols())[0]
        return inside

    def symbols(self, layer: int | None = None) -> int:
        """How many noise symbols a_layer has. By default, all of them."""
        for read in reversed(self.relaxations):
            if layer is None or read < layer:
                return int(self.relaxations[read].symbols.stop)
        return len(self.free)

    def unstable(self, layer: int) -> Tensor:
        """The positions of the layer's relaxed neurons over whose range the activation is not linear."""
        each = self.relaxations[layer]
        return each.relaxed[self.network.activations[layer].unstable(each.lower, each.upper)[each.relaxed]]

    def is_relaxed(self, neuron: Neuron) -> bool:
        """Whether the neuron adds a noise symbol."""
        relaxation = self.relaxations.get(neuron.layer)
        return relaxation is not None and bool((relaxation.relaxed == neuron.position).any())

    def ends(self, layer: int) -> tuple[Tensor, Tensor]:
        """The lower and upper ends [neurons] of the input, or of a layer that an activation reads."""
        each = self.relaxations[layer] if layer else self
        return each.lower, each.upper

    def splittable(self, layer: int) -> Tensor:
        """The positions of the layer's relaxed neurons that a split can narrow."""
        if layer not in self.relaxations or not self.network.activations[layer].splittable:
            return self.free[:0]
        each = self.relaxations[layer]
        middle = each.lower / 2 + each.upper / 2
        return each.relaxed[((each.lower < middle) & (middle < each.upper))[each.relaxed]]

    def by_neuron(self, layer: int, amounts: Tensor) -> Tensor:
        """[neurons of the layer]: the parts of `amounts` [symbols] that go back to each one's range."""
        each = self.relaxations[layer]
        written = torch.zeros_like(each.spill).index_copy_(0, each.noisy, amounts[each.symbols])
        return self.network.activations[layer].attribute(each.lower, each.upper, written)

    def add_slack(self, slack: Tensor) -> Tensor:
        """Record the slack [size] of the next tensor, with room for underflow, and return it."""
        self.slack.append(slack + UNDERFLOW)
        self.total_slack += float(slack.sum())
        return self.slack[-1]

    def forms(
        self, layer: int, rows: Tensor, offsets: Tensor | None = None, gaps: Tensor | None = None
    ) -> Forms:
        """One backward pass: the quantities rows·x + offsets of a layer x, as forms in the noise symbols.

        Args:
            rows: [rows, size of the layer].
            offsets: [rows].
            gaps: zeros [rows, symbols]. If given, a positive coefficient takes the lower bound `below`, as in
                CROWN, and the forms are only lower bounds. It receives how much each such bound may lose.
        """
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
            relaxation, rising = self.relaxations[self.network.layer_of[tensor - 1]], None
            noisy, (slope, offset, noise) = relaxation.noisy, relaxation.parallelogram
            if gaps is not None and (below := relaxation.below) is not None:
                rising, rows = rows.clamp(min=0), rows.clamp(max=0)
                centre.addmv_(rising, below.offset - below.noise)
                gaps[:, relaxation.symbols] = (rising * below.noise).index_select(1, noisy)
                rising *= below.slope
            centre.addmv_(rows, offset)
            generators[:, relaxation.symbols] = rows.index_select(1, noisy) * noise[noisy]
            if relaxation.flat:
                return ()
            return (node.operation.pull(slope, rows) if rising is None else rising.addcmul_(rows, slope),)

        rows = self.network.pull_back({self.network.tensors[layer]: rows}, through)
        error.addmv_(rows.abs(), self.slack[0])
        centre.addmv_(rows, self.centre)
        rows = rows * self.radius
        generators[:, : len(self.free)] = rows if len(self.free) == len(self.lower) else rows[:, self.free]
        return Forms(centre.numpy(), generators.numpy(), error.numpy())

    def lower_forms(self, layer: int, rows: Tensor, offsets: Tensor | None = None) -> tuple[Forms, Array]:
        """The domain's lower bounds of rows·x + offsets, and their `gaps` [rows, symbols]. See `forms`."""
        gaps = torch.zeros(len(rows), self.symbols(layer), dtype=torch.float64)
        return self.forms(layer, rows, offsets, gaps), gaps.numpy()

    def neurons(self, layer: int, positions: Tensor) -> Forms:
        """The `forms` of some neurons of a layer."""
        return self.forms(layer, self.unit_rows(layer, positions))

    def unit_rows(self, layer: int, positions: Tensor) -> Tensor:
        """[positions, size of the layer]: the rows that pick those neurons out."""
        rows = torch.zeros(len(positions), self.network.size(layer), dtype=torch.float64)
        rows[torch.arange(len(positions)), positions] = 1
        return rows

    def ranges(
        self,
        layer: int,
        positions: Tensor,
        check_cancelled: CancelCheck = never_cancel,
        unstable: Callable[[Tensor, Tensor], Tensor] = torch.lt,
    ) -> tuple[Tensor, ...]:
        """The lower ends, upper ends and rounding errors [positions] of some neurons, under the splits.

        In a zonotope, the splits narrow only those ranges that are `unstable` without them.
        """
        pivots = pivots_for(2 * len(positions), self.constraints)
        few = len(self.constraints) and _FEW_ROWS * len(positions) < self.symbols()
        if few or not (self.outline and self.parallel and len(positions)):
            return tuple(self._backward(layer, positions, pivots, check_cancelled, unstable))
        outline = self.remember("outline", partial(self.outline, layer, check_cancelled))
        lower, upper, error = found = outline[:, positions]
        again = ~(error <= TOLERATED * (upper.abs() + lower.abs()) + 1e-200)
        again |= unstable(lower, upper) & (len(self.constraints) > 0)
        found[:, again] = self._backward(layer, positions[again], pivots, check_cancelled, unstable)
        return tuple(found)

    def _backward(
        self,
        layer: int,
        positions: Tensor,
        pivots: int,
        check_cancelled: CancelCheck,
        unstable: Callable[[Tensor, Tensor], Tensor],
    ) -> Tensor:
        def work(chunk: Tensor, _: CancelCheck) -> Array:
            if self.parallel:
                forms = self.remember(chunk.numpy().tobytes(), partial(self.neurons, layer, chunk))
                radius = forms.radius
                part = np.stack([forms.centre - radius, forms.centre + radius, 2 * forms.error])
                if len(self.constraints):
                    wanted = np.flatnonzero(unstable(*torch.from_numpy(part[:2])).numpy())
                    own = forms if len(wanted) == len(forms) else forms[wanted]
                    part[:, wanted] = extents(own, self.constraints, pivots)
            else:
                rows = self.unit_rows(layer, chunk)
                least = minimise(
                    self.lower_forms(layer, torch.cat([rows, -rows]))[0], self.constraints, pivots
                )
                low, high = least.value.reshape(2, -1)
                part = np.stack([low, -high, 2 * least.certificate.error.reshape(2, -1).max(axis=0)])
            if self.ball and len(chunk):
                both = Forms.stack([forms, -forms]) if self.parallel else least.certificate
                shrunk = self.ball.shrunk(both)
                low, high = (shrunk.centre - shrunk.radius).reshape(2, -1)
                error = np.maximum(part[2], 2 * shrunk.error.reshape(2, -1).max(axis=0))
                part = np.stack([np.fmax(part[0], low), np.fmin(part[1], -high), error])
            return part

        parts = spread(work, list(self.chunks(positions)), check_cancelled)
        return torch.from_numpy(np.hstack([np.zeros((3, 0)), *parts]))

    def chunks(self, positions: Tensor) -> Iterator[Tensor]:
        """`positions` in pieces, each of as many rows as one backward pass should take."""
        size = max(_CHUNK // max(self.network.widest, self.symbols(), 2 * len(self.constraints) ** 2), 8)
        for start in range(0, len(positions), size):
            yield positions[start : start + size]
