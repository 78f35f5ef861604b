"""The tree of sub-problems. However large it grows, a few dozen rows around the selected node are shown."""

import math
from collections import deque
from typing import NamedTuple

import htpy as h

from ...engine.proofs.fixes import Tighten
from ...engine.proofs.snapshot import Status, TreeSnapshot
from ..markup import as_button, heading, on_click, signed_bound
from ..names import STATUS_SIGNS
from ..numbers import count
from .lanes import branches
from .models.focus import Focus
from .models.node import SelectedNode

_ROWS = 48
_MOST_ANCESTORS = 40
_MOST_BY_HAND = 200


class Row(NamedTuple):
    node: int
    depth: int
    folded: bool


class Folds(NamedTuple):
    """The nodes that a person has folded or unfolded."""

    shut: frozenset[int] = frozenset()
    opened: frozenset[int] = frozenset()

    def setting(self, node: int, folded: bool) -> "Folds":
        if folded:
            return Folds(self.shut | {node}, self.opened - {node})
        return Folds(self.shut - {node}, self.opened | {node})


_UNTOUCHED = Folds()


def ancestry(snapshot: TreeSnapshot, node: int) -> list[int]:
    """From its root down to the node."""
    nodes = [node]
    while (parent := snapshot.trace.parent(nodes[-1])) is not None:
        nodes.append(parent)
    return nodes[::-1]


def rows(snapshot: TreeSnapshot, selected: int, folds: Folds = _UNTOUCHED) -> list[Row]:
    """The path to the selected node is unfolded, and then as much of what is still open as fits."""
    path = ancestry(snapshot, selected)
    if len(path) > _MOST_ANCESTORS:
        path = path[-_MOST_ANCESTORS:]
        tops = path[:1]
    else:
        first = max(path[0] - _ROWS // 2, 0)
        tops = list(range(first, min(first + _ROWS, snapshot.trace.roots)))
    path = path[:-1] if selected in folds.shut else path
    unfolded = set(path)
    waiting = deque(tops + [child for node in path for child in snapshot.children(node)])
    listed, by_hand = len(waiting), 0
    while waiting:
        node = waiting.popleft()
        if node in unfolded or node in folds.shut:
            continue
        children = snapshot.children(node)
        if node in folds.opened and by_hand < _MOST_BY_HAND:
            by_hand += len(children)
        elif listed < _ROWS and (snapshot.size <= _ROWS or snapshot.subtree_bounds[node] <= 0):
            listed += len(children)
        else:
            continue
        unfolded.add(node)
        waiting.extend(children)

    found, stack = [], [(node, 0) for node in reversed(tops)]
    while stack:
        node, depth = stack.pop()
        found.append(Row(node, depth, node not in unfolded and bool(snapshot.children(node))))
        if node in unfolded:
            stack.extend((child, depth + 1) for child in reversed(snapshot.children(node)))
    return found


def tree_heading(scene: SelectedNode) -> h.Node:
    left = len(scene.snapshot.open_nodes)
    return heading(
        "Sub-problems", "refuted" if scene.snapshot.refutation else f"{left:,} open" if left else "all closed"
    )


def tree(scene: Focus, folds: Folds = _UNTOUCHED) -> h.Node:
    listed = rows(scene.snapshot, scene.node, folds)
    indent = min(11.0, 40 / (max(row.depth for row in listed) + 1))
    items = []
    for row in listed:
        items.append(_row(scene, row, indent))
        if row.node == scene.node and scene.fix and not scene.snapshot.children(row.node):
            items += [
                h.li(
                    ".preview",
                    style=f"padding-left:{6 + (row.depth + 1) * indent:.0f}px",
                    title="A branch that the fix would make",
                )[
                    h.span(".sign"),
                    _label(scene.names.short_branch(scene.fix, branch), ""),
                    h.span(".value")["?"] if scene.hidden else _bound(scene, lane.bound),
                ]
                for branch, lane in enumerate(branches(scene)[:8])
            ]
    return h.ul(".tree")[items]


def _bound(scene: Focus, bound: float | None) -> h.Element:
    if bound is None or bound == -math.inf:
        return h.span(".value")["…" if bound is None or not scene.bounds else "−∞"]
    return signed_bound(bound, scene.margin, "value")


def node_name(scene: SelectedNode, node: int, short: bool = False) -> str:
    trace = scene.snapshot.trace
    if node < trace.roots:
        return "root" if trace.roots == 1 else f"box {node + 1}"
    decision = trace.decision(trace.made_by[node])
    if isinstance(decision.fix, Tighten) and (rounds := trace.subproblem(node).rounds) > 1:
        return f"tightened {rounds}×"
    return (scene.names.short_branch if short else scene.names.branch)(
        decision.fix, node - decision.children.start
    )


def _label(name: str, mark: str) -> h.Element:
    """A long name is cut short before its phase, which is all that tells two siblings apart.

    Deep down, only a threshold's last figures tell two rows apart, so a long one goes on a second line.
    """
    phase = name[-4:] if name.endswith((" ≤ 0", " ≥ 0")) else ""
    if not phase and ("≤" in name or "≥" in name):
        return h.span(".label", style="white-space:normal;overflow:visible")[name + mark]
    return h.span(".label.parted")[h.span[name.removesuffix(phase)], h.span[phase + mark]]


def _row(scene: Focus, row: Row, indent: float) -> h.Element:
    snapshot, node = scene.snapshot, row.node
    status, name = snapshot.status(node), node_name(scene, node)
    bound = scene.shown_bound(node, snapshot.trace.bound[node])
    if status is Status.PROVED and bound == math.inf:
        status = Status.EMPTY
    closed = snapshot.subtree_bounds[node] > 0
    about = "proved by its branches" if status is Status.DIVIDED and closed else status.value
    divided, note = status is Status.DIVIDED, snapshot.trace.bookmarks.get(node)
    value = _bound(scene, bound)
    if row.folded:
        below = int(snapshot.tree_index.size[node]) - 1
        about += f", with {count(below, 'sub-problem')} folded below it"
        value = h.span(".count")["✓ " if closed else "+", f"{below:,}"]
    return h.li(
        as_button("select_node", node),
        class_=[status.name.lower(), {"selected": node == scene.node, "closed": bool(closed)}],
        style=f"padding-left:{6 + row.depth * indent:.0f}px",
        title=f"Sub-problem {node}, {name}: {about}" + (f"\n★ {note}" if note else ""),
    )[
        h.span(".sign", on_click("fold", node) if divided else {})[
            STATUS_SIGNS.get(status, "▸" if row.folded else "▾")
        ],
        _label(
            ("" if note is None else "★ ") + node_name(scene, node, short=True),
            " ✓" if divided and closed and not row.folded else "",
        ),
        value,
    ]
