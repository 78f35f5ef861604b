"""Sound lower bounds over a reduced sub-problem: `ascent` tunes, and `certificates` proves, on every core."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..cancellation import CancelCheck
from ..cores import pieces_of, spread
from ..domains.forms import Array, Indices
from .ascent import ascend, try_splits
from .certificates import certify
from .jobs import LANES, Effort, Exact, ExactGoals, Found, Goals, Jobs, Lanes, Singles, Tables, Tuned
from .pool import pick
from .programs import solve
from .reduced import Reduced, Rows

NOMINEES = 16
ONE_PASS = Effort(steps=0, rate=0.0, decay=1.0, patience=1, hope=0.0)
_LEAST_WORK, _MOST_WORK = 3e7, 3e9
"""Multiplications in one piece: from about a thousandth to a tenth of a second."""


@dataclass(frozen=True, eq=False)
class Tuner:
    """Bounds `goals` over a reduced sub-problem, with slopes as in α-CROWN and multipliers as in β-CROWN."""

    reduced: Reduced
    exact: Exact
    tables: Tables
    goals: Rows

    @staticmethod
    def of(reduced: Reduced, goals: Rows) -> "Tuner":
        exact = Exact.of(reduced)
        return Tuner(reduced, exact, Tables.of(reduced, exact), goals)

    @cached_property
    def matrix(self) -> Array:
        """[rows, variables]: of the goals."""
        return np.ascontiguousarray(self.goals.dense(self.reduced.size))

    @cached_property
    @np.errstate(all="ignore")
    def _goals(self) -> Goals:
        terms = np.abs(self.matrix) * np.abs(self.reduced.ranges).max(axis=0)
        sizes = np.abs(self.goals.constant) + terms.sum(axis=1)
        goals = self.matrix, self.goals.constant, 1e-6 * sizes + 8 * self.goals.error
        return Goals(*(part.astype(np.float32) for part in goals))

    def fresh(self, first: Indices, count: Indices) -> Jobs:
        """Unsplit jobs of `count` rows from `first` [jobs], at the slopes 0 or 1 that leave less area."""
        lower, upper = self.reduced.ranges[:, self.reduced.inputs :]
        slopes = ((upper > -lower) & (lower < 0)).astype(np.float32)
        weights = (np.arange(count.max(initial=1)) < count[:, None]) / count[:, None]
        phases = np.zeros((len(first), len(slopes)), np.int8)
        return Jobs(first, count, phases, np.tile(slopes, (len(first), 1)), weights.astype(np.float32))

    def tune(self, jobs: Jobs, effort: Effort, check_cancelled: CancelCheck) -> Tuned:
        """Improve the jobs' settings and weights in place, and return sound bounds, rounding included."""
        tuned = self._unknown(len(jobs.first))

        def work(own: slice, _: CancelCheck) -> None:
            some, out = pick(jobs, own), pick(tuned, own)
            self._certify(some, self._search(some, effort, out.points), out)

        spread(work, self._pieces(len(jobs.first), effort.steps + 1, LANES), check_cancelled)
        return tuned

    def trials(self, jobs: Jobs, neurons: Indices, check_cancelled: CancelCheck) -> Singles:
        """[jobs, nominees, 2]: estimates, from one pass, of the bounds in both branches of each neuron."""
        bounds, goals = np.zeros((len(neurons), 2 * neurons.shape[1]), np.float32), self._goals

        def work(own: slice, _: CancelCheck) -> None:
            lanes = Lanes.of(self.tables, jobs.weights.shape[1])
            try_splits(self.tables, goals, pick(jobs, own), neurons[own], lanes, bounds[own])

        spread(work, self._pieces(len(neurons), neurons.shape[1], 1), check_cancelled)
        return bounds.reshape(*neurons.shape, 2)

    @np.errstate(all="ignore")
    def coefficients(self, jobs: Jobs) -> Array:
        """[jobs, neurons]: μ at the jobs' settings."""
        found = self._search(jobs, ONE_PASS, self._unknown(len(jobs.first)).points)
        weights, inputs = convex(jobs.weights, jobs.rows), self.reduced.inputs
        rows = np.minimum(jobs.first[:, None] + np.arange(weights.shape[1]), len(self.goals) - 1)
        later = np.pad(found.multipliers.astype(np.float64), ((0, 0), (inputs, 0))) @ self.reduced.matrix
        coefficients: Array = np.einsum("jr,jrv->jv", weights, self.matrix[rows]) + later
        return coefficients[:, inputs:]

    @np.errstate(all="ignore")
    def solve(self, jobs: Jobs, check_cancelled: CancelCheck) -> Tuned:
        """As `tune`, with the settings and the points of each job's linear program."""
        solutions, tuned = {}, self._unknown(len(jobs.first))
        for job, (first, count) in enumerate(zip(jobs.first.tolist(), jobs.rows.tolist(), strict=True)):
            check_cancelled()
            rows = slice(first, first + count)
            if solution := solve(
                self.reduced, self.matrix[rows], self.goals.constant[rows], jobs.phases[job]
            ):
                jobs.settings[job] = solution.settings * self.tables.tunable[self.reduced.inputs :]
                jobs.weights[job, :count], solutions[job] = solution.weights, solution
        found = self._search(jobs, ONE_PASS, tuned.points)
        for job, solution in solutions.items():
            found.before[job], found.after[job] = solution.before, solution.after
        self._certify(jobs, found, tuned)
        return tuned

    def _pieces(self, jobs: int, passes: int, together: int) -> list[slice]:
        """The kernel takes `together` jobs in the time of one."""
        least, most = (int(work / (self.tables.cost * passes)) for work in (_LEAST_WORK, _MOST_WORK))
        return pieces_of(jobs, max(least, min(4 * together, most), together), max(most, together))

    def _unknown(self, jobs: int) -> Tuned:
        nominees, points = np.full((jobs, NOMINEES), -1), np.empty((jobs, self.reduced.size), np.float32)
        return Tuned(np.empty(jobs), np.empty(jobs), nominees, nominees.astype(np.float64), points)

    def _search(self, jobs: Jobs, effort: Effort, points: Singles) -> Found:
        multipliers, before = np.empty((2, *jobs.settings.shape), np.float32)
        found = Found(np.zeros(len(points), np.float32), multipliers, before, points)
        ascend(self.tables, self._goals, jobs, effort, Lanes.of(self.tables, jobs.weights.shape[1]), found)
        return found

    def _certify(self, jobs: Jobs, found: Found, out: Tuned) -> None:
        goals = ExactGoals(self.matrix, *map(np.ascontiguousarray, (self.goals.constant, self.goals.error)))
        certify(self.exact, goals, jobs, convex(jobs.weights, jobs.rows), found, out)


@np.errstate(all="ignore")
def convex(weights: Singles, counts: Indices) -> Array:
    """Weights [jobs, rows] in float64, with the first `counts` of each job adding up to 1 and the rest 0."""
    exact: Array = np.nan_to_num(weights.astype(np.float64), nan=1).clip(min=0)
    exact *= np.arange(exact.shape[1]) < counts[:, None]
    exact /= exact.sum(axis=1, keepdims=True)
    return exact


def both_branches(count: int) -> NDArray[np.bool_]:
    """[2·count]: the inactive (False) and then the active (True) branch of each of `count` splits."""
    return np.tile([False, True], count)
