"""The arrays of `ascent` and `certificates`. Those over the *neurons* leave out the inputs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..compiling import kernel
from ..domains.forms import Array, Indices
from .panels import ROWS, VECTOR_BYTES, add_panel
from .pool import pick
from .reduced import Reduced

LANES = VECTOR_BYTES // 4
TILE = ROWS * LANES

Singles = NDArray[np.float32]
Phases = NDArray[np.int8]
"""For each neuron, 1 or -1 if it is split, and otherwise 0."""


class Panels(NamedTuple):
    """A sparse matrix in panels of `ROWS` rows, each with only the columns that are not all 0."""

    starts: NDArray[np.int64]
    places: NDArray[np.uint32]
    """Each column's number, times `LANES`."""
    factors: NDArray[Any]

    @staticmethod
    def of(matrix: sparse.csr_array) -> "Panels":
        blocks = matrix.tobsr(blocksize=(ROWS, 1)) if matrix.shape[0] else matrix
        places = blocks.indices.astype(np.uint32) * LANES
        return Panels(blocks.indptr.astype(np.int64), places, blocks.data.ravel())


@kernel()
def multiply(sums: Singles, panels: Panels, operand: Singles, start: int, stop: int) -> None:
    """Add the rows from `start` to `stop` of a product. Both arrays are [variables × LANES]."""
    for panel in range(start // ROWS, stop // ROWS):
        first, last = panels.starts[panel], panels.starts[panel + 1]
        add_panel(sums, panel * TILE, LANES, panels.factors, 0, ROWS, operand, 0, panels.places, first, last)


class Exact(NamedTuple):
    """A reduced sub-problem in float64. Arrays are [variables], and are 0 where they do not apply."""

    inputs: int
    free: NDArray[np.bool_]
    splittable: NDArray[np.bool_]
    """The unstable neurons, but for any that is an input, whose split would change the box."""
    constant: Array
    error: Array
    lower: Array
    upper: Array
    backward: Panels

    @staticmethod
    def of(reduced: Reduced) -> "Exact":
        free, error = np.zeros(reduced.size, np.bool_), np.zeros(reduced.size)
        for block in reduced.blocks:
            free[block.variables] = block.rows is None
            error[block.variables] = 0 if block.rows is None else block.rows.error
        splittable = np.pad(reduced.unstable & (reduced.neurons[:, 0] > 0), (reduced.inputs, 0))
        (lower, upper), backward = reduced.ranges, Panels.of(reduced.matrix.T.tocsr().astype(np.float64))
        return Exact(reduced.inputs, free, splittable, reduced.constant, error, lower, upper, backward)


class Tables(NamedTuple):
    """The same in float32."""

    edges: NDArray[np.int64]
    """[blocks + 1]"""
    free: NDArray[np.bool_]
    """[blocks]"""
    constant: Singles
    lower: Singles
    upper: Singles
    tunable: NDArray[np.bool_]
    """The unstable and the split neurons. The setting of any other stays 0, as it has no constraint."""
    forward: Panels
    backward: Panels

    @staticmethod
    @np.errstate(all="ignore")
    def of(reduced: Reduced, exact: Exact) -> "Tables":
        constant, (lower, upper) = reduced.constant.astype(np.float32), reduced.ranges.astype(np.float32)
        edges = np.array([0, *(block.stop for block in reduced.blocks)], np.int64)
        free = np.array([block.rows is None for block in reduced.blocks])
        tunable = np.pad(reduced.unstable, (reduced.inputs, 0))
        for block in reduced.blocks[1:]:
            split = [side.neuron.position for side in reduced.view.relaxations[block.layer].splits]
            tunable[block.variables] |= np.isin(block.positions, split)
        forward = Panels.of(reduced.matrix.astype(np.float32))
        backward = exact.backward._replace(factors=exact.backward.factors.astype(np.float32))
        return Tables(edges, free, constant, lower, upper, tunable, forward, backward)

    @property
    def cost(self) -> int:
        """Roughly the time of one step of one job, in multiplications."""
        return len(self.forward.factors) + len(self.backward.factors) + 60 * len(self.constant) + 1


class Goals(NamedTuple):
    """The objectives offsets + matrix·variables, with `matrix` [rows, variables]."""

    matrix: Singles
    offsets: Singles
    enough: Singles
    """A bound above this is still positive once float32's rounding is gone."""


class ExactGoals(NamedTuple):
    """The same in float64, with the `error` of each row."""

    matrix: Array
    offsets: Array
    error: Array


class Jobs(NamedTuple):
    """A batch of objectives to bound from below, each under its own splits."""

    first: Indices
    rows: Indices
    """[jobs]: a job bounds the largest of `rows` rows of the goals, starting at the row `first`."""
    phases: Phases
    settings: Singles
    weights: Singles
    """[jobs, neurons] and [jobs, most rows]. They hold the starting values, and receive the best found."""

    def split(self, which: Indices, neurons: Indices, active: NDArray[np.bool_]) -> "Jobs":
        """Copies of the jobs `which`, each with one of `neurons` split, whose multiplier starts at 0."""
        jobs, each = pick(self, which), np.arange(len(which))
        jobs.phases[each, neurons], jobs.settings[each, neurons] = np.where(active, 1, -1), 0
        return jobs


class Found(NamedTuple):
    """The results of `ascend`. Its `bounds` [jobs] are float32 estimates, and are not sound."""

    bounds: Singles
    multipliers: Singles
    """[jobs, neurons]: each z's coefficient at the best settings."""
    before: Singles
    after: Singles
    """[jobs, neurons] and [jobs, variables]: each z and each variable, averaged over the last forward passes.
    They approach the optimum of the relaxation."""


class Tuned(NamedTuple):
    """Sound lower `bounds` [jobs], and what branching needs of each job."""

    bounds: Array
    reach: Array
    """[jobs]: Σ |coefficient| × width over the neurons, which is the scale of a gap to 0."""
    nominees: Indices
    blame: Array
    """[jobs, most]: the unstable neurons with the most blame, in that order. Both are filled up with -1."""
    points: Singles
    """[jobs, variables]: near the optimum of the relaxation."""


class Effort(NamedTuple):
    """The optimiser's schedule: most steps, learning rate, its decay a step, and early stopping."""

    steps: int
    rate: float
    decay: float
    patience: int
    hope: float
    """Every `patience` steps, a job ends unless `hope` times its gain since the last look would reach 0."""


class Lanes(NamedTuple):
    """The scratch arrays of `ascend`. Each field before `rows` is [variables × LANES], a lane to a job."""

    constant: Singles
    ones: Singles
    lower: Singles
    upper: Singles
    settings: Singles
    ceiling: Singles
    rate: Singles
    momentum: Singles
    peak: Singles
    gradient: Singles
    coefficients: Singles
    multipliers: Singles
    terms: Singles
    before: Singles
    after: Singles
    best_settings: Singles
    best_multipliers: Singles
    mean_before: Singles
    mean_after: Singles
    rows: Singles
    weights: Singles
    sums: Singles
    """[most rows, LANES], as are the weights."""
    tile: Singles
    job: Indices
    step: Indices
    earlier: Singles

    @staticmethod
    def of(tables: Tables, most_rows: int) -> "Lanes":
        fields, length = Lanes._fields.index("rows"), len(tables.constant) * LANES
        room = np.zeros((fields + most_rows) * length + LANES, np.float32)
        skew = -(room.ctypes.data // 4) % LANES  # A vector that straddles two cache lines loads slowly.
        lines = room[skew : skew + (fields + most_rows) * length].reshape(fields + most_rows, length)
        lines[0], lines[1] = tables.constant.repeat(LANES), 1
        weights, sums = np.zeros((2, most_rows, LANES), np.float32)
        idle, steps = np.full(LANES, -1, np.intp), np.zeros(LANES, np.intp)
        tile, earlier = np.zeros(TILE, np.float32), np.zeros(LANES, np.float32)
        return Lanes._make([*lines[:fields], lines[fields:], weights, sums, tile, idle, steps, earlier])
