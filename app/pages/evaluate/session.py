"""What a tab's Evaluate page holds, and the background work that fills it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ....engine.cancellation import CancelCheck
from ....engine.evaluation.evaluate import run_saving
from ....engine.evaluation.hardness import hardest_radius, hardness
from ....engine.evaluation.record import Evaluation, Outcome
from ....engine.evaluation.resuming import take_over
from ....engine.evaluation.running import Progress, Runner
from ....views.evaluate.hardness import Profile
from ....views.names import Names
from ...session.faults import guarded
from ...session.history import new_work
from ...session.latest_task import LatestTask
from .keeping import KeptEvaluation, kept_evaluations, start_keeping
from .setup import Setup

_REDRAW_SECONDS = 0.7


class Selection(NamedTuple):
    """Places among the evaluation's radii, networks and methods, and the gallery's filters."""

    radius: int
    network: int
    method: int
    outcome: Outcome | None = None
    label: int | None = None
    page: int = 0


@dataclass(eq=False)
class Shown:
    """Background work writes only to the one that it was started for."""

    evaluation: Evaluation
    selection: Selection
    work: str | None = None
    """Names its folder, if this tab has run it."""
    chosen: bool = False
    """Whether the person has changed the selection."""
    profiles: dict[tuple[int, int, int], Profile | str] = field(default_factory=dict)
    """By radius, network and method. A text says why there is none."""

    def look_at_hardest(self) -> None:
        """The network and the radius with the most undecided inputs."""
        evaluation, method = self.evaluation, self.selection.method
        unknown = [evaluation.counts(name, method).unknown.max() for name in evaluation.networks]
        network = unknown.index(max(unknown))
        outcome = Outcome.UNKNOWN if unknown[network] else None
        self.selection = Selection(hardest_radius(evaluation, network, method), network, method, outcome)


class EvaluateSession:
    def __init__(
        self,
        start: Evaluation | None,
        folder: Path | None,
        changed: Callable[[], None],
        complain: Callable[[str], None],
    ) -> None:
        """Runs are kept in `folder`, if there is one."""
        self._folder, self._changed = folder, changed
        self._runner, self._profiler = LatestTask(changed, complain), LatestTask(changed, complain)
        self.setup = Setup()
        self.shown: Shown | None = None
        self.progress: Progress | None = None
        if start:
            self.show(start)

    @property
    def running(self) -> bool:
        return self._runner.busy

    @property
    def busy(self) -> bool:
        return self._runner.busy or self._profiler.busy

    def kept(self) -> list[KeptEvaluation]:
        return kept_evaluations(self._folder) if self._folder else []

    def stop(self) -> None:
        self._runner.stop()

    def close(self, wait: float = 0) -> None:
        for task in (self._runner, self._profiler):
            task.close(wait)

    def clear(self) -> None:
        self.stop()
        self._profiler.stop()
        self.setup, self.shown = Setup(), None

    def show(self, evaluation: Evaluation, work: str | None = None) -> None:
        """A saved evaluation. Other tabs may have it too, so a run goes on in a copy."""
        self.stop()
        shown = Shown(evaluation, Selection(0, 0, evaluation.method()), work)
        shown.look_at_hardest()
        self.setup, self.shown = Setup.of(evaluation), shown
        self._profile(shown)

    def select(self, shown: Shown, selection: Selection) -> None:
        shown.selection, shown.chosen = selection, True
        if not self.running:
            self._profile(shown)

    def run(self) -> None:
        """It goes on from all that is on screen and still holds."""
        setup, before = self.setup, self.shown

        def task(check_cancelled: CancelCheck) -> None:
            try:
                evaluation, options = setup.blank()
                whole = before and take_over(evaluation, before.evaluation)
                check_cancelled()
                middle = Selection(len(evaluation.radii) // 2, 0, evaluation.method())
                self.shown = shown = Shown(evaluation, middle, work := new_work())
                replacing = before.work if before and whole else None
                checkpoint = (
                    start_keeping(evaluation, self._folder, work, replacing) if self._folder else None
                )
                run_saving(
                    Runner(evaluation, options, cores=1), checkpoint, self._follower(), check_cancelled
                )
                if not shown.chosen:
                    shown.look_at_hardest()
            finally:
                if self.shown:
                    self._profile(self.shown)

        self._profiler.stop()  # It would take its share of the time limits.
        self.progress = None
        self._runner.start(task)

    def _follower(self) -> Callable[[Progress], None]:
        due = 0.0

        def follow(now: Progress) -> None:
            nonlocal due
            self.progress = now
            if time.monotonic() > due:
                due = time.monotonic() + _REDRAW_SECONDS
                self._changed()

        return follow

    def _profile(self, shown: Shown) -> None:
        evaluation, (radius, _, method, *_) = shown.evaluation, shown.selection
        keys = [(radius, network, method) for network in range(len(evaluation.networks))]

        def task(check_cancelled: CancelCheck) -> None:
            for key in keys:
                if key not in shown.profiles:
                    if found := _profile_of(evaluation, *key, check_cancelled):
                        shown.profiles[key] = found
                    check_cancelled()
                    self._changed()

        self._profiler.start(task)


def _profile_of(
    evaluation: Evaluation, place: int, network: int, method: int, check_cancelled: CancelCheck
) -> Profile | str | None:
    """None if it is interrupted."""
    radius, found = evaluation.radii[place], list[Profile | str]()

    def work() -> None:
        hard = hardness(evaluation, radius, network, method, check_cancelled=check_cancelled)
        names = Names.of(evaluation.problem(hard.inputs[0], radius, network))
        found.append(Profile(hard, [names.neuron(neuron) for neuron, _ in hard.neurons]))

    guarded(work, lambda fault: found.append(f"There is no diagnosis: {fault}"))
    return found[0] if found else None
