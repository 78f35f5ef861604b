"""A bound that a search has proved for a tile, and its way into a map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..domains.forms import Indices
from ..specs.problem import Problem
from .leaves import Leaves
from .scene import Array
from .tiles import Status, Tiles
from .tiling import Tiling


def proved_bound(problem: Problem, error: float, margin: float) -> float:
    """Of a tile's problem that was proved with this margin. A classifier's claims the error 0."""
    if problem.network.notes or not np.isfinite(margin):  # The margin may be of scores, and not of outputs.
        margin = 0.0
    bound = min(float(np.nextafter(error - margin, np.inf)), error)
    return bound or -float(np.finfo(np.float64).smallest_subnormal)


def lower_bounds(tiles: Tiles, rows: Indices, output: int, bound: float, classes: bool) -> None:
    """Record that `bound` has been proved for some tiles."""
    tiles.bound[rows, output] = np.minimum(tiles.bound[rows, output], bound if classes else max(bound, 0))
    if classes:
        tiles.status[rows[tiles.status[rows] == Status.UNDECIDED]] = Status.VERIFIED


@dataclass(frozen=True, eq=False)
class TileProof:
    low: Array
    high: Array
    output: int
    bound: float
    correlated: bool

    def improves(self, tiling: Tiling) -> Indices:
        """The tiles within it that have a higher bound. One of a box must hold for all the box."""
        if self.correlated and not tiling.plan.correlated:
            return np.zeros(0, np.intp)
        within = ((self.low <= tiling.low) & (tiling.high <= self.high)).all(axis=1)
        looser = tiling.bound[:, self.output] > max(self.bound, -np.inf if tiling.scene.classes else 0)
        return np.flatnonzero(within & looser & (tiling.status != Status.FAILED))


def with_proofs(tiling: Tiling, proofs: Sequence[TileProof]) -> Tiling:
    """The same object, if they improve nothing."""
    useful = [(proof, rows) for proof in proofs if len(rows := proof.improves(tiling))]
    if not useful:
        return tiling
    tiles = Tiles._make(tiling.column(name).copy() for name in Tiles._fields)
    for proof, rows in useful:
        lower_bounds(tiles, rows, proof.output, proof.bound, bool(tiling.scene.classes))
    highest = np.fmax.reduce(tiles.bound, axis=0)
    column, bounded = Leaves(tiles).snapshot(), tiling.bounded + len(useful)
    return replace(tiling, column=column, highest=highest, bounded=bounded, regions=())
