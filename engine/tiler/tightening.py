"""Tightens tiles with `auto`, where the network's relaxation is the cause and a split cannot help.

That is where even a single state leaves too much slack, as under noise. One tightening costs as much as
hundreds of splits, so it is tried on a single state first, and then only on tiles that it is expected to
settle. Its limit is in fixes and not in time, so that the result stays a function of the tiles.
"""

from dataclasses import dataclass

import numpy as np

from ..cancellation import CancelCheck
from ..domains.forms import Indices
from ..errors import InputError
from ..search.options import Options
from ..search.verify import verify
from .refinement import Probe
from .scene import Array, Scene
from .tile_problem import tile_problem
from .tile_proof import lower_bounds, proved_bound
from .tiles import Status, Tiles
from .tiling import Tiling

_OPTIONS = Options(max_fixes=64, timeout=None, memory=None)
_TILES_A_ROUND, _STATES = 16, 8


@dataclass(frozen=True)
class Tightener:
    scene: Scene
    probe: Probe
    check_cancelled: CancelCheck

    def tighten(self, tiling: Tiling, gap: float) -> tuple[Indices, Tiles]:
        """Some tiles that now meet the gap, and what takes their places. Usually there are none."""
        wanted = self._undecided(tiling, gap) if self.scene.classes else self._worst(tiling, gap)
        rows = np.unique(np.array([row for row, _, _ in wanted], np.intp))
        tiles = (
            tiling.row(rows)
            if wanted
            else Tiles.pending(tiling.scene, *np.zeros((2, 0, len(self.scene.variables))))
        )
        changed = np.zeros(len(rows), np.bool_)
        for row, output, error in wanted:
            if (bound := self._prove(tiling, tiling.low[row], tiling.high[row], output, error)) is not None:
                lower_bounds(tiles, np.flatnonzero(rows == row), output, bound, bool(self.scene.classes))
                changed[rows == row] = True
        return rows[changed], tiles.at(changed)

    def _worst(self, tiling: Tiling, gap: float) -> list[tuple[int, int, float]]:
        wanted = []
        for k in np.flatnonzero(tiling.highest - tiling.lower > gap).tolist():
            bounds, target = tiling.bound[:, k], float(np.nextafter(tiling.lower[k] + gap * (1 - 1e-9), 0))
            state = tiling.witness[bounds.argmax(), k]
            floor = self.probe(state[None]).bound[0, k]
            if floor <= target - gap / 8 or bounds.max() > floor + gap:
                continue
            aims = (self._prove(tiling, state, state, k, target - share * gap) for share in (0.5, 0.125))
            if (tight := next((bound for bound in aims if bound is not None), None)) is not None:
                rows = np.flatnonzero(bounds > target)
                rows = rows[np.argsort(-bounds[rows], kind="stable")[:_TILES_A_ROUND]]
                wanted += [(row, k, target) for row in rows.tolist() if bounds[row] - floor + tight <= target]
        return wanted

    def _undecided(self, tiling: Tiling, gap: float) -> list[tuple[int, int, float]]:
        rows = np.flatnonzero(
            (tiling.status == Status.UNDECIDED) & (tiling.truth_low == tiling.truth_high)[:, 0]
        )
        if not len(rows) or tiling.shares[Status.UNDECIDED] <= gap:
            return []
        rows = rows[np.argsort(-tiling.volume[rows], kind="stable")[: 4 * _TILES_A_ROUND]]
        states = (tiling.low[rows] + tiling.high[rows]) / 2
        floors = self.probe(states)
        stuck = (floors.status == Status.UNDECIDED) & (tiling.bound[rows, 0] < 2 * floors.bound[:, 0])
        tried = states[stuck][:_STATES] if stuck.mean() >= 1 / 4 else states[:0]
        if 2 * sum(self._prove(tiling, state, state, 0, 0.0) is not None for state in tried) <= len(tried):
            return []
        return [(row, 0, 0.0) for row in rows[stuck][:_TILES_A_ROUND].tolist()]

    def _prove(self, tiling: Tiling, low: Array, high: Array, output: int, error: float) -> float | None:
        try:
            problem = tile_problem(
                self.scene, tiling.network, low, high, error, output, bool(tiling.plan.correlated)
            )
        except InputError:  # Such a tile can still be split.
            return None
        result = verify(problem, _OPTIONS, cores=1, stop=self.check_cancelled)
        if result.interrupted:
            self.check_cancelled()
            raise KeyboardInterrupt
        return proved_bound(problem, error, result.bound) if result.verdict == "unsat" else None
