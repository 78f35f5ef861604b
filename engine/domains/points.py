"""Points of the abstractions, run forward and differentiated without any generator matrix.

A point of a_i is a choice of the noise symbols. In its forward pass each activation before step i lies
between its two linear bounds, where its symbol says, and the later ones are exact. A point of a_0 is a real
execution.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..graph.network import Node
from ..ops import Linear, Parallelogram, Rectifier
from ..ops.op import defined
from ..specs.input_groups import nearest_allowed
from .abstractions import Abstractions, Relaxation
from .subproblem import stack_sides

_FLOAT32_ROOM = 2e-5
"""In float32 a point must meet a split by this share of the neuron's reach, so that it does in float64."""


def in_float32(state: Abstractions) -> Abstractions:
    """A copy whose points run several times faster, for searches. It proves nothing."""

    def narrowed(each: Relaxation) -> Relaxation:
        above, below = (
            sides and Parallelogram(*(part.float() for part in sides))
            for sides in (each.parallelogram, each.below)
        )
        lower, upper = each.lower.float(), each.upper.float()
        error = each.error.float() + _FLOAT32_ROOM * (upper - lower)
        return replace(
            each,
            lower=lower,
            upper=upper,
            error=error,
            parallelogram=above or each.parallelogram,
            below=below,
        )

    return replace(
        state,
        network=state.network.in_float32,
        lower=state.lower.float(),
        upper=state.upper.float(),
        relaxations={layer: narrowed(each) for layer, each in state.relaxations.items()},
    )


@dataclass(frozen=True, eq=False)
class _Loose:
    """The linear bounds of one layer's noisy neurons. A product has the slopes of all its factors."""

    positions: Tensor
    symbols: slice
    slope: Tensor
    offset: Tensor
    noise: Tensor
    skew: tuple[Tensor, Tensor] | None
    """The lower bound's slope and offset, less those of the parallelogram's lower edge."""


@dataclass(frozen=True, eq=False)
class _Splits:
    """One layer's splits: signs·(x[positions] - at) ≥ 0. The signs are scaled to the neurons' ranges."""

    tensor: int
    positions: Tensor
    at: Tensor
    signs: Tensor

    def room(self, values: Sequence[Tensor]) -> Tensor:
        """[points, splits]: below 0 where a point breaks a split."""
        return (values[self.tensor].index_select(1, self.positions) - self.at) * self.signs


@dataclass(frozen=True, eq=False)
class _Limits:
    """One layer's tightened ranges. Of a neuron whose phase is clear, only the end nearer to 0 matters."""

    tensor: int
    lower: Tensor
    upper: Tensor
    scale: Tensor

    @staticmethod
    def of(state: Abstractions, layer: int) -> "_Limits":
        relaxation = state.relaxations[layer]
        lower, upper = relaxation.lower - relaxation.error, relaxation.upper + relaxation.error
        width, room = upper - lower, 1e-9 * torch.maximum(-lower, upper)
        if isinstance(state.network.activations[layer], Rectifier):
            lower, upper = (
                lower.clamp(max=0).masked_fill(relaxation.upper <= 0, -torch.inf),
                upper.clamp(min=0).masked_fill((relaxation.lower >= 0) & (relaxation.upper > 0), torch.inf),
            )
        scale = (1 / torch.maximum(width, width.mean() / 100)).nan_to_num(1, 1, 1)
        lower, upper = defined(torch.stack([lower - room, upper + room]))
        return _Limits(state.network.tensors[layer], lower.to(scale.dtype), upper.to(scale.dtype), scale)

    def excess(self, values: Sequence[Tensor]) -> Tensor:
        """[points, neurons]: below 0 under the range, and above 0 over it."""
        return (values[self.tensor] - values[self.tensor].clamp(self.lower, self.upper)) * self.scale


class Runner:
    """Runs batches of points. `symbols` is [points, symbols], and `layers` [points] says whose they are.

    Columns of `symbols` that no point needs may be left off.
    """

    def __init__(self, state: Abstractions) -> None:
        self._state, self._network = state, state.network
        self._centre, self._radius = state.centre, state.radius[state.free]
        self._loose: dict[int, _Loose] = {}
        self._splits: list[_Splits] = []
        self._limits = [_Limits.of(state, layer) for layer in state.relaxations if state.tightened]
        reach = iter(state.constraints.radius.tolist())
        for layer, relaxation in state.relaxations.items():
            if len(where := relaxation.noisy):
                (slope, offset, noise), skew = relaxation.parallelogram, None
                offset, noise = offset[where], noise[where]
                slope = slope[where] if self._network.activations[layer].elementwise else slope
                if below := relaxation.below:
                    skew = below.slope[where] - slope, (below.offset - below.noise)[where] - offset + noise
                self._loose[layer] = _Loose(where, relaxation.symbols, slope, offset, noise, skew)
            if relaxation.splits:
                positions, at, signs = stack_sides(relaxation.splits)
                scale = torch.tensor([next(reach) or 1.0 for _ in positions], dtype=torch.float64)
                if (dtype := self._centre.dtype) is torch.float32:
                    at = at + signs * _FLOAT32_ROOM * (scale + at.abs())
                sides = positions, at.to(dtype), (signs / scale).to(dtype)
                self._splits.append(_Splits(self._network.tensors[layer], *sides))

    def inputs(self, symbols: Tensor) -> Tensor:
        """The inputs [points, inputs] that the symbols stand for."""
        state = self._state
        moves = symbols[:, : len(state.free)] * self._radius
        if len(state.free) == len(self._centre):
            inputs = moves.add_(self._centre)
        else:
            inputs = self._centre.repeat(len(symbols), 1).index_add_(1, state.free, moves)
        return inputs.clamp_(state.lower, state.upper)

    def allowed(self, symbols: Tensor) -> Tensor:
        """The inputs' symbols [points, inputs that can vary], moved to the nearest that the groups allow."""
        state = self._state
        if not state.groups:
            return symbols
        inputs = nearest_allowed(
            state.groups, self.inputs(symbols).numpy(), state.lower.numpy(), state.upper.numpy()
        )
        return (torch.from_numpy(inputs) - self._centre)[:, state.free] / self._radius

    def run(self, symbols: Tensor, layers: Tensor) -> list[Tensor]:
        """Every tensor [points, size] of the points' forward passes."""
        deepest = int(layers.max()) if len(layers) else 0

        def activate(layer: int, x: Tensor) -> Tensor:
            y = (activation := self._network.activations[layer])(x)
            if layer < deepest and (loose := self._loose.get(layer)):
                if activation.elementwise:
                    own = x.index_select(1, loose.positions)
                    relaxed = torch.addcmul(loose.offset, own, loose.slope)
                else:
                    relaxed = activation.push(loose.slope, x).index_select(1, loose.positions) + loose.offset
                relaxed.addcmul_(chosen := symbols[:, loose.symbols], loose.noise)
                if loose.skew:
                    relaxed.addcmul_((1 - chosen) / 2, own * loose.skew[0] + loose.skew[1])
                exact = y.index_select(1, loose.positions)
                y.index_copy_(1, loose.positions, torch.where((layers > layer)[:, None], relaxed, exact))
            return y

        return self._network.run([self.inputs(symbols)], activate)

    def breach(self, values: Sequence[Tensor]) -> Tensor:
        """By how much each point [points] breaks the splits and tightened ranges: 0 if it meets them all."""
        total = values[0].new_zeros(len(values[0]))
        for splits in self._splits:
            total -= splits.room(values).clamp_(max=0).sum(1)
        for limits in self._limits:
            total += limits.excess(values).abs_().sum(dim=1)
        return total

    def gradient(self, values: Sequence[Tensor], symbols: Tensor, layers: Tensor, goal: Tensor) -> Tensor:
        """The gradient [points, symbols] of goal·outputs + breach, up to a positive factor on each symbol."""
        gradient = torch.zeros_like(symbols)
        deepest = int(layers.max())
        seeds = {len(values) - 1: goal}
        for splits in self._splits:
            pull = (splits.room(values) < 0) * -splits.signs
            seeds[splits.tensor] = torch.zeros_like(values[splits.tensor]).index_add_(
                1, splits.positions, pull
            )
        for limits in self._limits:
            seeds[limits.tensor] = limits.excess(values).sign_() * limits.scale + seeds.get(limits.tensor, 0)

        def through(tensor: int, node: Node, rows: Tensor) -> Sequence[Tensor]:
            if isinstance(node.operation, Linear):
                return node.operation.transpose(rows)
            layer = self._network.layer_of[tensor - 1]
            slopes = node.operation.derivative(values[tensor - 1])
            if layer < deepest and (loose := self._loose.get(layer)):
                relaxed = (layers > layer)[:, None]
                gradient[:, loose.symbols] = rows.index_select(1, loose.positions) * relaxed
                if not node.operation.elementwise:
                    return (node.operation.pull(torch.where(relaxed, loose.slope, slopes), rows),)
                exact = slopes.index_select(1, loose.positions)
                own = (
                    loose.slope + (1 - symbols[:, loose.symbols]) / 2 * loose.skew[0]
                    if loose.skew
                    else loose.slope
                )
                slopes.index_copy_(1, loose.positions, torch.where(relaxed, own, exact))
            return (node.operation.pull(slopes, rows),)

        rows, free = self._network.pull_back(seeds, through), self._state.free
        gradient[:, : len(free)] = rows if len(free) == rows.shape[1] else rows.index_select(1, free)
        return gradient.nan_to_num_(0)
