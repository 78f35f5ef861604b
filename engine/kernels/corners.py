"""Which neuron to split where the bound is 0 but for rounding, so that no split raises it and blame is blind.

That is the state of a network of one layer that encodes a choice among the corners of its box. A violation
then needs every neuron that raises the objective to stay inactive. Inputs are moved to the ends that this and
the splits force, and a split scores by how many such neurons each of its branches pushes towards being
active, the likelier ones counting for more. It is the two-sided rule of Jeroslow and Wang (1990) after unit
propagation, for weights of any size. It only chooses, and proves nothing.
"""

import numpy as np

from ..domains.forms import Array
from .jobs import Phases
from .reduced import Reduced

_ROUNDING = 1e-6


@np.errstate(all="ignore")
def corner_scores(reduced: Reduced, goal: Array, phases: Phases) -> Array:
    """[neurons], for the objective `goal` [variables]. It is 0 for a neuron that is not worth splitting."""
    inputs = reduced.inputs
    matrix, constant, mu = (
        reduced.matrix[inputs:, :inputs].toarray(),
        reduced.constant[inputs:],
        goal[inputs:],
    )
    undecided = reduced.unstable & (phases == 0)
    sides = np.where(undecided, -1.0 * (mu > 0), phases + reduced.sides)
    corner, sizes = np.zeros(inputs), np.abs(matrix)
    while True:
        free = corner == 0
        centre, radius = constant + matrix @ corner, sizes @ free
        slack = np.where(sides == 0, np.inf, sides * centre + radius).clip(min=0)
        forced = np.sign(sides @ (np.sign(matrix) * ((2 - _ROUNDING) * sizes * free > slack[:, None])))
        if not np.any(np.abs(forced) > 0):
            break
        corner += np.nan_to_num(forced)
    live = undecided & (mu > 0) & (centre + radius > _ROUNDING * radius)
    chances = (mu * 4 ** -(radius / (centre + radius)))[live]
    candidates, scores = undecided & (mu < 0) & (reduced.neurons[:, 0] > 0), np.zeros(len(phases))
    pushes = (matrix[candidates] * free) @ matrix[live].T
    up, down = pushes.clip(min=0) @ chances, -pushes.clip(max=0) @ chances
    scores[candidates] = np.nan_to_num(np.sqrt(up * down) + 1e-3 * (up + down))
    return scores
