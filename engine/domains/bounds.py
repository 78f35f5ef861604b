"""The proved lower bound of each condition's margin, and the blame for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..cancellation import CancelCheck, never_cancel
from ..graph.network import Neuron
from ..specs.property import Condition
from .abstractions import Abstractions
from .balls import BallInBox
from .forms import Array, Forms, widen
from .optimise import Minimum, all_pivots, minimise, minimise_largest

_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Bound:
    """value ≈ centre + splits - Σ|generators|, less rounding. The condition holds where value > 0."""

    value: float
    centre: float
    splits: float
    """What the split constraints add to the centre, at the multipliers that were found."""
    generators: Array
    """[symbols], at those multipliers. The magnitude of each is that symbol's blame."""
    best_row: int
    """The row that is bounded best by itself. One without noise counts only if it gives a proof."""
    minimiser: Array
    """[symbols]: where the bound is reached."""


@np.errstate(all="ignore")
def bound_conditions(
    state: Abstractions, conditions: Sequence[Condition], check_cancelled: CancelCheck = never_cancel
) -> tuple[Bound, ...]:
    """A sound bound for each condition, of abstractions that are not empty."""
    bounds: list[Bound] = []
    # With no ReLU left to split, little else can close the sub-problem: its programs are solved in full.
    pivots = None if state.unstable_relus else all_pivots(state.constraints)
    for start in range(0, len(conditions), _ROWS_AT_ONCE):
        batch = conditions[start : start + _ROWS_AT_ONCE]
        rows, offsets = torch.cat([c.rows for c in batch]), torch.cat([c.offsets for c in batch])
        forms, gaps = state.lower_forms(state.network.depth, rows, offsets)
        alone = minimise(forms, state.constraints, pivots)
        noisy = forms.generators[:, len(state.free) :].any(axis=1) | gaps.any(axis=1)
        each = np.where(noisy | (alone.bound > 0), np.nan_to_num(alone.bound), -np.inf)
        first = 0
        for condition in batch:
            check_cancelled()
            own = slice(first, first := first + len(condition.rows))
            own_forms, found, best = (
                forms[own],
                list[Bound](),
                int(np.lexsort((-alone.bound[own], -each[own]))[0]),
            )
            if ball := state.ball:
                asked = torch.nonzero(condition.rows[:, : ball.outputs].any(dim=1))[:, 0].tolist()
                found += [_in_ball(state, ball, own_forms, row, gaps[own][row]) for row in asked]
            if not (ball and found and ball.fills_little):
                least, weights = Minimum(alone.certificate[own], alone.points[own]), np.ones(1)
                if len(condition.rows) > 1:
                    least, weights = minimise_largest(own_forms, state.constraints, pivots is not None)
                found.append(_bound(own_forms, least, weights, best, weights @ gaps[own]))
            bounds.append(max(found, key=lambda bound: bound.value))
    return tuple(bounds)


def _in_ball(state: Abstractions, ball: BallInBox, forms: Forms, row: int, gaps: Array) -> Bound:
    """One row's bound over the ball."""
    certificate, inputs = ball.certificate(forms[[row]], state.constraints), len(state.free)
    points = -np.sign(certificate.generators)
    points[:, :inputs] = ball.minimisers(certificate.generators[:, :inputs] / ball.half)
    shrunk = ball.shrunk(certificate)
    found = _bound(forms, Minimum(shrunk, points), np.eye(len(forms))[row], row, gaps)
    moved = float(shrunk.centre[0] - certificate.centre[0])
    return replace(found, centre=found.centre + moved, splits=found.splits - moved)


@np.errstate(all="ignore")
def bound_at(state: Abstractions, condition: Condition, weights: Array, multipliers: Array) -> Bound:
    """The sound bound at given `weights` [rows], which add up to 1, and `multipliers` [splits]."""
    forms = state.forms(state.network.depth, condition.rows, condition.offsets)
    certificate = forms.combine(weights[None]) - state.constraints.combine(multipliers[None].clip(min=0))
    least = Minimum(certificate, -np.sign(certificate.generators))
    noisy = forms.generators[:, len(state.free) :].any(axis=1) & (weights > 0)
    return _bound(forms, least, weights, int((weights + noisy).argmax()), np.zeros(state.symbols()))


def _bound(forms: Forms, least: Minimum, weights: Array, best_row: int, gaps: Array) -> Bound:
    """A lower bound that is not parallel to the upper is written as a centre and a generator too."""
    centre = float(weights @ forms.centre)
    generators, points = (widen(each, len(gaps))[0] for each in (least.certificate.generators, least.points))
    return Bound(
        value=float(least.bound[0]),
        centre=centre + float(gaps.sum()),
        splits=float(least.certificate.centre[0]) - centre,
        generators=np.where(gaps > 0, gaps + np.abs(generators), generators),
        best_row=best_row,
        minimiser=np.where(gaps > 0, -1.0, np.nan_to_num(points)),
    )


def blame(state: Abstractions, bound: Bound, layer: int) -> Array:
    """[neurons]: how much of the margin the relaxation of each neuron of `layer` costs."""
    if layer not in state.relaxations:
        return np.zeros(state.network.size(layer))
    return state.by_neuron(layer, torch.from_numpy(np.abs(bound.generators))).numpy()


def input_blame(state: Abstractions, bound: Bound) -> Array:
    """[inputs]: how much of the margin each input's own range costs."""
    shares = np.zeros(state.network.size(0))
    shares[state.free.numpy()] = np.abs(bound.generators[: len(state.free)])
    return shares


def most_blamed(state: Abstractions, bound: Bound, first: int = 0) -> Neuron | None:
    """The neuron with the most blame, of those that can be split in layer `first` or later."""
    best: list[tuple[float, Neuron]] = []
    for layer in state.relaxations:
        if layer >= first and len(positions := state.splittable(layer).numpy()):
            shares = np.nan_to_num(blame(state, bound, layer))[positions]
            best.append((shares.max(), Neuron(layer, int(positions[shares.argmax()]))))
    return max(best, key=lambda pair: pair[0])[1] if best else None
