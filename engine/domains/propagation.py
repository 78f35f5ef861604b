"""DeepZ (Singh et al., NeurIPS 2018) under split constraints, with rounding carried through every step.

Each activation is relaxed over the range of its input in the zonotope, cut by the splits so far. An interval
pass runs alongside. It holds every point of the zonotope, so a neuron whose phase it settles needs no
backward pass, and it supplies the magnitudes by which rounding errors scale.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck, never_cancel
from ..graph.network import Network
from ..ops import Activation, Linear, Parallelogram
from ..ops.op import ULP
from ..specs.problem import Problem
from .abstractions import Abstractions, Relaxation, clamp_to, positions_and_signs
from .forms import Array, Forms
from .optimise import innermost
from .subproblem import Phase, SubProblem

_NEGLIGIBLE = 1e-200


class Ranges(NamedTuple):
    """Every real execution has each neuron [neurons] within `error` of its range."""

    lower: Tensor
    upper: Tensor
    error: Tensor


RangeMethod = Callable[[Abstractions, int, Tensor, Tensor, CancelCheck], Ranges]
"""From the abstractions up to a layer, and that layer's intervals, to the ranges that are relaxed."""


def zonotope_ranges(
    state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
) -> Ranges:
    """The ranges of the zonotope under the splits, wherever the intervals leave a phase unclear."""
    activation = state.network.activations[layer]
    # A neuron that reads only dead ones has no range but the room for underflow. It needs no backward pass.
    size = torch.maximum(-lower, upper)
    dead = size < _NEGLIGIBLE
    lower, upper, error = lower.masked_fill(dead, 0), upper.masked_fill(dead, 0), size.where(dead, 0)
    unclear = torch.nonzero(activation.unstable(lower, upper))[:, 0]
    low, high, doubt = state.ranges(layer, unclear, check_cancelled, activation.unstable)
    # An end within rounding of 0 counts as 0, and the move joins the error: rounding makes nothing unstable.
    lower[unclear] = torch.where((low < 0) & (low >= -doubt), 0.0, low)
    upper[unclear] = torch.where((high > 0) & (high <= doubt), 0.0, high)
    error[unclear] = 2 * doubt
    return Ranges(lower, torch.maximum(lower, upper), error)


@np.errstate(all="ignore")
def abstract(
    problem: Problem,
    sub: SubProblem,
    like: Abstractions | None = None,
    check_cancelled: CancelCheck = never_cancel,
    range_method: RangeMethod = zonotope_ranges,
    slopes: Mapping[int, Tensor] | None = None,
) -> Abstractions:
    """Sound abstractions of every execution in `sub`.

    `like` only saves time. It must have the same box; its layers are reused up to the first other split.
    `slopes`, by layer, replace the chord's for unstable neurons wherever they are not NaN. With them every
    layer is filled in even if the splits cannot be met, since a bound was read off those layers.
    """
    network = problem.network
    lower, upper = sub.box(problem.property)
    state = Abstractions(network, lower, upper, torch.nonzero(lower < upper)[:, 0], _rounding(network))
    state.tightened = range_method is not zonotope_ranges
    state.groups = problem.property.regions[sub.region].groups
    # This slack, of many float64s at either end, also covers the ends of the file's box rounded outwards.
    slack = state.add_slack(state.rounding * torch.maximum(lower.abs(), upper.abs()))
    middles, radii = [state.centre], [state.radius + slack]

    for tensor, node in enumerate(network.nodes, start=1):
        check_cancelled()
        if isinstance(operation := node.operation, Linear):
            middle = operation(*(middles[source][None] for source in node.inputs))[0]
            sizes = (torch.stack([radii[source], middles[source].abs()]) for source in node.inputs)
            radius, size = operation.absolute.map(*sizes)
            slack = state.rounding * (radius + size + (0 if operation.bias is None else operation.bias.abs()))
            if node.largest < torch.inf:
                slack = slack.masked_fill(middle.abs() + radius > node.largest, torch.inf)
        else:
            layer = network.layer_of[tensor - 1]
            phases = sub.phases_in(layer)
            relaxation = like.relaxations.get(layer) if like else None
            if relaxation is None or relaxation.phases != phases:
                like = None
                ends = middles[-1] - radii[-1], middles[-1] + radii[-1]
                if (inside := _constrain(state, layer, phases)) is None:
                    if slopes is None:
                        return replace(state, empty=True)
                    inside = np.zeros(0)
                ranges = range_method(state, layer, *ends, check_cancelled)
                relaxation = _relax(state, layer, phases, inside, ranges, (slopes or {}).get(layer))
            state.relaxations[layer], state.constraints = relaxation, relaxation.constraints
            middles[-1] = relaxation.lower / 2 + relaxation.upper / 2
            radii[-1] = relaxation.upper / 2 - relaxation.lower / 2 + relaxation.error + state.slack[-1]
            slope, offset, noise = relaxation.parallelogram
            middle, radius = slope * middles[-1] + offset, slope.abs() * radii[-1] + noise
            size = slope.abs() * middles[-1].abs() + offset.abs() + radius
            if state.tightened:  # Any slope may be used with these ranges.
                size = size + 2 * (middles[-1].abs() + radii[-1])
            slack = state.rounding * size + relaxation.spill
            if operation.error:
                slack = slack + operation.error_over(relaxation.lower, relaxation.upper)
        middles.append(middle)
        radii.append(radius + state.add_slack(slack))
    return state


def _rounding(network: Network) -> float:
    """No sum in any pass has more terms than are counted here."""
    symbols = network.size(0) + sum(network.size(layer) for layer in network.activations)
    return (network.widest + symbols + len(network.nodes) + 16) * ULP


def _constrain(state: Abstractions, layer: int, phases: tuple[Phase, ...]) -> Array | None:
    """Add a layer's splits to the constraints. Returns symbols inside them all, or None if there are none."""
    if not phases:
        return state.relaxations[max(state.relaxations)].inside if state.relaxations else np.zeros(0)
    split, active = positions_and_signs(phases)
    added = state.neurons(layer, split).combine(np.diag(active.numpy()))
    state.constraints = Forms.stack([state.constraints, added])
    return innermost(state.constraints)


def _relax(
    state: Abstractions,
    layer: int,
    phases: tuple[Phase, ...],
    inside: Array,
    ranges: Ranges,
    slopes: Tensor | None,
) -> Relaxation:
    lower, upper, error = ranges
    ends = clamp_to(phases, torch.stack([lower, upper, lower - error, upper + error]))
    parallelogram, spill = _enclose(state.network.activations[layer], *ends)
    unstable = torch.nonzero(parallelogram.noise > 0)[:, 0]
    if slopes is not None:
        tilted = state.network.activations[layer].tilt(ends[2], ends[3], slopes)
        chosen = (parallelogram.noise > 0) & ~slopes.isnan()
        parallelogram = Parallelogram(*map(torch.where, [chosen] * 3, tilted, parallelogram))
    symbols = slice(state.symbols(), state.symbols() + len(unstable))
    return Relaxation(
        ends[0], ends[1], error, parallelogram, spill, unstable, symbols, phases, state.constraints, inside
    )


def _enclose(
    activation: Activation, lower: Tensor, upper: Tensor, least: Tensor, greatest: Tensor
) -> tuple[Parallelogram, Tensor]:
    """A parallelogram for the computed range, and how far the graph over [least, greatest] can stray from it.

    The computed range decides each phase. An unstable neuron is relaxed over the wider range, so that its
    rounding error becomes noise. Passed on by itself, the error would multiply from layer to layer.
    """
    unstable = activation.unstable(lower, upper)
    parallelogram = activation.relax(least.where(unstable, lower), greatest.where(unstable, upper))
    flattest, steepest = activation.slope_range(least, greatest)
    tilt = torch.maximum(parallelogram.slope - flattest, steepest - parallelogram.slope)
    return parallelogram, (tilt * torch.maximum(lower - least, greatest - upper)).masked_fill_(unstable, 0)
