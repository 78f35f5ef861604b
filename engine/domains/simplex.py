"""Lagrange multipliers for many objectives under the same few constraints.

For each objective g, the linear program is: minimise g·v subject to A v + b ≥ 0 and v in [-1, 1]. Its dual is
to maximise -μ·b - ‖g - Aᵀμ‖₁ over μ ≥ 0, and every μ ≥ 0 gives a valid bound. This is the dual simplex method
with the bound-flipping ratio test, compiled. It improves the bound at each pivot, so it can stop after any
number of them. Nothing here needs to be exact: callers evaluate the bound afresh.

Columns are the symbols, then a slack in [0, ∞) for each constraint. A column's *side* is 1 at its lower
bound, -1 at its upper bound and 0 in the basis. The reduced costs of the slacks are the multipliers.
"""

from typing import NamedTuple

import numpy as np

from ..compiling import kernel
from .forms import Array, Indices

_TOLERANCE = 1e-11
_SLACK_WIDTH = 1e30


class _Work(NamedTuple):
    """The state of one program, and room for its ratio test."""

    costs: Array
    side: Array
    rates: Array
    price: Array
    gain: Array
    queue: Indices
    """[columns] each."""
    basis: Indices
    basic: Array
    vector: Array
    """[constraints] each: the columns in the basis, their values, and room for a product."""
    inverse: Array


def solve(objectives: Array, matrix: Array, offsets: Array, pivots: int) -> tuple[Array, Array]:
    """Multipliers [objectives, constraints] and the last primal points [objectives, symbols].

    A point meets the constraints only if its program was solved within `pivots`.
    """
    rows, columns = len(matrix), sum(matrix.shape)
    scale = np.abs(matrix).sum(axis=1) + np.abs(offsets)
    scale[scale == 0] = 1
    costs, side, rates, price, gain = np.zeros((5, columns))
    queue, basis, (basic, vector) = np.zeros(columns, np.intp), np.zeros(rows, np.intp), np.zeros((2, rows))
    work = _Work(costs, side, rates, price, gain, queue, basis, basic, vector, np.zeros((rows, rows)))
    multipliers, points = np.zeros((len(objectives), rows)), np.empty(objectives.shape)
    scaled = np.ascontiguousarray(matrix / scale[:, None])
    _solve(np.ascontiguousarray(objectives), scaled, offsets / scale, int(pivots), work, multipliers, points)
    return multipliers / scale, points


@kernel(entry=True)
def _solve(
    objectives: Array, matrix: Array, offsets: Array, pivots: int, work: _Work, duals: Array, points: Array
) -> None:
    rows, symbols = matrix.shape
    costs, side = work.costs, work.side
    for number in range(len(objectives)):
        for k in range(symbols):
            costs[k] = objectives[number, k]
            side[k] = -1.0 if objectives[number, k] < 0 else 1.0
        for i in range(rows):
            costs[symbols + i], side[symbols + i], work.basis[i] = 0.0, 0.0, symbols + i
            for j in range(rows):
                work.inverse[i, j] = -1.0 if i == j else 0.0
        for remaining in range(pivots, -1, -1):
            row, shortfall = _most_broken(matrix, offsets, work)
            if row < 0 or remaining == 0 or not _pivot(matrix, work, row, shortfall):
                break
        for k in range(symbols):
            points[number, k] = -side[k]
        for i in range(rows):
            cost, value = costs[symbols + i], work.basic[i]
            duals[number, i] = cost if 0 < cost < np.inf else 0.0
            if work.basis[i] < symbols and not np.isnan(value):
                points[number, work.basis[i]] = 1.0 if value > 1 else -1.0 if value < -1 else value


@kernel(reorder=True)
def _most_broken(matrix: Array, offsets: Array, work: _Work) -> tuple[int, float]:
    """The steepest row whose basic column is out of bounds, or -1, and how far that must rise."""
    rows, symbols = matrix.shape
    side, inverse = work.side, work.inverse
    for i in range(rows):
        total = 0.0
        for k in range(symbols):
            total += side[k] * matrix[i, k]
        work.vector[i] = total - offsets[i]
    row, shortfall, steepest = -1, 0.0, -1.0
    for i in range(rows):
        value = length = 0.0
        for j in range(rows):
            value += inverse[i, j] * work.vector[j]
            length += inverse[i, j] * inverse[i, j]
        work.basic[i] = value
        lower, upper = (-1.0, 1.0) if work.basis[i] < symbols else (0.0, np.inf)
        rise = lower - value if value < lower else upper - value if value > upper else 0.0
        if abs(rise) > _TOLERANCE and abs(rise) / np.sqrt(length) > steepest:
            row, shortfall, steepest = i, rise, abs(rise) / np.sqrt(length)
    return row, shortfall


@kernel()
def _pivot(matrix: Array, work: _Work, row: int, shortfall: float) -> bool:
    """False if no column can repair the row: the constraints look infeasible."""
    rows, symbols = matrix.shape
    costs, side, rates, price, gain, _, basis, _, vector, inverse = work
    direction = 1.0 if shortfall > 0 else -1.0
    for k in range(symbols):
        rates[k] = 0.0
    for i in range(rows):
        weight = inverse[row, i]
        rates[symbols + i] = -weight
        if weight != 0:
            for k in range(symbols):
                rates[k] += weight * matrix[i, k]

    # Moving a column off its bound repairs the broken one by up to `gain`, and costs `price` a unit.
    for k in range(symbols + rows):
        rate = -direction * rates[k] * side[k]
        price[k] = abs(costs[k]) / rate
        gain[k] = rate * (2.0 if k < symbols else _SLACK_WIDTH) if rate > _TOLERANCE else 0.0
    entering = _entering(work, abs(shortfall) - _TOLERANCE / 2)
    if entering < 0:
        return False

    limit, rate = price[entering], rates[entering]
    step = costs[entering] / rate
    for k in range(symbols + rows):
        flips = (gain[k] > 0) & ((price[k] < limit) | ((price[k] == limit) & (k < entering)))
        side[k] = -side[k] if flips else side[k]
        costs[k] -= step * rates[k]
    side[entering], side[basis[row]], basis[row] = 0.0, direction, entering
    for j in range(rows):
        vector[j] = matrix[j, entering] if entering < symbols else -1.0 if j == entering - symbols else 0.0
        inverse[row, j] /= rate
    for i in range(rows):
        if i != row:
            factor = 0.0
            for j in range(rows):
                factor += inverse[i, j] * vector[j]
            for j in range(rows):
                inverse[i, j] -= factor * inverse[row, j]
    return True


@kernel(reorder=True)
def _entering(work: _Work, needed: float) -> int:
    """The column that completes the repair once all the cheaper ones have flipped, or -1.

    It is a weighted median, by quickselect. Of equal prices the first is the cheaper.
    """
    price, gain, queue, count, enough = work.price, work.gain, work.queue, 0, -1
    for k in range(len(gain)):
        queue[count] = k
        count += gain[k] > 0
    while count:
        middle = queue[count // 2]
        limit, cheaper, kept = price[middle], 0.0, 0
        for place in range(count):
            k = queue[place]
            cheaper += gain[k] * ((price[k] < limit) | ((price[k] == limit) & (k < middle)))
        above = cheaper < needed
        if above and cheaper + gain[middle] >= needed:
            return int(middle)
        if above:
            needed -= cheaper + gain[middle]
        else:
            enough = middle
        for place in range(count):
            k = queue[kept] = queue[place]
            before = (price[k] < limit) | ((price[k] == limit) & (k < middle))
            kept += (before != above) & (k != middle)
        count = kept
    return enough
