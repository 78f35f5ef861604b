"""The commands of the Debug page.

Selecting takes effect at once. Whatever changes the moment goes to the worker, in the order it was asked for.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...engine.cancellation import CancelCheck
from ...engine.challenges.moves import describe, foul
from ...engine.domains.subproblem import SubProblem
from ...engine.errors import InputError
from ...engine.forms.robustness import robustness_of
from ...engine.proofs.fixes import Fix
from ...engine.proofs.tree import ProofTree
from ...engine.search.auto.attacks import LAST_WAVE
from ...engine.search.options import AUTO, Tactic
from ...engine.traces.routes import Route
from ...views.numbers import count
from . import evidence, refining, trials, walking
from .base_session import BaseSession
from .history import Mark, Moment, SampleChoice
from .state import SessionState
from .worker import ATTACKING, FINISHING, PROVING, RUNNING, Order


class DebugSession(BaseSession):
    _waves = 0
    certificate: evidence.Certificate | None = None

    def start(self) -> None:
        self._order(self.examine, "Bounding")
        self.worker.start()

    def open(self, load: Callable[[], Moment]) -> None:
        """Turn to another problem. The open work stays if that fails, and undo returns to it if not."""

        def run(check_cancelled: CancelCheck) -> None:
            moment = load()
            check_cancelled()
            before, form = self.mark(), self.state.names.form
            if form and not moment.length and (other := robustness_of(moment.trace.problem)):
                moment = replace(
                    moment, radius_trial=other.centre == form.centre and other.radius != form.radius
                )
            self.show(moment)
            self.history.record(before)
            self.notice = None
            self.examine(check_cancelled)

        self.worker.stop()
        self._order(run, "Loading")

    def use(self, tactic: Tactic) -> None:
        """Change the strategy. Behind the end of the trace, the next Step then decides afresh."""

        def change(state: SessionState) -> SessionState:
            moment = replace(state.moment, diverged=state.moment.cursor < state.moment.length)
            return replace(state, tactic=tactic, moment=moment)

        running = self.worker.activity == RUNNING
        self.stuck = {}
        self.update(change)
        if running:
            self.worker.stop_run()
            self.run()

    def step(self) -> None:
        instant = refining.replays(self.state) and not self.worker.occupied
        self._navigate(partial(refining.step, self), None if instant else "Stepping")

    def back(self) -> None:
        self._navigate(lambda _: self.seek(self.state.moment.cursor - 1))

    def scrub(self, cursor: int) -> None:
        def run(check_cancelled: CancelCheck) -> None:
            if cursor != self.state.moment.cursor:
                self.seek(cursor)
                self.leave_empty(check_cancelled)

        self._navigate(run)

    def undo(self) -> None:
        self._navigate(lambda _: self._return(self.history.undo(self.mark())))

    def redo(self) -> None:
        self._navigate(lambda _: self._return(self.history.redo(self.mark())))

    def run(self) -> None:
        self._order(
            lambda check_cancelled: refining.run(self, self.state.tactic, check_cancelled, "Run"), RUNNING
        )

    def finish(self) -> None:
        """Hand the open sub-problems over to `auto`. The strategy for Step stays as it is."""
        if not self.state.may_finish:
            raise InputError("Finish tightens, and that is not one of the moves here")
        self._navigate(partial(refining.run, self, AUTO, button="Finish"), FINISHING)

    def fix(self, node: int, condition: int, fix: Fix) -> None:
        """Make a person's fix. If the node has been divided, the trace goes back to just before that."""
        state, trace = self.state, self.state.snapshot.trace
        if state.moves and (what := foul(state.moves, fix, trace.subproblem(node), trace.problem)):
            raise InputError(f"that fix {what}, but here a fix must {describe(state.moves)}")
        self._navigate(partial(refining.fix_by_hand, self, state, node, condition, fix), "Applying the fix")

    def attack(self, node: int) -> None:
        """Attack the node's input box harder than the last time."""
        self._waves = min(self._waves + 1, LAST_WAVE)
        self._navigate(partial(trials.attack, self, node, self._waves), ATTACKING)

    def refute(self, record: Callable[[ProofTree], None]) -> None:
        """Have `record` put a person's own counterexample into a copy of the trace, if it has none yet."""
        self._navigate(partial(trials.try_input, self, self.state, record), "Confirming")

    def prove(self, sub: SubProblem, condition: int) -> None:
        """Settle the likely safe abstractions. The trace stays as it is."""
        self._navigate(partial(trials.settle, self, self.state, sub, condition), PROVING)

    def check(self) -> None:
        """Prove again what an opened file records, and go on from the recomputed bounds."""
        self._navigate(partial(trials.check_claims, self), "Checking")

    def certify(self) -> None:
        """Make and check a certificate of the proof on screen."""

        def run(check_cancelled: CancelCheck) -> None:
            self.certificate = evidence.certified(self, check_cancelled)

        self._navigate(run, "Certifying")

    def check_certificate(self, file: Path) -> None:
        self._navigate(partial(evidence.check_certificate, self, file), "Checking the certificate")

    def import_run(self, files: Sequence[Path]) -> None:
        self._navigate(partial(evidence.import_run, self, files), "Importing")

    def follow(
        self,
        sample: SampleChoice | None,
        cursor: int | None,
        route: Route,
        select: Callable[[SessionState], SessionState],
    ) -> None:
        """Go from a root down the fixes that a link names. Those that the trace lacks are made as by hand."""

        def run(check_cancelled: CancelCheck) -> None:
            self.examine(check_cancelled)
            if sample is None or sample == self.state.moment.sample:  # If not, the page has said why.
                walking.follow(self, cursor, route, select, check_cancelled)

        self._navigate(run, "Following the link")

    def remake(self, route: Route) -> None:
        """Bring back the sub-problem of a detached bookmark."""

        def run(check_cancelled: CancelCheck) -> None:
            if route in self.state.moment.detached:  # An earlier order may have brought it back.
                walking.remake(self, route, check_cancelled)

        self._navigate(run, "Applying the fixes")

    def _order(self, run: Callable[[CancelCheck], None], label: str | None) -> None:
        self.worker.order(Order(run, label))
        if label:
            self.changed()

    def _navigate(self, run: Callable[[CancelCheck], None], label: str | None = None) -> None:
        """Taking the controls ends a run."""
        self.worker.stop_run()
        self._order(run, label)

    def _return(self, mark: Mark | None) -> None:
        if mark is None:
            return
        before = self.state.moment
        self.show(*mark)
        now = self.state.moment
        if now.work == before.work and (more := len(now.detached.keys() - before.detached.keys())):
            self.tell(f"What was taken back had {count(more, 'bookmark')}, still listed under “Go to…”.")
