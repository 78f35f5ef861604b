"""What a person has chosen to see of a whole run."""

from dataclasses import dataclass
from enum import StrEnum

from ...engine.debugging.stage import Stage
from ..tree import ancestry


class Panel(StrEnum):
    GRAPH = "Graph"
    ICICLE = "Overview"
    PROFILE = "Profile"
    INPUTS = "Input space"


class Colouring(StrEnum):
    STATUS = "status"
    FIX = "fix"
    TIME = "time"


@dataclass(frozen=True)
class Overview:
    panel: Panel = Panel.GRAPH
    colouring: Colouring = Colouring.STATUS
    zoom: int = 0
    """An index into the selected node's `tops`, so the selection is always in view."""
    inputs: tuple[int, int] | None = None

    def top(self, stage: Stage, selected: int) -> int | None:
        listed = tops(stage, selected)
        return listed[min(self.zoom, len(listed) - 1)]


def tops(stage: Stage, selected: int) -> list[int | None]:
    """What can fill a picture: the whole trace, and then each divided node on the way to the selected one."""
    divided = [node for node in ancestry(stage, selected) if stage.children(node)]
    return [None, *divided[stage.trace.roots == 1 :]]
