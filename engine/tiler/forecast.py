"""What a refinement will cost, from a trial of it on a few tiles of each generation.

This is Knuth's estimate of the size of a search tree, with many paths at once. Each tile of the trial has a
weight, the number of the run's tiles that it stands for. Those that the run would split are thinned out at
random, and the children of the rest are bounded and timed. No bound depends on any of this.
"""

import time
from typing import NamedTuple

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..domains.forms import Indices
from .grid import corners, most_tiles
from .guard import guarded
from .measure import Batch, Gauge
from .peaks import find_peaks
from .plan import Plan
from .refinement import SAMPLES_A_CHILD, children
from .run import samples_a_cell
from .scene import Array, Scene
from .tiles import Status, Tiles
from .tiling import Tiling

_SHARE_OF_MAP, _FEWEST_TILES, _MOST_TILES = 1 / 8, 64, 512
"""How many tiles of each generation are bounded. The trial costs about as much as the earlier map did."""
_PROBES = 32


class Forecast(NamedTuple):
    bounded: int
    """Every tile that the run bounds, including those that it later splits."""
    seconds: float
    limited: bool
    """Whether the run will meet its limit on tiles before its gap."""


def forecast(
    scene: Scene, earlier: Tiling, plan: Plan, check_cancelled: CancelCheck = never_cancel
) -> Forecast:
    """The cost in one process of a plan with a gap, for the scene and the network of the whole map `earlier`.

    Raises:
        InputError: the scene is unsound, or does not suit the plan.
        Interrupted: from `check_cancelled`.
    """
    trial = _Trial(guarded(scene, rounded=False), earlier, plan.settled(scene), check_cancelled)
    tiles, weights, pace = trial.grid()
    bounded = leaves = float(weights.sum())
    seconds, part = bounded * pace, 1.0
    while part == 1 and (needs := trial.needs(tiles, weights)).any():
        before = trial.undecided(tiles, weights)
        tiles, weights, parents, pace = trial.split(tiles, weights, needs)
        born = float(weights.sum())
        if born <= parents:  # They are too small to split.
            break
        part = trial.part_needed(before, trial.undecided(tiles, weights))
        affordable = max(trial.limit - leaves, 0) / (born - parents)
        if affordable < part:
            return Forecast(round(bounded + affordable * born), seconds + affordable * born * pace, True)
        bounded, seconds = bounded + part * born, seconds + part * born * pace
        leaves += part * (born - parents)
    return Forecast(round(bounded), seconds, False)


class _Trial:
    def __init__(self, scene: Scene, earlier: Tiling, plan: Plan, check_cancelled: CancelCheck) -> None:
        self.scene, self.earlier, self.plan, self.check_cancelled = scene, earlier, plan, check_cancelled
        self.gauge = Gauge(scene, earlier.scene, earlier.network, bool(plan.correlated))
        self.limit = min(plan.max_tiles, most_tiles(earlier.scene))
        self.size = int(np.clip(_SHARE_OF_MAP * earlier.tiles, _FEWEST_TILES, _MOST_TILES))
        self.random = np.random.default_rng(plan.seed)
        self.gap = self.target = plan.gap or np.inf
        """`target` is the undecided share at which a classifier's run ends."""
        self.seen = earlier.lower
        self._probe(earlier.low[:1])  # Compiling is not to be timed.
        if not scene.classes:
            peaks = find_peaks(self.gauge, scene.variables, 4 * self.size, plan.seed, check_cancelled)
            self._probe(peaks)  # The run will see these errors, and then has less to do.

    def grid(self) -> tuple[Tiles, Array, float]:
        """Tiles of the first grid, which may be the earlier map, their weights, and the seconds for one."""
        earlier, widths = self.earlier, zip(self.scene.variables, self.plan.cell or (), strict=True)
        low, high = corners([variable.cells(width) for variable, width in widths])
        known = earlier.plan.correlated == self.plan.correlated and np.array_equal(earlier.low, low)
        kept = self.random.permutation(len(low))[: _FEWEST_TILES if known else 2 * self.size]
        tiles, pace = self._measure(low[kept], high[kept], samples_a_cell(len(low)))
        if known:
            return Tiles._make(map(earlier.column, Tiles._fields)), np.ones(len(low)), pace
        return tiles, np.full(len(kept), len(low) / len(kept)), pace

    def needs(self, tiles: Tiles, weights: Array) -> Array:
        """For each tile, 0 if the run leaves it whole, or else how likely it should be to be followed.

        As in the run, no tile is expected to beat the enclosure of a single state.
        """
        if not self.scene.classes:
            worst = tiles.witness[tiles.bound.argmax(axis=0), np.arange(len(self.seen))]
            floor = self._probe(worst).bound.diagonal()
            enough = np.where(floor > self.seen + self.gap, floor, self.seen) + self.gap
            excess = np.nan_to_num(tiles.bound / enough, posinf=1e6).max(axis=1)
            return np.where(excess > 1, excess, 0)
        volumes = self.earlier.scene.volumes(tiles.low, tiles.high) * (tiles.status == Status.UNDECIDED)
        if (share := weights @ volumes) > self.gap:
            drawn = self.random.choice(len(volumes), _PROBES, p=weights * volumes / share)
            low, high = tiles.low[drawn], tiles.high[drawn]
            found = self._probe(self.random.uniform(low, high).clip(low, high))
            irreducible = share * np.mean(found.status == Status.UNDECIDED)
            self.target = self.gap + (irreducible if irreducible > self.gap else 0)
        return volumes if share > self.target else np.zeros(len(volumes))

    def undecided(self, tiles: Tiles, weights: Array) -> float:
        """The share of the state space that these tiles stand for and leave undecided."""
        volumes = weights * self.earlier.scene.volumes(tiles.low, tiles.high)
        return float(volumes[tiles.status == Status.UNDECIDED].sum())

    def part_needed(self, before: float, after: float) -> float:
        """How much of a generation is made, if all of it takes the undecided share `before` to `after`."""
        return (before - self.target) / (before - after) if after < self.target < before else 1.0

    def split(self, tiles: Tiles, weights: Array, needs: Array) -> tuple[Tiles, Array, float, float]:
        """Children of some tiles, their weights, the weight of all parents, and the seconds for a child."""
        wanted = np.flatnonzero(needs)
        brood = np.bincount(children(self.scene.variables, tiles.at(wanted[:_MOST_TILES]))[2]).mean()
        # In order of their errors, so that evenly spaced draws take some of every kind.
        wanted = wanted[np.argsort((tiles.bound + tiles.sampled)[wanted].max(axis=1), kind="stable")]
        kept, weights = self._thinned(weights[wanted], needs[wanted], int(self.size / brood))
        parents = tiles.at(wanted[kept])
        low, high, parent_of = children(self.scene.variables, parents)
        born, pace = self._measure(low, high, SAMPLES_A_CHILD)
        return born, weights[parent_of], float(weights.sum()), pace

    def _thinned(self, weights: Array, needs: Array, most: int) -> tuple[Indices, Array]:
        """Up to `most` tiles, drawn by weight times need, and weights that leave the estimate unbiased."""
        if len(weights) <= most:
            return np.arange(len(weights)), weights
        ends = np.cumsum(weights * needs)
        stride = ends[-1] / most
        drawn = np.searchsorted(ends[:-1], stride * (np.arange(most) + self.random.random()))
        kept, times = np.unique(drawn, return_counts=True)
        return kept, times * stride / needs[kept]

    def _probe(self, states: Array) -> Tiles:
        return self._measure(states, states, 1)[0]

    def _measure(self, low: Array, high: Array, samples: int) -> tuple[Tiles, float]:
        """The tiles, and the seconds that each took."""
        started, size = time.monotonic(), self.gauge.batch_size
        batches = (
            Batch(low[k : k + size], high[k : k + size], samples, (self.plan.seed, k))
            for k in range(0, len(low), size)
        )
        tiles = Tiles.joined([self.gauge(batch, self.check_cancelled) for batch in batches])
        self.seen = np.fmax(self.seen, tiles.sampled.max(axis=0))
        return tiles, (time.monotonic() - started) / len(low)
