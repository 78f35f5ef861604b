"""A tree's icicle, folded to a bounded number of cells, so that each can have words and be clicked."""

import heapq
from typing import NamedTuple

import numpy as np

from ...engine.diagnosis.projection.icicle import icicle
from ...engine.proofs.snapshot import Status, TreeSnapshot

MOST_CELLS = 240


class Cell(NamedTuple):
    """A sub-problem, or a block that stands for `nodes` neighbours and all that is below them."""

    node: int
    nodes: int
    left: int
    leaves: int
    depth: int
    rows: int
    status: Status
    folded: bool


class Outline(NamedTuple):
    cells: tuple[Cell, ...]
    leaves: int
    rows: int


def outline(snapshot: TreeSnapshot) -> Outline:
    """The widest sub-problems are unfolded first, for as long as there are cells."""
    trace, tree_index, found = snapshot.trace, snapshot.tree_index, snapshot.refutation
    laid, leaves = icicle(snapshot, None, 1, 1), int((tree_index.size == 1).sum())
    left, right = (np.rint(edge * leaves).astype(int).tolist() for edge in (laid.left, laid.right))
    deepest = -tree_index.least_below(-tree_index.depth.astype(np.float64))
    refuted = {found.node, *(made.node for made, _ in trace.path(found.node))} if found else set()

    def cell(nodes: range, folded: bool) -> Cell:
        first, part = nodes.start, slice(nodes.start, nodes.stop)
        depth, status, rows = int(tree_index.depth[first]), snapshot.status(first), 1
        if folded:
            closed, rows = snapshot.subtree_bounds[part].min() > 0, int(deepest[part].max()) - depth + 1
            status = (
                Status.REFUTED if refuted.intersection(nodes) else Status.PROVED if closed else Status.OPEN
            )
        return Cell(
            first, len(nodes), left[first], right[nodes[-1]] - left[first], depth, rows, status, folded
        )

    def widest_first(nodes: range) -> list[tuple[int, int]]:
        return sorted((left[node] - right[node], node) for node in nodes)

    roots, step = range(trace.roots), -(-trace.roots // MOST_CELLS)
    cells = [cell(roots[first : first + step], True) for first in roots[::step]] if step > 1 else []
    waiting = [] if cells else widest_first(roots)
    while waiting:
        _, node = heapq.heappop(waiting)
        children = snapshot.children(node)
        folded = bool(children) and len(cells) + len(waiting) + len(children) >= MOST_CELLS
        cells.append(cell(range(node, node + 1), folded))
        for child in () if folded else widest_first(children):
            heapq.heappush(waiting, child)
    return Outline(tuple(cells), leaves, laid.levels)
