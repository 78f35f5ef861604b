"""The report of a trace: the Debug page at each sub-problem that is kept."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import htpy as h

from ...engine.cancellation import CancelCheck, never_cancel
from ...engine.challenges.moves import Moves
from ...engine.proofs.bound_cache import CACHE_BYTES
from ...engine.proofs.snapshot import TreeSnapshot, Verdict
from ...engine.proofs.tree import NONE
from ...engine.search.options import Tactic
from ...engine.store import Store
from ...views.debug.geometry import GRAPH_SIZE
from ...views.debug.models.node import HiddenHints
from ...views.debug.scene import Scene
from ...views.debug.timeline import timeline
from ...views.markup import heading, on_click
from ...views.numbers import count
from ..components.parts import Parts, plotted
from ..pages.debug.frame import debug_frame
from ..pages.debug.toolbar import plain_title, verdict
from ..session.emptiness import has_inputs, is_empty
from ..session.history import Moment
from ..session.state import Selection, SessionState
from .document import document
from .paths import Kept, keep, last_leaf, steps
from .progress import Follower, Progress, unfollowed
from .sheets import sheet, worked_out

_SMALL_NETWORK = 100
"""Neurons. Up to this many, a report also previews the fixes that were not made."""
_LARGE_NETWORK = 1000
_USUAL_LIMIT, _LIMIT_IF_LARGE = 40, 12


class _Borrowing(Store):
    """It reads what a page has worked out, but keeps its own results apart, so the page loses none."""

    def __init__(self, known: Store) -> None:
        super().__init__(CACHE_BYTES)
        self._known = known

    def remember(self, key: Hashable, compute: Any) -> Any:
        return super().remember(key, lambda: compute() if (found := self._known.peek(key)) is None else found)


def trace_report(
    moment: Moment,
    tactic: Tactic,
    limit: int | None = None,
    follow: Follower = unfollowed,
    check_cancelled: CancelCheck = never_cancel,
    *,
    known: Store | None = None,
    hidden: HiddenHints = HiddenHints.NONE,
    moves: Moves | None = None,
) -> bytes:
    """The whole trace, wherever the cursor is, with at most `limit` sub-problems worked out.

    What is `hidden` on the page by a challenge or a lesson is not worked out here either. Nor is what is
    `known` from the page's own cache.
    """
    whole = replace(moment, trace=moment.trace.prefix(moment.length), cursor=moment.length)
    state, network = (
        replace(SessionState.of(whole, tactic), hidden=hidden, moves=moves),
        whole.trace.problem.network,
    )
    neurons = sum(map(network.size, network.activations))
    limit = limit or (_USUAL_LIMIT if neurons <= _LARGE_NETWORK else _LIMIT_IF_LARGE)
    extras = neurons <= _SMALL_NETWORK
    if known:
        state = replace(state, cache=replace(state.cache, store=_Borrowing(known)))
    snapshot, trace = state.snapshot, whole.trace

    def empty(node: int) -> bool:
        """As on the page, a proof ends only on a leaf that is known to hold an input."""
        cache = state.cache.watched(check_cancelled)
        if snapshot.verdict is Verdict.UNSAT:
            return not has_inputs(trace, node, cache)
        return is_empty(trace, node, trace.subproblem(node), cache)

    while True:  # Looking at a node can find the first counterexample, which changes every sheet.
        refutation, end = snapshot.refutation, last_leaf(snapshot, empty)
        kept, sheets = keep(snapshot, limit, end), dict[int, dict[str, Any]]()
        for node in kept.nodes:
            follow(Progress(len(sheets), len(kept.nodes), "sub-problem"))
            scene = worked_out(state.choosing(Selection(node)), extras, check_cancelled)
            if snapshot.refutation is not refutation:
                break
            sheets[node] = sheet(scene)
            if node == kept.landmarks[0].node:
                foremost = scene
        else:
            break

    follow(Progress(len(sheets), len(sheets), "sub-problem"))
    order, title = steps(snapshot, kept.nodes, end), plain_title(state.names, trace.problem, trace.domain)
    for node, drawn in sheets.items():
        check_cancelled()
        drawn |= _place(foremost, node, order, end)
    data = {
        "shared": Parts.of({"title": title, "verdict": verdict(foremost)}).packed(),
        "sheets": sheets,
        "steps": order,
        "graphSize": GRAPH_SIZE,
    }
    body = [_bar(kept), debug_frame()]
    return document("debug", whole.trace.problem.name, body, data, _about(state, kept, extras))


def _place(scene: Scene, node: int, order: list[int], end: int | None) -> dict[str, Any]:
    """Where a node comes in the run, and where Back and Step lead from it.

    That is before its own fix. A leaf comes after the fix that made it, but the `end` after them all.
    """
    snapshot, trace = scene.snapshot, scene.snapshot.trace
    decisions, decided = list(filter(snapshot.children, order)), trace.divided_by[node] != NONE
    fixes = trace.divided_by[node] if decided else snapshot.fixes if node == end else trace.made_by[node] + 1
    earlier = bisect_left(decisions, fixes, key=trace.divided_by.__getitem__)
    place = f", decision {earlier + 1:,} of {len(decisions):,} here" if decided else ""
    drawing = timeline(replace(scene, snapshot=TreeSnapshot(trace, fixes)), snapshot)
    when = f"before fix {fixes + 1:,}" if decided else f"after fix {fixes:,}" if fixes else None
    parts = plotted("timeline", drawing, {"timeline-heading": heading("Timeline", when)})
    route = [trace.subproblem(node).region, *(branch for _, branch in trace.path(node))]
    return {
        "timeline": parts.packed(),
        "position": f"sub-problem {node}{', at the end' if node == end and fixes else place}",
        "back": order[earlier - 1] if earlier else None,
        "step": next((other for other in order[earlier:] if other != node), None),
        "route": route,
    }


def _bar(kept: Kept) -> h.Element:
    marks = [mark for mark in kept.landmarks if mark.node in kept.nodes]
    jumps = [
        h.button(".link", on_click("select_node", node), title=note or f"Sub-problem {node}")[
            f"★ {note or node}" if name == "bookmark" else name
        ]
        for node, name, note in marks
    ]
    return h.div(".bar")[
        h.div("#verdict", role="status"),
        h.div("#landmarks")[[h.span(".muted")["go to"], jumps] if jumps else None],
        h.div("#controls")[
            h.span("#position.muted"),
            h.button("#back", title="The decision before (←)", aria_label="Back")["◂ Back"],
            h.button("#step.primary", title="The next decision (→)", aria_label="Step")["Step ▸"],
        ],
    ]


def _about(state: SessionState, kept: Kept, extras: bool) -> h.Node:
    snapshot, held = state.snapshot, set(kept.nodes)
    words = [f"It holds the whole trace: {count(snapshot.size, 'sub-problem')}."]
    if len(held) < snapshot.size:
        reached = dict.fromkeys(mark.name for mark in kept.landmarks if mark.node in held)
        lost = sum(mark.node not in held for mark in kept.landmarks)
        decisions = sum(snapshot.trace.divided_by[node] != NONE for node in held)
        words = [
            f"It holds {len(held):,} of {snapshot.size:,} sub-problems, along the paths to these "
            f"landmarks: {', '.join(reached)}. Left out, and dimmed in the tree: "
            f"the other {snapshot.size - len(held):,}, "
            f"with {count(snapshot.fixes - decisions, 'fix', 'fixes')}."
        ]
        if kept.gaps:
            ends = f", {lost:,} of them at the end of one" if lost else ""
            words.append(f"The paths that matter lack {count(kept.gaps, 'sub-problem')}{ends}.")
        words.append("zonoscope export --limit keeps more.")
    if state.hidden:
        words.append("The hints that were hidden on the page are left out.")
    elif not extras:
        words.append("Fixes that were not made are not previewed (–).")
    unchecked = "Unchecked: the bounds are a file's own claims, which zonoscope check proves again. "
    return [h.b[unchecked] if state.moment.unchecked else None, "This is a report. ", " ".join(words)]
