"""The time for which lessons and challenges have a session's Debug page."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ...engine.cancellation import CancelCheck
from ...views.debug.models.node import HiddenHints
from ..session.choices import Choices
from ..session.debug_session import DebugSession
from ..session.history import History, Mark
from ..session.state import SessionState
from ..session.worker import Order


class Stay(NamedTuple):
    """One problem's time on the page."""

    first: Callable[[SessionState], SessionState]
    """Makes its first state from the one before. It runs on the worker, and may take time."""
    shows: Callable[[SessionState], bool]
    """Whether a state is of this problem. A person can open another meanwhile."""
    oversee: Callable[[SessionState], SessionState]
    """It has the last word on each state that is, so hints stay hidden through undo and redo."""
    history: History


class LessonSession:
    """The person's own work is set aside with its history, and comes back at the end.

    So undo never leads out of a guide's problem, and none is ever left on the page with its hints shown.
    """

    def __init__(self, debug: DebugSession) -> None:
        self._debug = debug
        self._wanted: Stay | None = None
        self._away: tuple[Stay, SessionState, History] | None = None
        """The stay that is on the page, and what it has displaced."""
        self._aside = Choices.of(debug.state)
        """During a stay, the choices of whichever is not on the page: the stay, or the person's own work."""

    @property
    def own_state(self) -> SessionState:
        """The person's own work, whether it is on the page or set aside."""
        away, state = self._away, self._debug.state
        return away[1] if away and away[0].shows(state) else state

    def choose(self, choices: Choices) -> None:
        """Change `own_state`."""

        def change(state: SessionState) -> SessionState:
            if (away := self._away) and away[0].shows(state):
                self._away, self._aside = (away[0], choices.on(away[1]), away[2]), choices
                return state
            self._debug.stuck = {}
            return choices.on(state)

        self._debug.update(change)

    def open(self, stay: Stay) -> None:
        debug, self._wanted = self._debug, stay

        def run(check_cancelled: CancelCheck) -> None:
            state = stay.first(debug.state)
            check_cancelled()

            def enter(_: SessionState) -> SessionState:
                own, history = self._own_work()
                self._away = stay, own, history
                self._equip(stay.history, self._overseer(stay, Choices.of(own)))
                return state

            if self._wanted is stay:
                debug.update(enter)
                debug.examine(check_cancelled)

        debug.worker.stop()
        debug.worker.order(Order(run, "Loading"))

    def end(self) -> None:
        def leave(_: SessionState) -> SessionState:
            own, history = self._own_work()
            self._away = None
            self._equip(history, None)
            return own

        def put_back(_: CancelCheck) -> None:
            if self._away:
                debug.update(leave)

        debug = self._debug
        if self._wanted is None:
            return
        if self._away is None or self._away[0].shows(debug.state):
            debug.worker.stop()
        debug.worker.order(Order(put_back))  # With no label, nothing that is opened next abandons it.
        self._wanted = None
        debug.worker.order(Order(debug.examine, "Bounding"))

    def _own_work(self) -> tuple[SessionState, History]:
        """What was set aside, or on top of that whatever a person has opened since."""
        state = self._debug.state
        if self._away is None:
            return state, self._debug.history
        stay, before, history = self._away
        if stay.shows(state):
            return before, history
        history.record(Mark(before.moment, before.selection.node))
        return state, history

    def _overseer(self, stay: Stay, own: Choices) -> Callable[[SessionState], SessionState]:
        """A problem that a person opens meanwhile has their own choices. Undo brings back the stay's."""
        inside, self._aside = True, own

        def oversee(state: SessionState) -> SessionState:
            nonlocal inside
            if stay.shows(state) != inside:
                state = self._aside.on(replace(state, hidden=HiddenHints.NONE, moves=None))
                inside, self._aside = not inside, Choices.of(self._debug.state)
            return stay.oversee(state) if inside else state

        return oversee

    def _equip(self, history: History, overseer: Callable[[SessionState], SessionState] | None) -> None:
        debug = self._debug
        debug.history, debug.overseer, debug.stuck, debug.notice = history, overseer, {}, None
