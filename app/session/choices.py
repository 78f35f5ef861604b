"""The settings of the Debug page that outlast its problem, and so must not outlast a guide."""

from dataclasses import replace
from typing import NamedTuple

from ...engine.search.options import Tactic
from .state import SessionState


class Choices(NamedTuple):
    """The person's own work, each step of a lesson, each challenge and the playground have their own."""

    tactic: Tactic
    intervals: bool = False

    @staticmethod
    def of(state: SessionState) -> "Choices":
        return Choices(state.tactic, state.selection.intervals)

    def on(self, state: SessionState) -> SessionState:
        return replace(
            state, tactic=self.tactic, selection=replace(state.selection, intervals=self.intervals)
        )
