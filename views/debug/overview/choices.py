"""What a person has chosen to see of a whole run."""

from dataclasses import dataclass
from enum import StrEnum

from ....engine.proofs.snapshot import TreeSnapshot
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

    def top(self, snapshot: TreeSnapshot, selected: int) -> int | None:
        listed = tops(snapshot, selected)
        return listed[min(self.zoom, len(listed) - 1)]


def tops(snapshot: TreeSnapshot, selected: int) -> list[int | None]:
    """What can fill a picture: the whole trace, and then each divided node on the way to the selected one."""
    divided = [node for node in ancestry(snapshot, selected) if snapshot.children(node)]
    return [None, *divided[snapshot.trace.roots == 1 :]]
