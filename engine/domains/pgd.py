"""Projected gradient descent (PGD) on the noise symbols, towards violations that meet the splits.

A point that breaks a split descends on the breach, and one that meets them all descends on the margin.
Descending on the margin alone rarely ends inside ten splits or more.

In a ball, the inputs instead move a step's share of the way to where the gradient points (Frank and Wolfe).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .. import ops
from ..cancellation import CancelCheck, never_cancel
from ..cores import spread
from ..graph.network import Network
from ..specs.property import Condition
from .abstractions import Abstractions
from .generators import is_wide
from .points import Runner, in_float32

_FEW_NEURONS = 1000
_FEW_NUMBERS, _WORTH_HALVING = 2**14, 2**17
_PATIENCE = 25
"""A point is dropped when this many steps have brought it nowhere."""
_SLOWING = 0.88
"""In a large network, each such stretch is expected to gain this share of the one before."""


@dataclass(frozen=True, eq=False)
class PgdResult:
    """The best place that each start reached inside the splits. Its margin is ∞ if it never got inside."""

    symbols: Tensor
    margins: Tensor


def pgd(
    state: Abstractions,
    starts: Tensor,
    layers: Tensor,
    goals: Sequence[Condition] | None,
    step_sizes: Sequence[float],
    check_cancelled: CancelCheck = never_cancel,
    target: float | None = None,
) -> PgdResult:
    """Take signed steps from `starts` [points, symbols], each a point of a_layers[k] with its own goal.

    Without goals a point stops as soon as it meets the splits. Once some a_i has a violating point, the
    points of later abstractions stop: those abstractions hold its image, and are unsafe too. With a `target`,
    so does any point that would not reach it, or the splits, even if it kept up its present pace to the end.

    In a large network the steps are taken in float32. The margins are always those of float64.
    """
    if not suits_float32(state, len(starts) if goals is None else 1):
        return _descend(state, starts, layers, goals, step_sizes, check_cancelled, target)
    rough = _descend(in_float32(state), starts.float(), layers, goals, step_sizes, check_cancelled, target)
    if goals is None:
        return _descend(state, rough.symbols.double(), layers, None, [], check_cancelled)
    # A start may lie on the very edge of a split, where only float64 sees that it is inside.
    both = torch.cat([rough.symbols.double(), starts])
    exact = _descend(state, both, layers.repeat(2), [*goals, *goals], [], check_cancelled)
    margins, winners = exact.margins.reshape(2, -1).min(dim=0)
    return PgdResult(exact.symbols[winners * len(starts) + torch.arange(len(starts))], margins)


def is_large(network: Network) -> bool:
    """Whether its searches are worth economising on. In a smaller one they are quick in float64."""
    return network.neurons > _FEW_NEURONS


def suits_float32(state: Abstractions, points: int = 1) -> bool:
    """Whether the work is large enough to gain from it, and the box wide enough to be resolved."""
    network = state.network
    if not is_large(network) and points * network.widest <= _FEW_NUMBERS:
        return False
    return runs_in_float32(network) and bool(state.radius.max() > 1e-4 * state.centre.abs().max())


def runs_in_float32(network: Network) -> bool:
    """A user's operator may hold numbers that `in_float32` does not know of."""
    shipped = all(type(node.operation).__module__.startswith(ops.__name__) for node in network.nodes)
    return shipped and not network.needs_intervals


def _descend(
    state: Abstractions,
    starts: Tensor,
    layers: Tensor,
    goals: Sequence[Condition] | None,
    step_sizes: Sequence[float],
    check_cancelled: CancelCheck,
    target: float | None = None,
) -> PgdResult:
    runner = Runner(state)
    if goals is None:
        rows = torch.zeros(len(starts), 1, state.network.size(state.network.depth))
        offsets = torch.zeros(len(starts), 1, 1)
    else:
        rows, offsets = stack_conditions(goals)
    rows, offsets = rows.to(starts.dtype), offsets.to(starts.dtype)
    best = PgdResult(starts.clone(), starts.new_full((len(starts),), torch.inf))
    live, symbols, kept = torch.arange(len(starts)), starts.clone(), starts.clone()
    margins, breaches = best.margins.clone(), best.margins.clone()
    ball, inputs = state.ball, slice(len(state.free))
    if ball:
        symbols[:, inputs] = torch.from_numpy(ball.pulled_in(symbols[:, inputs].numpy()))
    earlier, rough = (margins, breaches), starts.dtype is torch.float32

    for step, size in enumerate([*step_sizes, 0.0], start=1):
        check_cancelled()
        values = runner.run(symbols, layers)
        breach = runner.breach(values)
        margin, worst = torch.baddbmm(offsets, rows, values[-1][:, :, None])[:, :, 0].max(dim=1)
        inside = breach == 0
        better = inside & (margin < margins)
        margins, breaches = torch.where(better, margin, margins), torch.minimum(breach, breaches)
        kept = torch.where(better[:, None], symbols, kept)
        if size == 0 or (goals is None and bool(inside.all())):
            break
        goal = rows[torch.arange(len(rows)), worst] * inside[:, None]
        gradient, before = runner.gradient(values, symbols, layers, goal), symbols
        symbols = before.sub(gradient.sign(), alpha=size).clamp_(-1, 1)
        if ball:
            corners = torch.from_numpy(ball.minimisers(gradient[:, inputs].numpy()))
            symbols[:, inputs] = before[:, inputs].lerp(corners.to(before.dtype), min(size, 1))

        go = ~inside if goals is None else torch.ones_like(inside)
        if review := step == 1 or step % _PATIENCE == 0:
            go &= (margins + 1e-4 * margins.abs() < earlier[0]) | (breaches < 0.999 * earlier[1])
            if target is not None and step > _PATIENCE:
                left = (len(step_sizes) - step) / _PATIENCE
                left = (1 - _SLOWING**left) / (1 - _SLOWING) if rough else left
                go &= ~(margins - (earlier[0] - margins) * left > target)
                go &= ~(breaches - (earlier[1] - breaches) * left > 0)
            earlier = margins, breaches
        if (review or rough) and bool((margins < 0).any()):
            go &= layers <= layers[margins < 0].min()
        if not bool(go.all()):
            best.symbols[live], best.margins[live] = kept, margins
            live, symbols, kept, layers, rows, offsets, margins, breaches = (
                part[go] for part in (live, symbols, kept, layers, rows, offsets, margins, breaches)
            )
            earlier = earlier[0][go], earlier[1][go]
            if not len(live):
                break
    best.symbols[live], best.margins[live] = kept, margins
    return best


def pgd_on_inputs(
    state: Abstractions,
    starts: Tensor,
    goals: Sequence[Condition],
    step_sizes: Sequence[float],
    check_cancelled: CancelCheck,
) -> Tensor:
    """The best symbols that `pgd` finds in a_0. In a wide network without splits it works in float32."""
    layers, size = torch.zeros(len(goals), dtype=torch.long), len(goals)
    if rough := is_wide(state.network) and not len(state.constraints):
        box = state.lower.float(), state.upper.float()
        state = Abstractions(state.network.in_float32, *box, state.free, 0, ball=state.ball)
        starts, size = starts.float(), min(max(-(-size // 2), 4), 16)
    elif size * state.network.neurons > _WORTH_HALVING:
        size = -(-size // 2)

    def work(own: slice, check: CancelCheck) -> Tensor:
        return (_descend if rough else pgd)(
            state, starts[own], layers[own], goals[own], step_sizes, check
        ).symbols

    pieces = [slice(start, start + size) for start in range(0, len(goals), size)]  # The same on any cores.
    return torch.cat(spread(work, pieces, check_cancelled)).double()


def shrinking_steps(count: int, first: float, last: float) -> list[float]:
    """`count` step sizes that fall geometrically from `first` to `last`."""
    return [first * (last / first) ** (step / (count - 1)) for step in range(count)]


def stack_conditions(goals: Sequence[Condition]) -> tuple[Tensor, Tensor]:
    """Rows [points, rows, outputs] and offsets [points, rows, 1]. Short conditions repeat their last row."""
    order = torch.arange(max(len(goal.rows) for goal in goals))
    picks = [order.clamp(max=len(goal.rows) - 1) for goal in goals]
    rows = torch.stack([goal.rows[pick] for goal, pick in zip(goals, picks, strict=True)])
    return rows, torch.stack([goal.offsets[pick, None] for goal, pick in zip(goals, picks, strict=True)])
