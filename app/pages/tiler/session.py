"""The Tiler page's state in one tab, with its tasks: the run, the pictures, the detector, an estimate."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import NamedTuple

from ....engine.cancellation import CancelCheck
from ....engine.errors import InputError
from ....engine.graph.network import Network
from ....engine.tiler.forecast import Forecast, forecast
from ....engine.tiler.plan import Plan
from ....engine.tiler.run import run_tiles
from ....engine.tiler.scene import Scene
from ....engine.tiler.tile_proof import TileProof, with_proofs
from ....engine.tiler.tiling import Tiling
from ....sample_models.scenes import SCENES, described_scene, is_shipped, network_name, shipped_network
from ....views.numbers import numbered
from ....views.tiler.network import map_name
from ....views.tiler.sweep import Trial
from ....views.tiler.verdict import advised_gap
from ...quotas.turns import current_limits
from ...session.latest_task import LatestTask
from ...session.recovery import Kept, Recovery
from .atlas import Atlas
from .kept_maps import KeptMaps, map_work
from .painting import Finding, Memo, Painting, detect, paint
from .state import TilerStart, TilerState, check_comparable

_COARSE_TO_FINE = (4, 2, 1)
"""The first maps of a scene, as multiples of its suggested cell."""
_WARM_UP = 32
"""A grid this much coarser goes first, unseen, so that compiling is not counted as a map's time."""
_PAINTING_SHARE = 0.2
"""The most of a run's time that goes into showing it."""


class _Subject(NamedTuple):
    """What a run maps, and under which label."""

    label: str
    scene: Scene
    network: Network
    network_name: str


class Estimate(NamedTuple):
    """The refinement that is offered beside a map, and its cost once that is known."""

    tiling: Tiling
    plan: Plan
    forecast: Forecast | None = None


class TilerSession:
    def __init__(
        self,
        start: TilerStart,
        recovery: Recovery,
        changed: Callable[[], None],
        complain: Callable[[str], None],
        atlas: Atlas | None = None,
    ) -> None:
        self.state: TilerState | None = None
        self.painting: Painting | None = None
        self.finding: Finding | None = None
        self.estimate: Estimate | None = None
        self.activity: str | None = None
        self.resets = 0
        """Counts the times that the page's fields must drop what was entered, and show this state again."""
        self.scenes = SCENES | ({start.scene.name: start.scene} if start.scene and start.network else {})
        """Those on offer."""
        self.parked: dict[str, TilerState] = {}
        """The maps that were turned away from, by their labels."""
        self._store = KeptMaps(recovery, complain)
        self.kept = self._store.kept()
        """The maps that can be restored, and are not open here."""
        self._changed, self._lock = changed, threading.Lock()
        self._complain, self._coming = complain, ""
        self._runner = LatestTask(changed, self._fail)
        self._painter, self._detector, self._forecaster = (LatestTask(changed, complain) for _ in range(3))
        self._paint_memo, self._detect_memo = Memo(), Memo()
        self._sizes, self._painting_seconds = ((300, 300), (200, 150)), 0.0
        self._start, self._limits = start, current_limits()
        self._shipped_network = atlas.shipped_network if atlas else shipped_network
        self._run_tiles = atlas.run_tiles if atlas else run_tiles
        self._forecast = atlas.forecast if atlas else forecast
        self.opening = (
            (start.result_name if start.earlier else f"{start.result.scene.name} (from the file)")
            if start.result
            else start.scene.name
            if start.scene
            else next(iter(SCENES))
        )
        """The label of the first map."""
        self._awaited: dict[str, Callable[[TilerState], TilerState]] = {}

    def start(self) -> None:
        if (result := self._start.result) is not None:
            scene, earlier = self._start.scene, self._start.earlier
            beside = earlier and (earlier[0], lambda: earlier[1])
            self.show(self.opening, lambda: (scene, result), beside=beside)
        else:
            self.choose(self.opening)

    @property
    def running(self) -> bool:
        return self._runner.busy

    @property
    def busy(self) -> bool:
        return any(task.busy for task in self._tasks)

    @property
    def _tasks(self) -> tuple[LatestTask, ...]:
        """Each comes before those that it starts, so that no moment between them looks like rest."""
        return self._runner, self._painter, self._detector, self._forecaster

    @property
    def picked(self) -> str:
        """The entry of the list of scenes that is being opened, or else that of the map on screen, if any."""
        state = self.state
        return (self._coming if self.running else "") or (state.label if state else "")

    def reset_fields(self) -> None:
        self.resets += 1
        self._changed()

    def works(self) -> set[str]:
        """The names for recovery of all its maps."""
        works = set[str]()
        for state in filter(None, (self.state, *self.parked.copy().values())):
            works.add(map_work(state.tiling, state.tiling.plan, state.recorded))
            works.update(map_work(state.tiling, trial.plan, trial.recorded) for trial in state.trials)
        return works

    def update(self, change: Callable[[TilerState], TilerState]) -> None:
        with self._lock:
            if (old := self.state) is not None:
                self._become(change(old))

    def resize(self, maps: tuple[int, int], trusted: tuple[int, int]) -> None:
        most = self._limits.map_side if self._limits else max(*maps, *trusted)
        self._sizes = (min(maps[0], most), min(maps[1], most)), (min(trusted[0], most), min(trusted[1], most))
        self.update(lambda state: state)

    def choose(self, label: str) -> None:
        """Return to a map, or begin one of a scene that is on offer."""

        def resume(_: CancelCheck) -> None:
            with self._lock:
                if label in self.parked:
                    self._become(self.parked.pop(label), fresh=True)

        if label in self.parked:
            self._run(resume, "Loading", label)
        elif self.state and self.state.label == label:
            if self.picked != label:
                self.stop()
        elif label not in self.scenes:
            self.reset_fields()
        else:
            scene, start = self.scenes[label], self._start
            if scene is start.scene and start.network:
                self.begin(label, scene, start.network_name, lambda: start.network)
            else:
                self.begin(label, scene, network_name(scene), lambda: self._shipped_network(scene))

    def turn_to(self, label: str, change: Callable[[TilerState], TilerState]) -> None:
        """Choose a map, and make a change to it as soon as it is there."""
        with self._lock:
            self._awaited = {label: change}
            if self.state and self.state.label == label:
                self._become(self.state)
                return
        if self.state or label != self.opening:
            self.choose(label)

    def begin(self, label: str, scene: Scene, name: str, load: Callable[[], Network | None]) -> None:
        """Map a scene, from a very coarse grid on. If that cannot start, the open map stays.

        `name` is that of the network's file. A label that another network has gets a number.
        """

        def run(check_cancelled: CancelCheck) -> None:
            subject = _Subject(label, scene, _network(load(), scene), name)
            cell = Plan().settled(scene).cell or ()
            warm_up, first, *finer = (
                Plan(tuple(factor * width for width in cell)) for factor in (_WARM_UP, *_COARSE_TO_FINE)
            )
            *_, tiling = self._snapshots(subject, warm_up, None, check_cancelled)
            subject = subject._replace(label=self._label_for(label, tiling))
            if (known := self._state_of(subject.label)) and known.trials:
                self._adopt(known.label, scene, known.tiling, known.recorded)
                return
            self._map(subject, first, None, False, check_cancelled, keep=False)
            for plan in finer:  # Each takes the last one's place on screen once it is whole.
                for tiling in self._snapshots(subject, plan, None, check_cancelled):
                    self._report("A finer map", tiling)
                self._adopt(subject.label, scene, tiling, False)
            if not is_shipped(scene.name, subject.network):  # Any tab makes that map unasked.
                self._store.keep(tiling, False)

        self._run(run, "Starting", label)

    def show(
        self,
        label: str | None,
        load: Callable[[], tuple[Scene | None, Tiling]],
        recorded: bool = True,
        entry: str = "",
        beside: tuple[str, Callable[[], Tiling]] | None = None,
    ) -> None:
        """Open a saved result. Its label is by default its scene and its network.

        `entry` stands for it in the list of scenes until then, if that is not its label. `beside` is another
        result to compare it with, after its label.
        """

        def run(_: CancelCheck) -> None:
            scene, tiling = load()
            own, other = label or map_name(tiling), ""
            if beside:
                check_comparable(earlier := beside[1](), tiling)
                self._adopt(other := self._label_for(beside[0], earlier), scene, earlier, recorded)
            own = self._label_for(f"{own} (second)" if own == other else own, tiling)
            self._adopt(own, scene, tiling, recorded)
            if other:
                self.update(lambda state: replace(state, beside=other))
            self.reset_fields()

        self._run(run, "Loading", entry or label or "")

    def with_scene(self, tiling: Tiling) -> tuple[Scene | None, Tiling]:
        """A result and its scene, if that is on offer."""
        return described_scene(tiling.scene, self._start.scene), tiling

    def restore(self, kept: Kept) -> None:
        self.show(None, lambda: self.with_scene(self._store.read(kept)), kept.unchecked, kept.work)

    def show_shipped(self, label: str, scene: Scene, plan: Plan) -> None:
        """Open one map of a shipped scene and its network, once that is whole."""

        def run(check_cancelled: CancelCheck) -> None:
            subject = _Subject(
                label, scene, _network(self._shipped_network(scene), scene), network_name(scene)
            )
            *_, tiling = self._snapshots(subject, plan, None, check_cancelled)
            self._adopt(label, scene, tiling, False, for_lesson=True)

        self._run(run, "Starting")

    def run(self, plan: Plan, keep: bool = True) -> bool:
        """Map the open scene with a plan. An earlier run of that plan goes on, or is shown if it finished.

        Returns whether there is anything to compute. With `keep`, the map is kept for recovery.
        """
        state = self.state
        if state is None or (scene := state.scene) is None:
            raise InputError("that needs the scene's code: open the result with --scene module:Name")
        plan = self._allowed(plan, scene)
        subject = _Subject(state.label, scene, state.tiling.network, state.tiling.network_name)

        def run(check_cancelled: CancelCheck) -> None:
            now = self._state_of(state.label) or state  # A run that this one interrupted has got further.
            # A file's finished map is computed anew, beside it, as its bounds are only claims.
            recorded = now.recorded and plan == now.tiling.plan and not now.tiling.complete
            earlier = self._earlier(now, plan, recorded) or now.start_for(plan)
            if earlier and earlier.complete and earlier.plan == plan:
                self._adopt(now.label, scene, earlier, recorded)
            else:
                self._map(subject, plan, earlier, recorded, check_cancelled, keep)

        self._run(run, "Starting")
        return not ((trial := state.trial(plan, False)) and trial.progress is None)

    def prove(self, label: str, proof: TileProof) -> bool:
        """Put a proof into a map, and into later ones of its network. Returns whether it lowers a bound."""
        with self._lock:
            if (old := self._state_of(label)) is None:
                return False
            tiling = with_proofs(old.tiling, [proof])
            state = replace(old, tiling=tiling, proofs=(*old.proofs, proof))
            state = state if state.live else state.listed()
            if old is self.state:
                self._become(state)
            else:
                self.parked[label] = state
        if tiling is not old.tiling and not state.live:
            self._store.hold(tiling, state.recorded)
            self._store.keep(tiling, state.recorded)
        return tiling is not old.tiling

    def comparable(self, state: TilerState) -> dict[str, Tiling]:
        """The other maps of its scene, by their labels."""
        others = ((label, it) for label, it in self.parked.copy().items() if not it.for_lesson)
        return {label: it.tiling for label, it in others if it.tiling.scene.matches(state.tiling.scene)}

    def show_trial(self, trial: Trial) -> None:
        """Turn to the map of an earlier run of the open scene."""
        if (state := self.state) is None or (trial.plan, trial.recorded) == (
            state.tiling.plan,
            state.recorded,
        ):
            return

        def run(_: CancelCheck) -> None:
            if tiling := self._earlier(state, trial.plan, trial.recorded):
                self._adopt(state.label, state.scene, tiling, trial.recorded)
                self.reset_fields()
            elif trial.recorded:
                raise InputError("that map was too large to stay in memory: drop its file again")
            else:
                self.run(trial.plan)

        self._run(run, "Loading")

    def stop(self) -> None:
        self._runner.stop()
        self._forecaster.stop()
        self._coming = ""
        self.reset_fields()

    def close(self, wait: float = 0) -> None:
        for task in self._tasks:
            task.close(wait)

    def _run(self, task: Callable[[CancelCheck], None], activity: str, coming: str = "") -> None:
        """`coming` is the entry of the list of scenes that the task opens, if it is not the present one."""

        def run(check_cancelled: CancelCheck) -> None:
            self._forecaster.stop()
            try:
                task(check_cancelled)
            finally:
                self._estimate()

        self.activity, self._coming = activity, coming
        self._runner.start(run)
        self._changed()

    def _allowed(self, plan: Plan, scene: Scene) -> Plan:
        return (_limited(plan, scene, self._limits.tiles) if self._limits else plan).settled(scene)

    def _estimate(self) -> None:
        """Work out the cost of any refinement on offer. A fault is left for that run to report."""
        state, known = self.state, self.estimate
        if state and known and known.tiling is state.tiling and known.forecast:
            return
        with self._lock:
            self.estimate = None
        if state is None or (scene := state.scene) is None or (gap := advised_gap(state.tiling)) is None:
            return
        tiling = state.tiling
        try:
            self.estimate = asked = Estimate(tiling, self._allowed(Plan(gap=gap), scene))
        except InputError:
            return

        def run(check_cancelled: CancelCheck) -> None:
            found = None
            with suppress(InputError):
                cost = self._forecast(scene, tiling, asked.plan, check_cancelled)
                found = asked._replace(forecast=cost._replace(seconds=cost.seconds * (1 + _PAINTING_SHARE)))
            with self._lock:
                if self.estimate is asked:
                    self.estimate = found

        self._forecaster.start(run)

    def _fail(self, message: str) -> None:
        self._complain(message)
        self.reset_fields()

    def _state_of(self, label: str) -> TilerState | None:
        state = self.state
        return state if state and state.label == label else self.parked.get(label)

    def _label_for(self, label: str, tiling: Tiling) -> str:
        """The label, with a number if a map of another scene or network has it."""
        return next(
            each
            for each in numbered(label)
            if (state := self._state_of(each)) is None or state.fits_map(tiling)
        )

    def _earlier(self, state: TilerState, plan: Plan, recorded: bool) -> Tiling | None:
        if (plan, recorded) == (state.tiling.plan, state.recorded):
            return state.tiling
        return self._store.find(state.tiling, plan, recorded) if state.trial(plan, recorded) else None

    def _snapshots(
        self, subject: _Subject, plan: Plan, resume: Tiling | None, check_cancelled: CancelCheck
    ) -> Iterator[Tiling]:
        for tiling in self._run_tiles(subject.scene, subject.network, plan, resume, check_cancelled):
            yield tiling.named(subject.network_name)

    def _map(
        self,
        subject: _Subject,
        plan: Plan,
        resume: Tiling | None,
        recorded: bool,
        check_cancelled: CancelCheck,
        keep: bool,
    ) -> None:
        """Run, and show the map as it fills in. What was computed stays if the run is stopped."""
        snapshots, due = self._snapshots(subject, plan, resume, check_cancelled), 0.0
        tiling, saved = next(snapshots), time.monotonic()
        try:
            self._adopt(subject.label, subject.scene, tiling, recorded, live=True)
            for tiling in snapshots:
                self._report("Mapping", tiling)
                if time.monotonic() >= due:
                    self._adopt(subject.label, subject.scene, tiling, recorded, live=True)
                    due = time.monotonic() + self._painting_seconds / _PAINTING_SHARE
                if keep and time.monotonic() >= saved + self._store.interval:
                    self._store.keep(tiling, recorded)
                    saved = time.monotonic()
        finally:
            tiling = self._adopt(subject.label, subject.scene, tiling, recorded)
            if keep:
                self._store.keep(tiling, recorded)

    def _adopt(
        self,
        label: str,
        scene: Scene | None,
        tiling: Tiling,
        recorded: bool,
        live: bool = False,
        for_lesson: bool = False,
    ) -> Tiling:
        """Show a map under its label, with its proofs. Unless a run adds to it, it is among the trials."""
        if known := self._state_of(label):
            tiling = with_proofs(tiling, known.proofs)
        if ended := bool(tiling.done) and not live:
            self._store.hold(tiling, recorded)
        with self._lock:
            old = self._state_of(label)
            state = old or replace(TilerState.of(label, scene, tiling), for_lesson=for_lesson)
            state = replace(state, tiling=tiling, live=live, recorded=recorded)
            self._become(state.listed() if ended else state, fresh=old is None or old is not self.state)
        return tiling

    def _report(self, what: str, tiling: Tiling) -> None:
        self.activity = f"{what}: {tiling.progress:.0%}"
        self._changed()

    def _become(self, state: TilerState, fresh: bool = False) -> None:
        """Called with the lock held."""
        old, (size, trusted_size) = self.state, self._sizes
        if change := self._awaited.pop(state.label, None):
            state = change(state)
        if fresh:
            self._coming = ""
            self.resets += 1
        if old and old.label != state.label:
            self.parked[old.label] = old
            self.parked.pop(state.label, None)
            if self._limits and len(self.parked) > self._limits.maps:
                del self.parked[next(iter(self.parked))]
        fits = old.fits + 1 if old and fresh else state.fits
        self.state = state = replace(state, window=replace(state.window, size=size), fits=fits)
        if fresh or (old and old.trials is not state.trials):
            works = self.works()
            self.kept = [kept for kept in self._store.kept() if kept.work not in works]

        def repaint(_: CancelCheck) -> None:
            started = time.monotonic()
            self.painting = paint(
                state, trusted_size, self._paint_memo, self.comparable(state).get(state.beside)
            )
            self._painting_seconds = min(time.monotonic() - started, 0.6)
            self._changed()

        self._painter.start(repaint)
        if not old or _checked(old) != _checked(state):
            self._check(state, keep=bool(old and old.tiling is state.tiling))
        self._changed()

    def _check(self, state: TilerState, keep: bool) -> None:
        scene = state.scene
        if not keep:
            self.finding = None

        def run(_: CancelCheck) -> None:
            finding = None
            try:
                if scene and scene.certified and state.settled:
                    finding = detect(state, scene, self._detect_memo)
            finally:  # If the check fails, the last input's finding must not pass for this one's.
                with self._lock:
                    if self.state and _checked(self.state) == _checked(state):
                        self.finding = finding

        self._detector.start(run)


def _network(network: Network | None, scene: Scene) -> Network:
    if network is None:
        raise InputError(f"no network ships with the scene {scene.name}")
    return network


def _limited(plan: Plan, scene: Scene, most: int) -> Plan:
    widths = zip(scene.variables, plan.settled(scene).cell or (), strict=True)
    if prod(max((v.high - v.low) / width + v.discrete, 1) for v, width in widths) > most:
        raise InputError(f"this classroom server takes a grid of up to {most:,} tiles: expected wider cells")
    return plan if plan.gap is None else replace(plan, max_tiles=min(plan.max_tiles, most))


def _checked(state: TilerState) -> tuple[object, ...]:
    """What the detector's finding depends on."""
    return state.tiling, state.live, state.probe, state.window.axes
