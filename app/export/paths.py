"""Which sub-problems of a trace a report keeps."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import ProofTree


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


def keep(snapshot: TreeSnapshot, limit: int) -> Kept:
    """The landmarks, then the paths to them in turn, then the earliest other nodes, up to `limit` in all.

    A path that does not fit loses its middle.
    """
    landmarks = _landmarks(snapshot)
    wanted = dict.fromkeys(mark.node for mark in landmarks)
    for mark in landmarks:
        above = [decision.node for decision, _ in snapshot.trace.path(mark.node)]
        wanted |= dict.fromkeys(chain.from_iterable(zip(above, reversed(above), strict=True)))
    gaps = max(len(wanted) - limit, 0)
    wanted |= dict.fromkeys(range(min(limit, snapshot.size)))
    return Kept(sorted(list(wanted)[:limit]), landmarks, gaps)


def _landmarks(snapshot: TreeSnapshot) -> list[Landmark]:
    """The most telling comes first. A node that is more than one thing is named once, unless bookmarked."""
    marks = [Landmark(snapshot.refutation.node, "counterexample")] if snapshot.refutation else []
    marks += [Landmark(node, "worst open") for node in snapshot.open_nodes[:1]]
    bookmarks = snapshot.trace.bookmarks
    marks += [
        Landmark(node, "bookmark", note) for node, note in sorted(bookmarks.items()) if node < snapshot.size
    ]
    marks.append(Landmark(_deepest(snapshot.trace, snapshot.fixes), "deepest"))
    first = {mark.node: mark for mark in reversed(marks)}
    return [mark for mark in marks if mark is first[mark.node] or mark.name == "bookmark"]


def _deepest(trace: ProofTree, fixes: int) -> int:
    depths = [0] * trace.roots
    for node, size in zip(trace.divided[:fixes], trace.size_after, strict=False):
        depths += [depths[node] + 1] * (size - len(depths))
    return depths.index(max(depths))
