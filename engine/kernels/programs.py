"""One job's LP relaxation, solved by HiGHS where gradient steps no longer gain.

Each unstable neuron lies in its triangle. An equation z = constant + matrix·variables may be broken at a high
penalty, so that the program has a solution, and a high bound, even under infeasible splits. Like `ascent` it
proves nothing: it only suggests settings.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from ..domains.forms import Array
from .jobs import Phases
from .reduced import Reduced

_PENALTY = 1e3
"""In units of the largest sum of one goal's coefficients."""


class Solution(NamedTuple):
    settings: Array
    weights: Array
    before: Array
    after: Array
    """As in `Jobs` and `Found`."""


def solve(reduced: Reduced, goals: Array, offsets: Array, phases: Phases) -> Solution | None:
    """Minimise the largest of offsets + goals·variables, for `goals` [rows, variables]. None on failure."""
    inputs, size, count = reduced.inputs, reduced.size, len(phases)
    lower, upper = reduced.ranges[:, inputs:]
    kept, unstable = reduced.neurons[:, 0] >= 0, reduced.unstable & (phases == 0)
    active = kept & ~unstable & (phases >= 0) & (upper > 0)
    chord = np.divide(upper, upper - lower, out=np.ones(count), where=unstable)
    one, y = sparse.eye_array(count, format="csr"), sparse.eye_array(count, size, k=inputs, format="csr")
    live = np.flatnonzero(unstable | active)

    # The unknowns are the variables, each z, by how much each equation is broken either way, and the level.
    blocks = [
        [sparse.csr_array(goals), None, None, None, -np.ones((len(goals), 1))],
        [-y[live], one[live], None, None, None],
        [y[live], -sparse.diags_array(chord, format="csr")[live], None, None, None],
        [-reduced.matrix[inputs:], one, -one, one, None],
    ]
    rows, inequalities = sparse.block_array(blocks, format="csr"), len(goals) + 2 * len(live)
    limits = np.concatenate([-offsets, np.zeros(len(live)), -(chord * lower * unstable)[live]])
    ends = np.tile([0.0, np.inf], (size + 3 * count + 1, 1))
    ends[:size], ends[-1] = reduced.ranges.T, (-np.inf, np.inf)
    ends[inputs:size][kept] = 0, np.inf
    ends[inputs:size][kept & (lower > 0), 0] = -np.inf  # No split stands behind a multiplier here.
    ends[inputs:size][kept & ~unstable & ~active] = 0
    ends[size : size + count] = np.where((unstable | active)[:, None], (-np.inf, np.inf), (-np.inf, 0))
    penalty = _PENALTY * np.abs(goals).sum(axis=1).max()
    costs = np.concatenate([np.zeros(size + count), np.full(2 * count, penalty), [1]])
    if not all(np.isfinite(part).all() for part in (rows.data, limits, costs, reduced.constant)):
        return None
    equations = rows[inequalities:], reduced.constant[inputs:]
    found = linprog(
        costs, rows[:inequalities], limits, *equations, ends, method="highs-ds", options={"presolve": False}
    )
    if found.status != 0:
        return None

    weights, multipliers = -found.ineqlin.marginals[: len(goals)], found.eqlin.marginals
    mu = (weights @ goals + multipliers @ reduced.matrix[inputs:])[inputs:]
    slopes = np.divide(multipliers, mu, out=chord.copy(), where=mu > 0).clip(0, 1)
    settings = np.where(unstable, slopes, np.where(active, mu - multipliers, multipliers).clip(min=0))
    return Solution(settings * kept, weights, found.x[size : size + count], found.x[:size])
