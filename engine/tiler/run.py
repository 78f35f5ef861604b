"""A Tiler run: fill in a grid, then refine it if the plan has a gap."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from math import prod

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..domains.forms import Indices
from ..errors import InputError
from ..graph.network import Network
from ..workers import Pool, open_pool
from .description import Description, describe_scene
from .grid import corners, fill_order, grid_shape, most_tiles
from .guard import guarded
from .leaves import Leaves
from .measure import Batch, Gauge
from .peaks import MOST_TRIES, find_peaks
from .plan import Plan
from .refinement import SAMPLES_A_CHILD, Ending, children, choose, inherit
from .scene import Array, Scene
from .spot_check import spot_check
from .tightening import Tightener
from .tiles import Status, Tiles
from .tiling import Tiling
from .workers import Workers

_SECONDS_BETWEEN_SNAPSHOTS = 0.2
_SAMPLES_A_GRID, _MOST_SAMPLES = 16_000, 8
"""A small grid samples more than one state in each tile, up to these numbers in all and in each."""
_TRIES_A_CELL = 4
"""Of the search for the worst states, which comes first."""
_FEWEST_BATCHES, _MOST_BATCHES = 2, 16
"""The least and the most tiles that one round of refinement splits, in batches."""


def run_tiles(
    scene: Scene,
    network: Network,
    plan: Plan,
    resume: Tiling | None = None,
    check_cancelled: CancelCheck = never_cancel,
    *,
    reference: str = "",
    jobs: int = 1,
    pool: Pool | None = None,
    remake: Callable[[], Scene] | None = None,
) -> Generator[Tiling, None, None]:
    """Snapshots of a run, several a second. The first has nothing new in it, and the last is `complete`.

    The result does not depend on `jobs`, the number of processes, nor on whether the run was resumed from an
    earlier snapshot. `reference` is the name by which the scene was found, and is only recorded.

    The workers of `pool` take the place of `jobs`. They get the scene from `remake`, or else by pickling.

    Raises:
        InputError: the scene is unsound or does not suit the network or the plan, or `resume` is another run.
        Interrupted: from `check_cancelled`.
    """
    started = time.monotonic()
    scene = guarded(scene, rounded=False)
    plan = plan.settled(scene)
    spot_check(scene, network, plan.cell or (), bool(plan.correlated), plan.seed)
    description = describe_scene(scene, reference)
    if resume is not None:
        if other := difference(resume, description, network, plan):
            raise InputError(f"the run cannot be resumed: {other}")
        if resume.complete and resume.plan == plan:
            yield resume
            return
    run = _Run(scene, description, network, plan, resume, check_cancelled, started)
    del resume
    yield run.snapshot()
    with ExitStack() as stack:
        if pool is None and jobs > 1:
            pool = stack.enter_context(closing(open_pool(jobs)))
        if pool is not None:
            run.workers = Workers(pool, remake or scene, run.snapshot())
        due = 0.0
        for _ in run.steps():
            if time.monotonic() >= due:
                yield run.snapshot()
                due = time.monotonic() + _SECONDS_BETWEEN_SNAPSHOTS
    yield replace(run.snapshot(), complete=True, converged=run.ending.converged, reason=run.ending.reason)


def difference(tiling: Tiling, scene: Description, network: Network, plan: Plan) -> str | None:
    """In words, how `tiling` differs from a run of this scene, network and settled plan. None if not.

    A refinement can go on to another gap, or with another limit on tiles.
    """
    if not tiling.scene.matches(scene):
        if tiling.scene.name != scene.name:
            return f"it is of the scene {tiling.scene.name}, not {scene.name}"
        return f"the scene {scene.name} has changed since"
    theirs, ours = tiling.network.original, network.original
    if tiling.network is not network and not (theirs and ours and theirs.onnx == ours.onnx):
        return "it is of another network"
    limits = ("gap", "max_tiles") if tiling.plan.gap and plan.gap else ()
    for name in (field.name for field in fields(plan)):
        if name not in limits and getattr(tiling.plan, name) != getattr(plan, name):
            return f"it has {name} = {getattr(tiling.plan, name)}, not {getattr(plan, name)}"
    return None


def samples_a_cell(cells: int) -> int:
    """How many states are sampled in each tile of a grid."""
    return int(np.clip(_SAMPLES_A_GRID // cells, 1, _MOST_SAMPLES))


class _Run:
    def __init__(
        self,
        scene: Scene,
        description: Description,
        network: Network,
        plan: Plan,
        resume: Tiling | None,
        check_cancelled: CancelCheck,
        started: float,
    ) -> None:
        self.scene, self.description, self.network, self.plan = scene, description, network, plan
        self.check_cancelled, self.started = check_cancelled, started - (resume.seconds if resume else 0)
        self.shape = grid_shape(description, plan.cell or ())
        self.gauge = Gauge(scene, description, network, bool(plan.correlated))
        self.workers: Workers | None = None
        self.ending = Ending(True, "Every tile of the grid is done.")
        if resume:
            self.leaves = Leaves(Tiles._make(resume.column(name).copy() for name in Tiles._fields))
            self.bounded, self.highest, self.lower = resume.bounded, resume.highest, resume.lower
        else:
            cells = [v.cells(width) for v, width in zip(scene.variables, plan.cell or (), strict=True)]
            self.leaves = Leaves(Tiles.pending(description, *corners(cells)))
            self.bounded, (self.highest, self.lower) = 0, np.full((2, len(description.errors)), np.nan)
        self.columns = self.leaves.snapshot()
        self.peaks: Array | None = None

    def snapshot(self) -> Tiling:
        return Tiling(
            scene=self.description,
            plan=self.plan,
            network=self.network,
            grid=self.shape if self.plan.gap is None else None,
            tiles=self.leaves.count,
            done=self.leaves.done,
            bounded=self.bounded,
            highest=self.highest,
            lower=self.lower,
            seconds=time.monotonic() - self.started,
            column=self.columns,
        )

    def steps(self) -> Iterator[None]:
        """Do the work, and yield after each batch."""
        if self.leaves.done < self.leaves.count:
            yield from self._fill()
        if self.plan.gap is not None:
            self.ending = yield from self._refine(self.plan.gap)

    def _fill(self) -> Iterator[None]:
        order = fill_order(self.scene.variables, self.shape)
        order = order[self.columns("status")[order] == Status.PENDING]
        samples, tries = samples_a_cell(prod(self.shape)), min(_TRIES_A_CELL * prod(self.shape), MOST_TRIES)
        self.peaks = find_peaks(self.gauge, self.scene.variables, tries, self.plan.seed, self.check_cancelled)
        for part, tiles in self._measure(self.columns("low"), self.columns("high"), order, samples):
            self.leaves.fill(part, tiles)
            self.highest = np.fmax(self.highest, tiles.bound.max(axis=0))
            self._record(tiles)
            yield
        self.peaks = None  # From here on a child inherits them.

    def _refine(self, gap: float) -> Generator[None, None, Ending]:
        size, limit = self.gauge.batch_size, min(self.plan.max_tiles, most_tiles(self.description))
        tightener = Tightener(self.scene, self._probe, self.check_cancelled)
        while True:
            rows, tightened = tightener.tighten(self.snapshot(), gap)
            if len(rows):
                self._replace(rows, tightened)
                yield
                continue
            most = min(max(self.leaves.count // 64, _FEWEST_BATCHES * size), _MOST_BATCHES * size)
            chosen = choose(self.snapshot(), gap, most, self._probe)
            if isinstance(chosen, Ending):
                return chosen
            parents = self.leaves.at(chosen)
            low, high, parent_of = children(self.scene.variables, parents)
            affordable = np.count_nonzero(np.cumsum(np.bincount(parent_of) - 1) <= limit - self.leaves.count)
            if not affordable:
                return Ending(False, f"The gap {gap:g} was not reached within the limit of {limit:,} tiles.")
            kept, measured = np.flatnonzero(parent_of < affordable), []
            for _, part in self._measure(low, high, kept, SAMPLES_A_CHILD):
                measured.append(part)
                yield
            tiles = Tiles.joined(measured)
            inherit(tiles, parents.at(parent_of[kept]), bool(self.plan.correlated) and not self.scene.classes)
            self._replace(chosen[:affordable], tiles)

    def _replace(self, rows: Indices, tiles: Tiles) -> None:
        self.leaves.split(rows, tiles)
        self._record(tiles)
        self.highest = np.array([errors.max() for errors in self.columns("bound").T])

    def _record(self, tiles: Tiles) -> None:
        self.bounded += len(tiles.status)
        self.lower = np.fmax(self.lower, tiles.sampled.max(axis=0))
        self.columns = self.leaves.snapshot()

    def _measure(
        self, low: Array, high: Array, rows: Indices, samples: int
    ) -> Iterator[tuple[Indices, Tiles]]:
        """Each batch of `rows`, in order, with what was measured for those rows of `low` and `high`."""
        size, before = self.gauge.batch_size, self.bounded
        parts = {before + start: rows[start : start + size] for start in range(0, len(rows), size)}
        batches = (
            Batch(low[p], high[p], samples, (self.plan.seed, number), self.peaks)
            for number, p in parts.items()
        )
        if self.workers:
            results = self.workers.map(batches, len(parts), self.check_cancelled)
        else:
            results = (self.gauge(batch, self.check_cancelled) for batch in batches)
        for part, tiles in zip(parts.values(), results, strict=True):
            self.check_cancelled()
            yield part, tiles

    def _probe(self, states: Array) -> Tiles:
        return self.gauge(Batch(states, states, 1, (self.plan.seed,)), self.check_cancelled)
