"""The tree of sub-problems. However large it grows, a few dozen rows around the selected node are shown."""

import math
from collections import deque
from typing import NamedTuple

import htpy as h

from ..engine.debugging.fixes import Tighten
from ..engine.debugging.stage import Stage, Status
from .lanes import branches
from .markup import as_button, heading
from .scene import Scene

_ROWS = 48
_MOST_ANCESTORS = 40
_SIGNS = {Status.OPEN: "○", Status.PROVED: "✓", Status.EMPTY: "∅", Status.REFUTED: "✕"}


class Row(NamedTuple):
    node: int
    depth: int
    folded: bool


def rows(stage: Stage, selected: int) -> list[Row]:
    """The path to the selected node is unfolded, and then as much of the rest as fits, open parts first."""
    path = [decision.node for decision, _ in stage.trace.path(selected)] + [selected]
    if len(path) > _MOST_ANCESTORS:
        path = path[-_MOST_ANCESTORS:]
        tops = path[:1]
    else:
        first = max(path[0] - _ROWS // 2, 0)
        tops = list(range(first, min(first + _ROWS, stage.trace.roots)))
    unfolded = set(path)
    waiting = deque(tops + [child for node in path for child in stage.children(node)])
    listed = len(waiting)
    while waiting and listed < _ROWS:
        node = waiting.popleft()
        if node not in unfolded and (stage.size <= _ROWS or stage.subtree_bounds[node] <= 0):
            unfolded.add(node)
            waiting.extend(stage.children(node))
            listed += len(stage.children(node))

    found, stack = [], [(node, 0) for node in reversed(tops)]
    while stack:
        node, depth = stack.pop()
        found.append(Row(node, depth, node not in unfolded and bool(stage.children(node))))
        if node in unfolded:
            stack.extend((child, depth + 1) for child in reversed(stage.children(node)))
    return found


def tree_heading(scene: Scene) -> h.Node:
    left = len(scene.stage.open_nodes)
    return heading(
        "Sub-problems", "refuted" if scene.stage.refutation else f"{left:,} open" if left else "all closed"
    )


def tree(scene: Scene) -> h.Node:
    listed = rows(scene.stage, scene.node)
    indent = min(11.0, 66 / (max(row.depth for row in listed) + 1))
    items = []
    for row in listed:
        items.append(_row(scene, row, indent))
        if row.node == scene.node and scene.fix and not scene.stage.children(row.node):
            items += [
                h.li(
                    ".preview",
                    style=f"padding-left:{6 + (row.depth + 1) * indent:.0f}px",
                    title="Preview of the fix",
                )[
                    h.span(".sign"),
                    h.span(".label")[scene.names.short_branch(scene.fix, branch)],
                    _bound(scene, lane.bound),
                ]
                for branch, lane in enumerate(branches(scene)[:8])
            ]
    return h.ul(".tree")[items]


def _bound(scene: Scene, bound: float | None) -> h.Element:
    if bound is None or bound == -math.inf:
        return h.span(".value")["…" if bound is None or not scene.bounds else "−∞"]
    return h.span(class_=["value", "good" if bound > 0 else "bad"])[
        "empty" if bound == math.inf else scene.margin(bound)
    ]


def node_name(scene: Scene, node: int, short: bool = False) -> str:
    trace = scene.stage.trace
    if node < trace.roots:
        return "root" if trace.roots == 1 else f"box {node + 1}"
    decision = trace.decision(trace.origin[node])
    if isinstance(decision.fix, Tighten) and (rounds := trace.subproblem(node).rounds) > 1:
        return f"tightened {rounds}×"
    return (scene.names.short_branch if short else scene.names.branch)(
        decision.fix, node - decision.children.start
    )


def _row(scene: Scene, row: Row, indent: float) -> h.Element:
    stage, node = scene.stage, row.node
    status, name = stage.status(node), node_name(scene, node)
    closed = stage.subtree_bounds[node] > 0
    about = "proved by its branches" if status is Status.DIVIDED and closed else status.value
    return h.li(
        as_button("select_node", node),
        class_=[status.name.lower(), {"selected": node == scene.node, "closed": bool(closed)}],
        style=f"padding-left:{6 + row.depth * indent:.0f}px",
        title=f"Sub-problem {node}, {name}: {about}",
    )[
        h.span(".sign")[_SIGNS.get(status, "▸" if row.folded else "▾")],
        h.span(".label")[
            node_name(scene, node, short=True), " ✓" if status is Status.DIVIDED and closed else None
        ],
        _bound(scene, stage.trace.bound[node]),
    ]
