"""Sound bounds from a semidefinite relaxation (Raghunathan et al., NeurIPS 2018) and the triangles.

Linear bounds let every unstable neuron err by its most at once. Over many inputs these errors partly cancel,
which a relaxation of second order knows. With y = (z + a) / 2 and a = |z|, an objective f is at most

    f + Σ d·(1 - x²)/2 + Σ τ·(z² - a²)/2 + Σ κ·(chord(z) - a) + Σ ρ·(a - t·z)

for d, τ, κ, ρ ≥ 0 and |t| ≤ 1. Writing τ·z²/2 as s·z - s²/2τ, at s = τ·z, leaves each x and each a on its
own, and their maxima are a quadratic in s. If a Cholesky factor shows that to be concave, its maximum is the
bound. That is evaluated here in float64, so nothing rests on how `low_rank` found the multipliers.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..cancellation import CancelCheck
from ..domains.forms import Array, Indices
from .jobs import LANES, Exact, Jobs, Tables
from .low_rank import Multipliers, Vectors, iterate
from .reduced import Rows
from .tuning import Tuner

FEW_STEPS, MANY_STEPS = 40, 200
_MOST_UNSTABLE, _MOST_VARIABLES, _MOST_COST = 256, 4096, 1e6
_DENSE_ABOVE = 0.25
"""Where the first layer's neurons share fewer of the inputs, splits do as well for less."""
_INFLATIONS = 0.005, 0.015, 0.045, 0.135
"""The multipliers grow by such a share for each layer back, until the quadratic is strictly concave."""
_ROUNDING = 2.0**-32
"""Of the sum of all magnitudes. It is far more than any sums over `_MOST_VARIABLES` terms lose."""


class Solution(NamedTuple):
    """A bound, with d for each input, and with τ and the factors of z and a for each unstable neuron."""

    bound: float
    inputs: Array = np.zeros(0)
    squares: Array = np.zeros(0)
    on_value: Array = np.zeros(0)
    on_magnitude: Array = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Semidefinite:
    """The relaxation of one reduced sub-problem. It uses a split's phase, and not its constraint."""

    tables: Tables
    exact: Exact
    unstable: Indices
    """Among the neurons."""
    depth: Indices
    """For each of those, how many blocks come after its own."""
    reading: Indices
    """The neurons that read an input."""
    inputs: Array
    """[reading, inputs]: their rows."""
    among: Array
    """[neurons, neurons]: the rest of the matrix."""
    blocks: tuple[slice, ...]
    """The neurons of each, the last first."""
    steps: int

    @staticmethod
    def of(tuner: Tuner, steps: int = FEW_STEPS) -> "Semidefinite | None":
        """None unless it suits the sub-problem's shape."""
        reduced = tuner.reduced
        unstable, inputs = np.flatnonzero(reduced.unstable), reduced.inputs
        if not reduced.exact or len(unstable) > _MOST_UNSTABLE or reduced.size > _MOST_VARIABLES:
            return None
        free = len(reduced.blocks[0].positions)
        first = next(each.rows for each in reduced.blocks if each.rows is not None and len(each.rows))
        if tuner.tables.cost > _MOST_COST or first.matrix.nnz < _DENSE_ABOVE * len(first) * free:
            return None
        matrix, ends = reduced.matrix[inputs:].toarray(), tuner.tables.edges[1:] - inputs
        reading = np.flatnonzero(matrix[:, :inputs].any(axis=1))
        depth = len(ends) - 1 - np.searchsorted(ends, unstable, side="right")
        blocks = tuple(map(slice, ends[-2::-1], ends[:0:-1]))
        parts = matrix[reading, :inputs], matrix[:, inputs:].copy()
        return Semidefinite(tuner.tables, tuner.exact, unstable, depth, reading, *parts, blocks, steps)

    @np.errstate(all="ignore")
    def solve(self, goals: Rows, jobs: Jobs, check_cancelled: CancelCheck) -> list[Solution]:
        """A lower bound for each job, which has one row and tuned slopes. It is -∞ where none is found."""
        matrix, solutions = -goals.dense(len(self.exact.constant))[jobs.first], list[Solution]()
        for start in range(0, len(matrix), LANES):
            check_cancelled()
            own = slice(start, start + LANES)
            found = np.zeros((len(Multipliers._fields), matrix.shape[1] * LANES), np.float32)
            vectors = Vectors.of(self.tables, matrix[own], (2 * jobs.settings[own] - 1).clip(-1, 1))
            iterate(self.tables, vectors, self.steps, Multipliers(*found))
            for lane, goal in enumerate(matrix[own]):
                solutions.append(self._most(goal, found[:, lane::LANES].astype(np.float64)))
        constant, error = goals.constant[jobs.first], goals.error[jobs.first]
        bounds = constant - 4 * error - _ROUNDING * np.abs(constant) - [each.bound for each in solutions]
        bounds = np.where(np.isfinite(bounds), bounds, -np.inf).tolist()
        return [each._replace(bound=bound) for each, bound in zip(solutions, bounds, strict=True)]

    def _most(self, goal: Array, multipliers: Array) -> Solution:
        """An upper bound of goal·variables, for any `multipliers` [4, variables], as in `Multipliers`."""
        inputs, unstable, count = self.exact.inputs, self.unstable, len(self.unstable)
        low, high = self.exact.lower[inputs + unstable], self.exact.upper[inputs + unstable]
        d, (tau, chords, floors, tilts) = multipliers[0, :inputs], multipliers[:, inputs + unstable]
        d, tau, chords, floors = (
            d.clip(min=1e-30),
            tau.clip(min=1e-30),
            chords.clip(min=0),
            floors.clip(min=0),
        )
        slopes = chords * (high + low) / (high - low) - tilts.clip(-floors, floors)
        intercept = chords @ (-2 * high * low / (high - low))

        # Each row is for one s, and the last is for the constant 1.
        added, mu = np.zeros((2, count + 1, len(self.among)))
        added[np.arange(count), unstable], added[-1, unstable], mu[-1] = 1, slopes, goal[inputs:]
        on_z = self._backward(self.among, mu, added)
        on_a, linear = mu[:, unstable] / 2, on_z @ self.exact.constant[inputs:]
        on_a[-1] += floors - chords
        rows = np.vstack([self.inputs, goal[:inputs]]) / np.sqrt(d)
        on_rows = np.column_stack([on_z[:, self.reading], np.arange(count + 1) == count])
        of_inputs, values = on_rows @ (rows @ rows.T) @ on_rows.T, list[Solution]()
        for inflation in _INFLATIONS:
            weights, scale = tau * (1 + inflation) ** self.depth, (1 + inflation) ** len(self.blocks)
            scaled = on_a / np.sqrt(weights)
            quadratic = of_inputs / scale + scaled @ scaled.T
            value = linear[-1] + intercept + (quadratic[-1, -1] + scale * d.sum()) / 2
            quadratic[-1] += linear
            quadratic[np.diag_indices(count + 1)] -= np.append(1 / weights, 1e300)
            with suppress(np.linalg.LinAlgError):
                solved = np.linalg.cholesky(-quadratic)[-1, :-1]
                gain, reach = solved @ solved / 2, weights * np.maximum(-low, high)
                allowance = self._allowance(goal, scale * d, weights, reach, 2 * chords + floors, gain)
                values.append(Solution(value + gain + allowance, scale * d, weights, slopes, floors - chords))
            if len(values) == 2 or (values and gain < inflation * d.sum()):
                break
        finite = (each for each in values if each.bound < np.inf)
        return min(finite, key=lambda each: each.bound, default=Solution(np.inf))

    def _allowance(self, goal: Array, d: Array, tau: Array, s: Array, others: Array, gain: float) -> float:
        """For the rows' errors and all rounding: the same sums in magnitudes, with each s at its largest.

        The Cholesky factor is exact for a matrix that differs by rounding times √(diagonal × diagonal).
        """
        inputs, added, mu = self.exact.inputs, np.zeros(len(self.among)), np.abs(goal[self.exact.inputs :])
        added[self.unstable] = s + others
        (on_z,) = self._backward(np.abs(self.among), mu[None], added[None])
        on_x, on_a = (
            np.abs(goal[:inputs]) + on_z[self.reading] @ np.abs(self.inputs),
            mu[self.unstable] + others,
        )
        size = on_z @ np.abs(self.exact.constant[inputs:]) + (on_x**2 / d + d).sum() + gain
        size += ((on_a**2 + len(s) * s**2) / tau).sum()
        return float(_ROUNDING * size + 4 * on_z @ self.exact.error[inputs:] + 1e-200)

    def _backward(self, among: Array, mu: Array, added: Array) -> Array:
        """The coefficients [rows, neurons] of each z, summed into `added`. Completes `mu`, those of y."""
        lower, upper = self.exact.lower[self.exact.inputs :], self.exact.upper[self.exact.inputs :]
        passed = np.where(upper > 0, np.where(lower < 0, 0.5, 1), 0)
        for block in self.blocks:
            added[:, block] += passed[block] * mu[:, block]
            mu[:, : block.start] += added[:, block] @ among[block, : block.start]
        return added
