"""Which sub-problems of a trace a report keeps."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from ...engine.debugging.stage import Stage
from ...engine.debugging.trace import Trace


class Landmark(NamedTuple):
    node: int
    name: str
    note: str = ""


@dataclass(frozen=True)
class Kept:
    nodes: list[int]
    landmarks: list[Landmark]
    """All of the trace's, kept or not."""
    gaps: int
    """How many nodes on the paths to the landmarks did not fit."""


def keep(stage: Stage, limit: int) -> Kept:
    """The landmarks, then the paths to them in turn, then the earliest other nodes, up to `limit` in all.

    A path that does not fit loses its middle.
    """
    landmarks = _landmarks(stage)
    wanted = dict.fromkeys(mark.node for mark in landmarks)
    for mark in landmarks:
        above = [decision.node for decision, _ in stage.trace.path(mark.node)]
        wanted |= dict.fromkeys(chain.from_iterable(zip(above, reversed(above), strict=True)))
    gaps = max(len(wanted) - limit, 0)
    wanted |= dict.fromkeys(range(min(limit, stage.size)))
    return Kept(sorted(list(wanted)[:limit]), landmarks, gaps)


def _landmarks(stage: Stage) -> list[Landmark]:
    """The most telling comes first. A node that is more than one thing is named once, unless bookmarked."""
    marks = [Landmark(stage.refutation.node, "counterexample")] if stage.refutation else []
    marks += [Landmark(node, "worst open") for node in stage.open_nodes[:1]]
    bookmarks = stage.trace.bookmarks
    marks += [
        Landmark(node, "bookmark", note) for node, note in sorted(bookmarks.items()) if node < stage.size
    ]
    marks.append(Landmark(_deepest(stage.trace, stage.fixes), "deepest"))
    first = {mark.node: mark for mark in reversed(marks)}
    return [mark for mark in marks if mark is first[mark.node] or mark.name == "bookmark"]


def _deepest(trace: Trace, fixes: int) -> int:
    depths = [0] * trace.roots
    for node, size in zip(trace.divided[:fixes], trace.size_after, strict=False):
        depths += [depths[node] + 1] * (size - len(depths))
    return depths.index(max(depths))
