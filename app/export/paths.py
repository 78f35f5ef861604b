"""Which sub-problems of a trace a report keeps, and the order in which Step goes through them."""

from collections.abc import Callable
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


def last_leaf(snapshot: TreeSnapshot, is_empty: Callable[[int], bool]) -> int | None:
    """The leaf on which the run ends: the counterexample's, the worst open one, or the last to be proved.

    It is never an empty one, which has nothing to show, so there may be none.
    """
    trace, found = snapshot.trace, snapshot.refutation
    broods = (snapshot.children(trace.divided[fix]) for fix in reversed(range(snapshot.fixes)))
    latest = (sorted(nodes, key=trace.bound.__getitem__) for nodes in chain(broods, [range(trace.roots)]))
    nodes = chain([found.node] if found else [], snapshot.open_nodes, chain.from_iterable(latest))
    return next((node for node in nodes if not snapshot.children(node) and not is_empty(node)), None)


def steps(snapshot: TreeSnapshot, nodes: list[int], end: int | None) -> list[int]:
    """Those of the nodes that have a fix, in the order of their fixes, and then the end if it is kept."""
    decided = sorted(filter(snapshot.children, nodes), key=snapshot.trace.divided_by.__getitem__)
    return [*decided, *(node for node in nodes if node == end)] or nodes[:1]


def keep(snapshot: TreeSnapshot, limit: int, end: int | None = None) -> Kept:
    """The landmarks, then the paths to them in turn, then the earliest other nodes, up to `limit` in all.

    A path that does not fit loses its middle.
    """
    landmarks = _landmarks(snapshot, end)
    wanted = dict.fromkeys(mark.node for mark in landmarks)
    for mark in landmarks:
        above = [decision.node for decision, _ in snapshot.trace.path(mark.node)]
        wanted |= dict.fromkeys(chain.from_iterable(zip(above, reversed(above), strict=True)))
    gaps = max(len(wanted) - limit, 0)
    wanted |= dict.fromkeys(range(min(limit, snapshot.size)))
    return Kept(sorted(list(wanted)[:limit]), landmarks, gaps)


def _landmarks(snapshot: TreeSnapshot, end: int | None) -> list[Landmark]:
    """The most telling comes first. A node that is more than one thing is named once, unless bookmarked."""
    marks = [Landmark(snapshot.refutation.node, "counterexample")] if snapshot.refutation else []
    marks += [Landmark(node, "worst open") for node in snapshot.open_nodes[:1]]
    marks += [] if end is None else [Landmark(end, "end")]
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
