"""The settings of the Debug page that outlast its problem, and so must not outlast a guide."""

from dataclasses import replace
from typing import NamedTuple

from ...engine.search.options import Tactic
from ..workbench.view import View


class Choices(NamedTuple):
    """The person's own work, each step of a lesson, each challenge and the playground have their own."""

    tactic: Tactic
    intervals: bool = False

    @staticmethod
    def of(view: View) -> "Choices":
        return Choices(view.tactic, view.selection.intervals)

    def on(self, view: View) -> View:
        return replace(view, tactic=self.tactic, selection=replace(view.selection, intervals=self.intervals))
