"""Compiled sound bounds at the multipliers that `ascent` has tuned, and the neurons most to blame for them.

For any multipliers λ on the equations z = constant + matrix·variables, an objective g·variables is at least

    λ·constant + Σ min(μ·y - λ·z) - Σ |μ|,   where μ = g + λ·matrix.

The first sum is over the kept neurons, each at an end of its range or at 0, and the second is over the free
variables. That is evaluated here in float64, so nothing rests on how the multipliers were found.
"""

import numpy as np

from ..compiling import kernel
from ..domains.forms import Array, Indices
from .jobs import LANES, TILE, Exact, ExactGoals, Found, Jobs, Tuned
from .panels import ROWS, add_panel


@kernel(entry=True, allocates=True)
def certify(exact: Exact, goals: ExactGoals, jobs: Jobs, weights: Array, found: Found, out: Tuned) -> None:
    """Fill `out`, but for its points. `weights` are convex. A bound that overflowed is -∞."""
    size, panels, inputs = len(exact.constant), exact.backward, exact.inputs
    mus, multipliers = np.zeros(size * LANES), np.zeros(size * LANES)
    for start in range(0, len(jobs.first), LANES):
        count = min(LANES, len(jobs.first) - start)
        for lane in range(count):
            job = start + lane
            for row in range(jobs.rows[job]):
                goal, weight = goals.matrix[jobs.first[job] + row], weights[job, row]
                for k in range(size):
                    mus[k * LANES + lane] = (mus[k * LANES + lane] if row else 0.0) + weight * goal[k]
            for k in range(inputs, size):
                multipliers[k * LANES + lane] = found.multipliers[job, k - inputs]
        for panel in range(size // ROWS):
            first, last = panels.starts[panel], panels.starts[panel + 1]
            for half in range(0, count, LANES // 2):
                at, factors = panel * TILE + half, panels.factors
                add_panel(mus, at, LANES, factors, 0, ROWS, multipliers, half, panels.places, first, last)
        for lane in range(count):
            job = start + lane
            bound = _least(exact, jobs, found, job, mus[lane:], out)
            for row in range(jobs.rows[job]):
                own = jobs.first[job] + row
                bound += weights[job, row] * (goals.offsets[own] - 4 * goals.error[own])
            out.bounds[job] = bound if abs(bound) < np.inf else -np.inf


@kernel()
def _least(exact: Exact, jobs: Jobs, found: Found, job: int, mus: Array, out: Tuned) -> float:
    """The bound without its offset. Each range is cut by its split, and widened to hold 0.

    Blame is a neuron's coefficient, times how far the optimum lies above its graph and a little of how far it
    could. Only the upper line is loose, so a positive coefficient counts for little.
    """
    bound = error = magnitude = reach = 0.0
    nominees, blames = out.nominees[job], out.blame[job]
    for k in range(exact.inputs):
        bound -= abs(mus[k * LANES])
    for neuron in range(len(exact.constant) - exact.inputs):
        k = exact.inputs + neuron
        mu, low, high, phase = mus[k * LANES], exact.lower[k], exact.upper[k], jobs.phases[job, neuron]
        reach += abs(mu) * (high - low)
        if exact.free[k]:
            bound -= abs(mu)
            continue
        multiplier = np.float64(found.multipliers[job, neuron])
        below = multiplier * (-min(low, 0.0) if phase <= 0 else 0.0)
        above = (mu - multiplier) * (max(high, 0.0) if phase >= 0 else 0.0)
        bound += multiplier * exact.constant[k] + min(below, above, 0.0)
        error += abs(multiplier) * exact.error[k]
        magnitude += abs(below) + abs(above) + abs(high - low)  # `min` may drop a NaN, which this keeps.
        if phase == 0 and exact.splittable[k]:
            gap = max(found.after[job, k] - max(found.before[job, neuron], 0.0), 0.0)
            blame = max(-mu, 0.01 * mu) * (gap - 0.1 * low * high / (high - low))
            blame = blame if blame < np.inf else 0.0
            if blame > blames[-1]:
                _nominate(nominees, blames, neuron, blame)
    out.reach[job] = reach
    return bound - 4 * error if magnitude >= 0 else -np.inf


@kernel()
def _nominate(nominees: Indices, blames: Array, neuron: int, blame: float) -> None:
    place = len(blames) - 1
    while place and blames[place - 1] < blame:
        nominees[place], blames[place] = nominees[place - 1], blames[place - 1]
        place -= 1
    nominees[place], blames[place] = neuron, blame
