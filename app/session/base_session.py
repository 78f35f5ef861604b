"""A session's state, its history and its messages, and the few ways in which they change."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from ...engine.cancellation import CancelCheck
from ...engine.errors import Interrupted
from ...engine.proofs.snapshot import Verdict
from ...engine.proofs.steps import bound_roots
from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Tactic
from ...engine.search.ranking import Obstacle
from ...views.numbers import count
from .emptiness import nearest_with_inputs
from .history import History, Mark, Moment
from .state import SessionState
from .time_limit import TimeLimit
from .worker import Worker


class Notice(NamedTuple):
    text: str
    error: bool
    time: float
    lasting: bool = False
    """Whether it stays until the person does something, as an error does. They may be away when it comes."""


class BaseSession:
    """Any thread may `tell` and `update`. The other changes are for the worker's orders."""

    def __init__(self, moment: Moment, tactic: Tactic, changed: Callable[[], None] = lambda: None) -> None:
        """`changed` is called, from any thread, whenever there is something new to show."""
        self.state, self.history = SessionState.of(moment, tactic), History()
        self.first_tactic = tactic
        """If it has a user's strategy, that stays on offer."""
        self.domain = moment.trace.domain
        """The last that the person chose, in which any other problem opens."""
        self.overseer: Callable[[SessionState], SessionState] | None = None
        """It has the last word on every new state, so a guide's hints stay hidden through undo and redo."""
        self.notice: Notice | None = None
        self.progress: str | None = None
        self.time_limit = TimeLimit()
        self.stuck: dict[int, Obstacle] = {}
        """The open nodes that the present strategy has given up on."""
        self.changed, self._lock = changed, threading.Lock()
        self.worker = Worker(lambda: self.state, changed, lambda text: self.tell(text, error=True))

    def tell(self, text: str, error: bool = False, lasting: bool = False) -> None:
        self.notice = Notice(text, error, time.monotonic(), lasting)
        self.changed()

    def remark(self, text: str, since: float) -> None:
        """`tell`, after whatever has been told from that `time.monotonic()` on."""
        if (last := self.notice) and last.time >= since:
            self.tell(f"{last.text.rstrip('.')}. {text}", last.error, lasting=True)
        else:
            self.tell(text, lasting=True)

    def update(self, change: Callable[[SessionState], SessionState]) -> None:
        with self._lock:
            state, first = change(self.state), self.first_tactic
            if not state.tactic.loaded and state.tactic.strategy == first.strategy:
                state = replace(state, tactic=replace(state.tactic, own=first.own))
            self.state = overseer(state) if (overseer := self.overseer) else state
        self.worker.poke()
        self.changed()

    @contextmanager
    def reporting(self) -> Iterator[Callable[[str], None]]:
        """Gives the function by which long work says how far it has got."""

        def report(progress: str) -> None:
            if progress != self.progress:
                self.progress = progress
                self.changed()

        try:
            yield report
        finally:
            self.progress = None

    def mark(self) -> Mark:
        return Mark(self.state.moment, self.state.selection.node)

    def show(self, moment: Moment, node: int | None = None) -> None:
        self.stuck = {}
        self.update(lambda state: state.moved(moment, node))

    def seek(self, cursor: int) -> None:
        moment = self.state.moment
        if 0 <= cursor <= moment.length and cursor != moment.cursor:
            node = moment.trace.decision(cursor).node if cursor < moment.length else None
            self.show(replace(moment, cursor=cursor, diverged=False), node)

    def leave_empty(self, check_cancelled: CancelCheck) -> None:
        """If a proof has ended on an empty sub-problem, which has no pictures, select one near it.

        Finding that out may take as long as drawing the node, so it gives way to anything else.
        """
        state = self.state

        def unless_superseded() -> None:
            check_cancelled()
            if self.worker.queued or self.state.selection.node != state.selection.node:
                raise Interrupted

        if state.snapshot.verdict is Verdict.UNSAT:
            with suppress(Interrupted):
                node = nearest_with_inputs(
                    state.cache.watched(unless_superseded), state.snapshot, state.selection.node
                )
                self.update(lambda now: now.at(node) if now.selection.node == state.selection.node else now)

    def examine(self, check_cancelled: CancelCheck) -> None:
        """Bound the input boxes that have no bound yet."""
        state = self.state
        if (trace := state.moment.trace).examined < trace.roots:
            try:
                bound_roots(trace, state.cache.watched(check_cancelled))
            finally:
                self.update(lambda now: now.moved(now.moment, now.selection.node or None))

    def commit(self, draft: ProofTree, kept: int, linked: bool = False) -> None:
        """Show the extended trace, which shares its first `kept` fixes with the present one.

        Fixes that are `linked` came from a link, which makes them again, so they are no work to be kept.
        """
        before = self.mark()
        self.history.record(before)
        if (dropped := before.moment.length - kept) > 0:
            self.stuck = {}
            self.tell(
                f"This replaces {count(dropped, 'later fix', 'later fixes')}. Undo restores the old trace."
            )
        moment = before.moment.extended(draft)
        moment = (
            replace(moment, changed=before.moment.changed) if linked else replace(moment, radius_trial=False)
        )
        snapshot = moment.snapshot()
        fresh = (node for node in snapshot.open_nodes if node not in self.stuck and not snapshot.refutation)
        self.update(lambda state: state.moved(moment, next(fresh, None)))
