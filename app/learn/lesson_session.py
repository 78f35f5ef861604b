"""The time for which lessons and challenges have a tab's Debug page."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ...engine.cancellation import CancelCheck
from ...views.scene import HiddenHints
from ..workbench.bench import Workbench
from ..workbench.history import History, Mark
from ..workbench.view import View
from ..workbench.worker import Order
from .choices import Choices


class Stay(NamedTuple):
    """One problem's time on the page."""

    first: Callable[[View], View]
    """Makes its first view from the one before. It runs on the worker, and may take time."""
    shows: Callable[[View], bool]
    """Whether a view is of this problem. A person can open another meanwhile."""
    oversee: Callable[[View], View]
    """It has the last word on each view that is, so hints stay hidden through undo and redo."""
    history: History


class LessonSession:
    """The person's own work is set aside with its history, and comes back at the end.

    So undo never leads out of a guide's problem, and none is ever left on the page with its hints shown.
    """

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._wanted: Stay | None = None
        self._away: tuple[Stay, View, History] | None = None
        """The stay that is on the page, and what it has displaced."""
        self._aside = Choices.of(bench.view)
        """During a stay, the choices of whichever is not on the page: the stay, or the person's own work."""

    @property
    def own_view(self) -> View:
        """The person's own work, whether it is on the page or set aside."""
        away, view = self._away, self._bench.view
        return away[1] if away and away[0].shows(view) else view

    def choose(self, choices: Choices) -> None:
        """Change `own_view`."""

        def change(view: View) -> View:
            if (away := self._away) and away[0].shows(view):
                self._away, self._aside = (away[0], choices.on(away[1]), away[2]), choices
                return view
            self._bench.stuck = {}
            return choices.on(view)

        self._bench.update(change)

    def open(self, stay: Stay) -> None:
        bench, self._wanted = self._bench, stay

        def run(check_cancelled: CancelCheck) -> None:
            view = stay.first(bench.view)
            check_cancelled()

            def enter(_: View) -> View:
                own, history = self._own_work()
                self._away = stay, own, history
                self._equip(stay.history, self._overseer(stay, Choices.of(own)))
                return view

            if self._wanted is stay:
                bench.update(enter)
                bench.examine(check_cancelled)

        bench.worker.stop()
        bench.worker.order(Order(run, "Loading"))

    def end(self) -> None:
        def leave(_: View) -> View:
            own, history = self._own_work()
            self._away = None
            self._equip(history, None)
            return own

        def put_back(_: CancelCheck) -> None:
            if self._away:
                bench.update(leave)

        bench = self._bench
        if self._wanted is None:
            return
        if self._away is None or self._away[0].shows(bench.view):
            bench.worker.stop()
        bench.worker.order(Order(put_back))  # With no label, nothing that is opened next abandons it.
        self._wanted = None
        bench.worker.order(Order(bench.examine, "Bounding"))

    def _own_work(self) -> tuple[View, History]:
        """What was set aside, or on top of that whatever a person has opened since."""
        view = self._bench.view
        if self._away is None:
            return view, self._bench.history
        stay, before, history = self._away
        if stay.shows(view):
            return before, history
        history.record(Mark(before.moment, before.selection.node))
        return view, history

    def _overseer(self, stay: Stay, own: Choices) -> Callable[[View], View]:
        """A problem that a person opens meanwhile has their own choices. Undo brings back the stay's."""
        inside, self._aside = True, own

        def oversee(view: View) -> View:
            nonlocal inside
            if stay.shows(view) != inside:
                view = self._aside.on(replace(view, hidden=HiddenHints.NONE, moves=None))
                inside, self._aside = not inside, Choices.of(self._bench.view)
            return stay.oversee(view) if inside else view

        return oversee

    def _equip(self, history: History, overseer: Callable[[View], View] | None) -> None:
        bench = self._bench
        bench.history, bench.overseer, bench.stuck, bench.notice = history, overseer, {}, None
