"""Lagrange multipliers for many objectives under the same few constraints.

For each objective g, the linear program is: minimise g·v subject to A v + b ≥ 0 and v in [-1, 1]. Its dual is
to maximise -μ·b - ‖g - Aᵀμ‖₁ over μ ≥ 0, and every μ ≥ 0 gives a valid bound. This is the dual simplex method
with the bound-flipping ratio test, run on all objectives at once. It improves the bound at each pivot, so it
can stop after any number of them. Nothing here needs to be exact: callers evaluate the bound afresh.
"""

from dataclasses import dataclass, fields

import numpy as np

from .forms import Array, Indices

_TOLERANCE = 1e-11


def solve(objectives: Array, matrix: Array, offsets: Array, pivots: int) -> tuple[Array, Array]:
    """Multipliers [objectives, constraints] and the last primal points [objectives, symbols].

    A point meets the constraints only if its program was solved within `pivots`.
    """
    count, symbols = objectives.shape
    scale = np.abs(matrix).sum(axis=1) + np.abs(offsets)
    scale[scale == 0] = 1
    program = _Program(np.hstack([matrix / scale[:, None], -np.eye(len(matrix))]), offsets / scale, symbols)
    state = _State.start(objectives, len(matrix))
    multipliers, points = np.zeros((count, len(matrix))), np.zeros((count, symbols))

    for remaining in range(pivots, -1, -1):
        values, basic = program.values(state)
        excess = np.maximum(program.lower[state.basis] - basic, basic - program.upper[state.basis])
        done = state.blocked | (excess.max(axis=1) <= _TOLERANCE) | (remaining == 0)
        if done.any():
            finished = values[done]
            np.put_along_axis(finished, state.basis[done], basic[done], axis=1)
            points[state.objective[done]] = finished[:, :symbols]
            multipliers[state.objective[done]] = state.costs[done, symbols:]
            if done.all():
                break
            state, basic, excess = state.keep(~done), basic[~done], excess[~done]
        program.pivot(state, basic, excess)
    return np.nan_to_num(multipliers, posinf=0).clip(min=0) / scale, np.nan_to_num(points).clip(-1, 1)


@dataclass
class _State:
    """One basis for each unfinished objective. Columns are the symbols, then a slack for each constraint."""

    objective: Indices
    costs: Array
    """Reduced costs. Those of the slacks are the multipliers."""
    side: Array
    """1 for a column at its lower bound, -1 at its upper bound, 0 in the basis."""
    basis: Indices
    inverse: Array
    blocked: np.ndarray
    """Where no pivot is left although a constraint is broken: the constraints look infeasible."""

    @staticmethod
    def start(objectives: Array, constraints: int) -> "_State":
        count, symbols = objectives.shape
        slacks = np.zeros((count, constraints))
        return _State(
            np.arange(count),
            np.hstack([objectives, slacks]),
            np.hstack([np.where(objectives < 0, -1.0, 1.0), slacks]),
            np.tile(symbols + np.arange(constraints), (count, 1)),
            np.tile(-np.eye(constraints), (count, 1, 1)),
            np.zeros(count, dtype=bool),
        )

    def keep(self, which: np.ndarray) -> "_State":
        return _State(*(getattr(self, field.name)[which] for field in fields(self)))


class _Program:
    """columns·x = -offsets, with the symbols in [-1, 1] and the slacks in [0, ∞)."""

    def __init__(self, columns: Array, offsets: Array, symbols: int) -> None:
        self.columns, self.offsets = columns, offsets
        is_symbol = np.arange(columns.shape[1]) < symbols
        self.lower = np.where(is_symbol, -1.0, 0.0)
        self.upper = np.where(is_symbol, 1.0, np.inf)
        self.width = np.where(is_symbol, 2.0, 1e30)

    def values(self, state: _State) -> tuple[Array, Array]:
        """The value of every column outside the basis, and of those in it."""
        values = state.side * self.lower
        residual = -self.offsets - values @ self.columns.T
        return values, (state.inverse @ residual[:, :, None])[:, :, 0]

    def pivot(self, state: _State, basic: Array, excess: Array) -> None:
        each = np.arange(len(basic))
        steepness = excess / np.sqrt(np.einsum("nij,nij->ni", state.inverse, state.inverse))
        row = np.where(excess > _TOLERANCE, steepness, -1).argmax(axis=1)
        leaving = state.basis[each, row]
        direction = np.where(basic[each, row] < self.lower[leaving], 1.0, -1.0)

        # Moving a column off its bound repairs the broken one at the rate `gain`, and costs `price` a unit.
        pivot_row = state.inverse[each, row]
        gain = (pivot_row * -direction[:, None]) @ self.columns
        rates = gain * -direction[:, None]
        gain *= state.side
        useful = gain > _TOLERANCE
        gain *= useful
        price = np.divide(np.abs(state.costs), gain, out=np.full_like(gain, 1e300), where=useful)

        # The cheapest columns flip to their other bound; the one that completes the repair enters the basis.
        order = price.argsort(axis=1)
        gain *= self.width
        repaired = np.take_along_axis(gain, order, axis=1).cumsum(axis=1)
        enough = repaired >= (excess[each, row] - _TOLERANCE / 2)[:, None]
        state.blocked = ~enough[:, -1]
        last = enough.argmax(axis=1)
        entering = order[each, last]
        flipped, places = np.nonzero(np.arange(last.max()) < last[:, None])
        state.side[flipped, order[flipped, places]] *= -1

        rate = np.where(state.blocked, np.inf, rates[each, entering])
        state.costs -= (state.costs[each, entering] / rate)[:, None] * rates
        go = each[~state.blocked]
        state.side[go, entering[go]] = 0
        state.side[go, leaving[go]] = direction[go]
        state.basis[go, row[go]] = entering[go]
        column = state.inverse @ self.columns.T[entering][:, :, None]
        pivot_row /= rate[:, None]
        state.inverse -= column * pivot_row[:, None, :]
        state.inverse[go, row[go]] = pivot_row[go]
