"""`Domain`: the one bound propagation, in which a domain chooses the slopes of each neuron's linear bounds.

Each activation is relaxed over the range of its input, cut by the splits so far. An interval pass runs
alongside. It holds every point of the abstraction, so a neuron that it shows to be stable needs no backward
pass, and it supplies the magnitudes by which rounding errors scale.

A parallelogram overshoots its function: that of a square dips below 0, where a root after it has no value. So
in a network that `needs_intervals` the pass follows the functions themselves, and its intervals cut every
range. They then hold only the real executions, as tightened ranges do.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck, never_cancel
from ..graph.intervals import composite_interval
from ..graph.network import Network
from ..ops import Activation, Jump, Linear, Parallelogram, Rectifier
from ..ops.op import ULP
from ..own_code import class_name
from ..specs.problem import Problem
from ..store import Store
from .abstractions import Abstractions, Relaxation, Remember, afresh
from .balls import BallInBox
from .forms import Array, Forms
from .generators import Generators, is_wide
from .optimise import innermost
from .subproblem import Side, SubProblem, clamp_to, stack_sides

Slopes = tuple[Tensor | None, Tensor | None]

_NEGLIGIBLE = 1e-200
_FLOOR_ROOM = 256
"""A range that starts within so many slacks below the domain of a root is taken to start with it."""


class Ranges(NamedTuple):
    """Every real execution has each neuron [neurons] within `error` of its range."""

    lower: Tensor
    upper: Tensor
    error: Tensor


class Domain(ABC):
    """An abstract domain of linear bounds. A subclass defines `slopes`, and is sound whatever they are."""

    set_name: ClassVar[str] = "polytope"
    """What the page calls one abstraction."""
    tightened: ClassVar[bool] = False
    """Whether `ranges` may be narrower than the abstractions that they are of."""

    @property
    def name(self) -> str:
        """What a trace records: a shipped domain's name in lower case, or `module:Name`."""
        return (
            type(self).__name__.lower()
            if type(self).__module__.startswith(f"{__package__}.")
            else class_name(self)
        )

    @abstractmethod
    def slopes(self, activation: Activation, lower: Tensor, upper: Tensor) -> Slopes:
        """The slopes [neurons] of the lower and the upper linear bound over each range. None is the chord's.

        Each line is then moved until it touches the activation's graph.
        """

    def plane(self, product: Activation, lower: Tensor, upper: Tensor) -> Tensor:
        """The point [factors] at which a `Product`'s two parallel planes are tangent."""
        return product.chord(lower, upper)

    def relax(self, layer: int, activation: Activation, lower: Tensor, upper: Tensor) -> list[Parallelogram]:
        """The parallelogram of the upper bound, and then that of the lower bound unless they are parallel."""
        if not activation.elementwise:
            return [activation.relax(lower, upper, self.plane(activation, lower, upper))]
        low, high = self.slopes(activation, lower, upper) if activation.splittable else (None, None)
        above = activation.relax(lower, upper, high)
        if low is high:
            return [above]
        pairs = zip(activation.relax(lower, upper, low), above, strict=True)
        below = Parallelogram(*(own.where(above.noise > 0, exact) for own, exact in pairs))
        return [above] if below.slope.equal(above.slope) else [above, below]

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        """The ranges of a layer, given the abstractions up to it and its intervals [neurons].

        A neuron that the intervals leave unstable gets a backward pass, under the splits.
        """
        activation = state.network.activations[layer]
        # A neuron that reads only dead ones has no range but the room for underflow.
        size = torch.maximum(-lower, upper)
        dead = size < _NEGLIGIBLE
        lower, upper, error = lower.masked_fill(dead, 0), upper.masked_fill(dead, 0), size.where(dead, 0)
        unclear = torch.nonzero(activation.unstable(lower, upper))[:, 0]
        found = Ranges(*state.ranges(layer, unclear, check_cancelled, activation.unstable))
        if state.network.needs_intervals:
            room = _FLOOR_ROOM * state.slack[-1][unclear]
            found = _cut(found, lower[unclear], upper[unclear], activation.floor, room)
        lower[unclear], upper[unclear], error[unclear] = snapped(*found)
        return Ranges(lower, torch.maximum(lower, upper), error)

    @np.errstate(all="ignore")
    def propagate(
        self,
        problem: Problem,
        sub: SubProblem,
        like: Abstractions | None = None,
        check_cancelled: CancelCheck = never_cancel,
        to_the_end: bool = False,
        shared: Store | None = None,
    ) -> Abstractions:
        """Sound abstractions of every execution in `sub`, float64 rounding included.

        Args:
            like: abstractions over the same box. Their layers are reused up to the first other split.
            to_the_end: fill in every layer, even if the splits cannot be met.
            shared: keeps the passes of the first layer that is not `like`'s, as no later split bears on it.
        """
        network, region = problem.network, problem.property.regions[sub.region]
        lower, upper = sub.box(problem.property)
        free = torch.nonzero(lower < upper)[:, 0]
        ball = BallInBox.of(problem.property, sub.region, lower.numpy(), upper.numpy())
        tightened = self.tightened or network.needs_intervals or ball is not None
        state = Abstractions(
            network,
            lower,
            upper,
            free,
            _rounding(network),
            region.groups,
            tightened,
            ball,
        )
        if (lower > upper).any():
            return replace(state, empty=True)
        # This slack, of many float64s at either end, also covers the ends of the file's box rounded outwards.
        slack = state.add_slack(state.rounding * torch.maximum(lower.abs(), upper.abs()))
        middles, radii = [state.centre], [state.radius + slack]
        if is_wide(network) and not ball:
            generators = cache(lambda: Generators(state))
            state.outline = lambda layer, check_cancelled: generators().ranges(layer, check_cancelled)

        def ends_of(tensor: int) -> Tensor:
            return torch.stack([middles[tensor] - radii[tensor], middles[tensor] + radii[tensor]])

        for tensor, node in enumerate(network.nodes, start=1):
            check_cancelled()
            if isinstance(operation := node.operation, Linear):
                middle = operation(*(middles[source][None] for source in node.inputs))[0]
                sizes = (torch.stack([radii[source], middles[source].abs()]) for source in node.inputs)
                radius, size = operation.absolute.map(*sizes)
                slack = state.rounding * (
                    radius + size + (0 if operation.bias is None else operation.bias.abs())
                )
                if network.needs_intervals and (whole := composite_interval(node, ends_of)) is not None:
                    middle, radius = _within(middle, radius, whole)
            else:
                splits = sub.splits_in(layer := network.layer_of[tensor - 1])
                relaxation = like.relaxations.get(layer) if like else None
                if relaxation is None or relaxation.splits != splits:
                    state.remember = _sharing(shared if like else None, sub, layer)
                    like, inside = None, _constrain(state, layer, splits)
                    if inside is None and not to_the_end:
                        return replace(state, empty=True, outline=None, remember=afresh)
                    ends = ends_of(-1)
                    ranges = self.ranges(state, layer, ends[0], ends[1], check_cancelled)
                    relaxation = self._relaxation(state, layer, splits, inside, ranges)
                state.relaxations[layer], state.constraints = relaxation, relaxation.constraints
                middles[-1] = relaxation.lower / 2 + relaxation.upper / 2
                radii[-1] = relaxation.upper / 2 - relaxation.lower / 2 + relaxation.error + state.slack[-1]
                middle, radius, size = _between_bounds(operation, relaxation, middles[-1], radii[-1])
                if not operation.elementwise:  # The offset is a sum, whose terms may have cancelled.
                    size = size + operation(
                        middles[-1].abs() + radii[-1] + relaxation.parallelogram.slope.abs()
                    )
                elif self.tightened and isinstance(operation, Rectifier):  # A kernel may use any slope.
                    size = size + 2 * (middles[-1].abs() + radii[-1])
                slack = state.rounding * size + relaxation.spill
                if operation.error:
                    slack = slack + operation.error_over(relaxation.lower, relaxation.upper)
                if network.needs_intervals:
                    middle, radius = _within(middle, radius, operation.interval(relaxation.outer))
            if node.largest < torch.inf:
                slack = slack.masked_fill(middle.abs() + radius > node.largest, torch.inf)
            middles.append(middle)
            radii.append(radius + state.add_slack(slack))
        state.outline, state.remember = None, afresh
        return state

    def _relaxation(
        self, state: Abstractions, layer: int, splits: tuple[Side, ...], inside: Array | None, ranges: Ranges
    ) -> Relaxation:
        """The computed range decides which neurons are unstable. Those are relaxed over the range with its
        error, which so becomes noise. Passed on by itself, the error would multiply from layer to layer."""
        activation, (lower, upper, error) = state.network.activations[layer], ranges
        if not activation.lipschitz:
            least = (lower - error).where(
                lower < activation.floor, (lower - error).clamp(min=activation.floor)
            )
            lower, upper, error = least, upper + error, torch.zeros_like(error)
        lower, upper, least, greatest = clamp_to(
            _opened(activation, splits), torch.stack([lower, upper, lower - error, upper + error])
        )
        unstable = activation.unstable(lower, upper)
        above, *below = self.relax(
            layer, activation, least.where(unstable, lower), greatest.where(unstable, upper)
        )
        flattest, steepest = activation.slope_range(least, greatest)
        tilts = [torch.maximum(each.slope - flattest, steepest - each.slope) for each in (above, *below)]
        tilt = sum(tilts[1:], tilts[0])
        beyond = torch.maximum(lower - least, greatest - upper).masked_fill_(unstable, 0)
        relaxed = noisy = torch.nonzero(above.noise > 0)[:, 0]
        if activation.elementwise:
            spill = (tilt * beyond).masked_fill_(beyond == 0, 0)
        else:
            spill = activation.push(tilt, beyond)
            relaxed = torch.nonzero(unstable & (activation.pull(tilt, above.noise.sign()) > 0))[:, 0]
        symbols = slice(state.symbols(), state.symbols() + len(noisy))
        bounds, inside = (above, next(iter(below), None)), np.zeros(0) if inside is None else inside
        return Relaxation(
            lower, upper, error, *bounds, spill, relaxed, noisy, symbols, splits, state.constraints, inside
        )


def _sharing(store: Store | None, sub: SubProblem, layer: int) -> Remember:
    if store is None:
        return afresh
    before = replace(sub, splits=tuple(side for side in sub.splits if side.neuron.layer < layer))
    return lambda key, compute: store.remember((before, layer, key), compute)


def snapped(lower: Tensor, upper: Tensor, error: Tensor) -> Ranges:
    """The ranges, with an end within `error` of 0 moved to 0, so that rounding makes no neuron unstable."""
    return Ranges(
        lower.masked_fill((lower < 0) & (lower >= -error), 0),
        upper.masked_fill((upper > 0) & (upper <= error), 0),
        2 * error,
    )


def _cut(found: Ranges, lower: Tensor, upper: Tensor, floor: float, room: Tensor) -> Ranges:
    """The ranges `found`, cut by intervals. Where they have overflowed, the intervals alone."""
    known = (found.lower + found.upper + found.error).isfinite()
    lower = lower.masked_fill((lower < floor) & (lower >= floor - room), floor)
    low, high = lower.fmax(found.lower).where(known, lower), upper.fmin(found.upper).where(known, upper)
    low, high = low.nan_to_num(-torch.inf, -torch.inf, -torch.inf), high.nan_to_num(*[torch.inf] * 3)
    return Ranges(low.minimum(high), high.maximum(low), found.error.where(known, 0))


def _within(middle: Tensor, radius: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """The middle and radius of the part of middle ± radius that lies within `ends` [2, size]."""
    lower, upper = (middle - radius).fmax(ends[0]), (middle + radius).fmin(ends[1])
    return lower / 2 + upper / 2, (upper / 2 - lower / 2).abs()


def _opened(activation: Activation, splits: tuple[Side, ...]) -> tuple[Side, ...]:
    """The splits as they cut the ranges. At a jump, only one of the two sides keeps the jump itself."""
    if not isinstance(activation, Jump):
        return splits
    return tuple(side if side.at else side._replace(at=activation.opened(side.above)) for side in splits)


def _between_bounds(
    activation: Activation, relaxation: Relaxation, middle: Tensor, radius: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """For inputs middle ± radius, the outputs' middle and radius, and the magnitude of the terms summed."""

    def image(slope: Tensor, offset: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        reach = activation.push(slope.abs(), radius) + noise
        size = activation.push(slope.abs(), middle.abs()) + offset.abs() + reach
        return activation.push(slope, middle) + offset, reach, size

    top, up, size = image(*relaxation.parallelogram)
    if relaxation.below is None:
        return top, up, size
    bottom, down, more = image(*relaxation.below)
    return (top + up + bottom - down) / 2, (top + up - bottom + down).abs() / 2, size + more


def _rounding(network: Network) -> float:
    """No sum in any pass has more terms than are counted here."""
    symbols = network.size(0) + sum(network.size(layer) for layer in network.activations)
    return (network.widest + symbols + len(network.nodes) + 16) * ULP


def _constrain(state: Abstractions, layer: int, splits: tuple[Side, ...]) -> Array | None:
    """Add a layer's splits to the constraints. Returns symbols inside them all, or None if there are none."""
    if not splits:
        return state.relaxations[max(state.relaxations)].inside if state.relaxations else np.zeros(0)
    positions, at, signs = stack_sides(splits)
    # An upper bound of sign·(x - at) is at least 0 too. In a zonotope it is that very quantity.
    breaches, _ = state.lower_forms(layer, -signs[:, None] * state.unit_rows(layer, positions), signs * at)
    state.constraints = Forms.stack([state.constraints, (-breaches).combine(np.eye(len(splits)))])
    return innermost(state.constraints)
