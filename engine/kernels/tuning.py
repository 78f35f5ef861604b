"""Sound lower bounds over a reduced sub-problem, at slopes and multipliers that `ascent` has tuned.

For any multipliers λ on the equations z = constant + matrix·variables, an objective g·variables is at least

    λ·constant + Σ min(μ·y - λ·z) - Σ |μ|,   where μ = g + λ·matrix.

The first sum is over the kept neurons, each at an end of its range or at 0, and the second is over the free
variables. That is evaluated here in float64, so nothing rests on how the multipliers were found.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cancellation import CancelCheck
from ..domains.forms import Array, Indices
from .ascent import ascend
from .jobs import LANES, Effort, Found, Goals, Jobs, Lanes, Phases, Singles, Tables
from .programs import solve
from .reduced import Reduced, Rows

ONE_PASS = Effort(steps=0, rate=0.0, decay=1.0, patience=1, hope=0.0)
_WORK_AT_ONCE = 3e9
"""Multiplications between two calls of `check_cancelled`: about a tenth of a second."""


class Tuned(NamedTuple):
    """Sound lower `bounds` [jobs], and what branching needs of each job."""

    bounds: Array
    coefficients: Array
    """[jobs, neurons]: μ."""
    blame: Singles
    """[jobs, neurons]: the branching score of each unstable neuron, and -1 for any other."""
    points: Singles
    """[jobs, variables]: near the optimum of the relaxation."""


@dataclass(frozen=True, eq=False)
class Tuner:
    """Bounds `goals` over a reduced sub-problem, with slopes as in α-CROWN and multipliers as in β-CROWN."""

    reduced: Reduced
    tables: Tables
    goals: Rows

    @cached_property
    def _matrix(self) -> Array:
        return self.goals.dense(self.reduced.size)

    @cached_property
    @np.errstate(all="ignore")
    def _goals(self) -> Goals:
        sizes = np.abs(self.goals.constant) + np.abs(self._matrix) @ np.abs(self.reduced.ranges).max(axis=0)
        goals = self._matrix, self.goals.constant, 1e-6 * sizes + 8 * self.goals.error
        return Goals(*(part.astype(np.float32) for part in goals))

    def fresh(self, first: Indices, count: Indices) -> Jobs:
        """Unsplit jobs of `count` rows from `first` [jobs], at the slopes 0 or 1 that leave less area."""
        lower, upper = self.reduced.ranges[:, self.reduced.inputs :]
        slopes = ((upper > -lower) & (lower < 0)).astype(np.float32)
        weights = (np.arange(count.max(initial=1)) < count[:, None]) / count[:, None]
        phases = np.zeros((len(first), len(slopes)), np.int8)
        return Jobs(first, count, phases, np.tile(slopes, (len(first), 1)), weights.astype(np.float32))

    def search(self, jobs: Jobs, effort: Effort, check_cancelled: CancelCheck) -> Found:
        """Improve the jobs' settings and weights in place. The bounds that it returns are only estimates."""
        count, lanes = len(jobs.first), Lanes.of(self.tables, jobs.weights.shape[1])
        shapes = (count,), jobs.settings.shape, jobs.settings.shape, (count, self.reduced.size)
        found = Found(*(np.zeros(shape, np.float32) for shape in shapes))
        at_once = LANES * max(int(_WORK_AT_ONCE / (LANES * self.tables.cost * (effort.steps + 1))), 1)
        for start in range(0, count, at_once):
            check_cancelled()
            own = slice(start, start + at_once)
            some, theirs = jobs.pick(own), Found._make(part[own] for part in found)
            ascend(self.tables, self._goals, some, effort, lanes, theirs)
        return found

    def tune(self, jobs: Jobs, effort: Effort, check_cancelled: CancelCheck) -> Tuned:
        """`search`, then sound bounds at its result, rounding included. A bound that overflowed is -∞."""
        return self._certify(jobs, self.search(jobs, effort, check_cancelled))

    @np.errstate(all="ignore")
    def solve(self, jobs: Jobs, check_cancelled: CancelCheck) -> Tuned:
        """As `tune`, with the settings and the points of each job's linear program."""
        solutions = {}
        for job, (first, count) in enumerate(zip(jobs.first.tolist(), jobs.rows.tolist(), strict=True)):
            check_cancelled()
            rows = slice(first, first + count)
            goals, offsets = self._matrix[rows], self.goals.constant[rows]
            if solution := solve(self.reduced, goals, offsets, jobs.phases[job]):
                jobs.settings[job], jobs.weights[job, :count], solutions[job] = *solution[:2], solution
        found = self.search(jobs, ONE_PASS, check_cancelled)
        for job, solution in solutions.items():
            found.before[job], found.after[job] = solution.before, solution.after
        return self._certify(jobs, found)

    @np.errstate(all="ignore")
    def _certify(self, jobs: Jobs, found: Found) -> Tuned:
        inputs = self.reduced.inputs
        weights = convex(jobs.weights, jobs.rows)
        rows = np.minimum(jobs.first[:, None] + np.arange(weights.shape[1]), len(self.goals) - 1)
        coefficients = np.einsum("jr,jrv->jv", weights, self._matrix[rows])
        bounds, error = (
            (weights * part[rows]).sum(axis=1) for part in (self.goals.constant, self.goals.error)
        )
        for block in reversed(self.reduced.blocks):
            mu = coefficients[:, block.variables]
            if block.rows is None:
                bounds -= np.abs(mu).sum(axis=1)
                continue
            own = slice(block.variables.start - inputs, block.variables.stop - inputs)
            multipliers = found.multipliers[:, own].astype(np.float64)
            coefficients[:, : block.start] += multipliers @ block.rows.fast
            bounds += multipliers @ block.rows.constant
            bounds += _least(mu, multipliers, block.lower, block.upper, jobs.phases[:, own]).sum(axis=1)
            error += np.abs(multipliers) @ block.rows.error
        bounds -= 4 * error
        bounds[~np.isfinite(bounds)] = -np.inf
        coefficients = coefficients[:, inputs:]
        return Tuned(bounds, coefficients, self._blame(coefficients, jobs.phases, found), found.after)

    def _blame(self, coefficients: Array, phases: Phases, found: Found) -> Singles:
        """A neuron's coefficient, times how far the optimum lies above its graph and a little of how far it
        could. Only the upper line is loose, so a positive coefficient counts for little."""
        lower, upper = self.reduced.ranges[:, self.reduced.inputs :].astype(np.float32)
        mu = coefficients.astype(np.float32)
        gap = found.after[:, self.reduced.inputs :] - found.before.clip(min=0)
        blame: Singles = np.maximum(-mu, 0.01 * mu) * (
            gap.clip(min=0) - 0.1 * lower * upper / (upper - lower)
        )
        blame[~np.isfinite(blame)] = 0
        blame[(phases != 0) | ~self.reduced.unstable] = -1
        return blame


def convex(weights: Singles, counts: Indices) -> Array:
    """Weights [jobs, rows] in float64, with the first `counts` of each job adding up to 1 and the rest 0."""
    exact: Array = np.nan_to_num(weights.astype(np.float64), nan=1).clip(min=0)
    exact *= np.arange(exact.shape[1]) < counts[:, None]
    exact /= exact.sum(axis=1, keepdims=True)
    return exact


def both_branches(count: int) -> NDArray[np.bool_]:
    """[2·count]: the inactive (False) and then the active (True) branch of each of `count` splits."""
    return np.tile([False, True], count)


def _least(mu: Array, multipliers: Array, lower: Array, upper: Array, phases: Phases) -> Array:
    """The least of μ·max(z, 0) - λ·z over each range, which is cut by its split and widened to hold 0."""
    below = multipliers * ((phases <= 0) * -lower.clip(max=0))
    above = (mu - multipliers) * ((phases >= 0) * upper.clip(min=0))
    least: Array = np.minimum(np.minimum(below, above), 0)
    return least
