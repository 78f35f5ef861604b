"""A session's walk through one lesson."""

import htpy as h

from ....engine.errors import InputError
from ....engine.proofs.tree import ProofTree
from ....engine.sketches.witness import WitnessSketch
from ....views.learn.prose import Facts
from ....views.markup import on_click
from ...session.pages import Page
from ..guide import Guide, guide_card
from ..lessons.card import lesson_body
from ..lessons.exhibit import Exhibit
from ..lessons.format import Question, holds
from ..lessons.pads import GeneratorPad, ReluPad, WitnessPad
from ..lessons.progress import Progress
from ..lessons.tiler import TilerExhibit
from .debugger import DebugExhibit
from .host import Host


class Walk(Guide):
    own_session = True

    def __init__(self, store: Host, name: str, index: int | None = None) -> None:
        """By default it starts at the first step that is not complete."""
        learning = store.learning
        self._store, self.name, self.lesson = store, name, learning.course.lesson(name)
        self._steps = learning.progress(name)
        learning.follow(self)
        pending = (k for k, progress in enumerate(self._steps) if not progress.complete)
        self.turn(next(pending, 0) if index is None else min(index, len(self._steps) - 1))

    @property
    def _progress(self) -> Progress:
        return self._steps[self.index]

    def turn(self, index: int) -> None:
        """Show a step as it was left."""
        self.index, progress = index, self._steps[index]
        self._store.debug.notice = None
        self.exhibit = progress.exhibit = progress.exhibit or self._exhibit()
        self.exhibit.show()
        if not progress.seen:
            progress.seen = True
            self._keep()
        step = progress.step
        self._store.turn_to(Page.DEBUG if step.debug else Page.TILER if step.tiler else Page.LEARN)

    def reset(self) -> None:
        self._steps[self.index] = Progress(self._progress.step)
        self.turn(self.index)

    def answer(self, given: int | str) -> None:
        question, facts, progress = *self._asked(), self._progress
        if progress.answered is None:
            right, progress.given = question.accepts(given, facts), given
            if right:
                progress.answered = facts
            else:
                progress.missed.add(given)
            self._keep()

    def reveal(self) -> None:
        if self._progress.missed and self._progress.answered is None and self._asked()[0].answer:
            self._progress.answered, self._progress.revealed = self._asked()[1], True
            self._keep()

    def look(self) -> Facts | None:
        """The facts now. A task counts as done from the first look at which they meet its goal."""
        facts, progress = self.exhibit.facts(), self._progress
        if facts and progress.step.until:
            first, progress.holding = progress.achieved is None, holds(progress.step.until, facts)
            if progress.holding:
                progress.achieved = facts
                if first:
                    self._keep()
        return facts

    def card(self) -> h.Node:
        following = self._store.learning.course.lesson_after(self.name)
        action = on_click("start_lesson", following) if following else on_click("show_page", "learn")
        facts = self.look()
        onward = h.button(action, class_={"primary": self._progress.complete})[
            "Next lesson ▸" if following else "To the course ▸"
        ]
        body = lesson_body(self._steps, self.index, self.exhibit, facts, onward)
        return guide_card("lesson", self.lesson.title, body, self.exhibit.without)

    def pad(self) -> h.Node:
        return self.exhibit.pad()

    def link(self) -> dict[str, object]:
        return {"lesson": self.name, "step": self.index + 1}

    def _keep(self) -> None:
        self._store.learning.keep(self.name, self.index)

    def _asked(self) -> tuple[Question, Facts]:
        facts, question = self.look(), self._progress.step.question
        if question is None or not self._progress.asking:
            raise InputError("no question has been asked yet")
        if facts is None:
            raise InputError("the step's numbers are not on the page: wait a moment, or press Reset")
        return question, facts

    def _exhibit(self) -> Exhibit:
        step, material = self._progress.step, self.lesson.materials[self.index]
        if step.debug and isinstance(material, ProofTree):
            return DebugExhibit(self._store, step.debug, material, set(step.facts_used()))
        if step.tiler:
            return TilerExhibit(self._store.tiler(), step.tiler, self._store.learning.map_session, self.name)
        if step.generators:
            return GeneratorPad(step.generators)
        if step.relu:
            return ReluPad(step.relu)
        assert isinstance(material, WitnessSketch)
        return WitnessPad(material)
