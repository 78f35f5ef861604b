"""The playground's state. The card has the design of the problem on the page, or of the one about to be."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import htpy as h

from ....engine.cancellation import CancelCheck
from ....engine.errors import InputError
from ....engine.forms.design import Design, Designed, design_of
from ....engine.proofs.tree import ProofTree
from ....engine.specs.problem import Problem
from ....views.numbers import count
from ....views.playground.network import Place
from ...session.debug_session import DebugSession
from ...session.worker import Order
from ..guide import Guide
from ..learning import Learning
from .card import Typed, editor, elsewhere
from .link import write_link
from .maker import ChallengeMaker
from .presets import FIRST, presets
from .showing import NAME, in_place_of, prepared


@dataclass(frozen=True, eq=False)
class _Edit:
    design: Design
    gesture: Hashable | None
    """Edits in a row with the same gesture, such as the moves of one handle, are one step for undo."""


class Playground(Guide):
    def __init__(self, debug: DebugSession) -> None:
        self._debug = debug
        self.maker = ChallengeMaker()
        self._row: Place = 1, 0
        self._lock = threading.Lock()
        self._pending: _Edit | None = None
        """The latest edit, until it is on the page. It holds all that came before it."""
        self._ordered = False
        """Whether the worker has an order that has not begun. A burst of edits shares one."""
        self._made: tuple[ProofTree, Hashable] | None = None
        """What the last edit put on the page, and its gesture."""
        self._typed = Typed("", "", None, 0)

    @property
    def busy(self) -> bool:
        return self.maker.busy

    @property
    def _shown(self) -> Design | None:
        pending = self._pending
        return pending.design if pending else design_of(self._debug.state.moment.trace.problem)

    @property
    def design(self) -> Design:
        if (design := self._shown) is None:
            raise InputError("the problem on the page is not one that the playground can edit")
        return design

    @property
    def latest(self) -> Design:
        """The design that was last worked on in this session, wherever the page has been since."""
        if pending := self._pending:
            return pending.design
        history = self._debug.history
        marks = [self._debug.mark(), *reversed(history.undos.copy()), *reversed(history.redos.copy())]
        problems = (mark.moment.trace.problem for mark in marks)
        return next((it.design for it in problems if isinstance(it, Designed)), presets()[FIRST])

    def problem(self) -> Problem:
        """The one to save: the card's, even if the page has not caught up with it yet."""
        design, shown = self.design, self._debug.state.moment.trace.problem
        return shown if design == design_of(shown) else design.problem(NAME)

    def choose_row(self, row: Place) -> None:
        self._row = row

    def open(self, design: Design) -> None:
        """The work on the page is kept if it is about this very design."""
        problem = self._debug.state.moment.trace.problem
        if self._pending or not isinstance(problem, Designed) or problem.design != design:
            self._ask(_Edit(design, None))

    def edit(self, change: Callable[[Design], Design], gesture: Hashable | None = None) -> None:
        if (design := change(before := self.design)) != before:
            self._ask(_Edit(design, gesture))

    def type_claim(self, text: str) -> None:
        """Text that is no property yet stays in its field, above the reason."""
        typed = self._field(self.design)
        try:
            self.edit(lambda design: replace(design, claim=text.strip()), "claim")
            self._typed = typed._replace(claim=text.strip(), text=text, fault=None)
        except InputError as error:
            fault = str(error).removeprefix(f"condition 1, {text.strip()[:60]!r}: ")
            self._typed = typed._replace(text=text, fault=fault)

    def _field(self, design: Design) -> Typed:
        """The field is only overwritten when the claim has changed by other means, such as undo."""
        if self._typed.claim != design.claim:
            self._typed = Typed(design.claim, design.claim, None, self._typed.revision + 1)
        return self._typed

    def _ask(self, edit: _Edit) -> None:
        with self._lock:
            self._debug.worker.stop()
            if not (self._ordered and self._debug.worker.occupied):
                self._debug.worker.order(Order(self._carry_out))
            self._pending, self._ordered = edit, True

    def _carry_out(self, check_cancelled: CancelCheck) -> None:
        with self._lock:
            edit, self._ordered = self._pending, False
        try:
            if edit:
                self._show(edit, check_cancelled)
        finally:
            with self._lock:
                if self._pending is edit:
                    self._pending = None

    def _show(self, edit: _Edit, check_cancelled: CancelCheck) -> None:
        debug = self._debug
        ready, old = prepared(debug.state, edit.design, check_cancelled), debug.state
        if self._made != (old.moment.trace, edit.gesture) or old.moment.changed or debug.history.redos:
            debug.history.record(debug.mark())
        self._made = None if edit.gesture is None else (ready.moment.trace, edit.gesture)
        debug.stuck = {}
        debug.update(lambda state: in_place_of(state, ready))
        if old.moment.length:
            fixes = count(old.moment.length, "fix", "fixes")
            debug.tell(f"The proof starts afresh. Undo returns to the problem before, with its {fixes}.")

    def card(self) -> h.Node:
        design, state = self._shown, self._debug.state
        if design is None:
            return elsewhere(state.moment.trace.problem.name)
        column = min(self._row[0], len(design.layers))
        row = column, min(self._row[1], design.widths[column] - 1)
        return editor(design, row, self._field(design), state)

    def link(self) -> dict[str, object]:
        return {"playground": write_link(self._shown or self.latest)}


def playground_of(learning: Learning) -> Playground:
    return learning.guide_of(Playground, "the playground is not open")
