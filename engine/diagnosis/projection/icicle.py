"""A tree as an icicle on a grid: each node lies below its parent, and is as wide as it has leaves."""

from typing import NamedTuple

import numpy as np

from ...domains.forms import Array, Indices
from ...proofs.snapshot import TreeSnapshot
from ...proofs.tree import NONE


class Icicle(NamedTuple):
    cells: Indices
    """[rows, columns]: a node, or NONE. Of the nodes that share a cell, it has the worst leaf below it."""
    nodes: int
    levels: int
    """Where there are more levels than rows, neighbouring ones share a row."""
    row: Indices
    """For each node of the snapshot, as are the fields below. It is NONE outside the subtree."""
    left: Array
    right: Array
    """In columns."""


def icicle(snapshot: TreeSnapshot, top: int | None, columns: int, most_rows: int) -> Icicle:
    """Of the subtree below `top`, or else of all the roots."""
    tree_index = snapshot.tree_index
    nodes = np.arange(snapshot.size) if top is None else tree_index.subtree(top)
    leaves = nodes[tree_index.size[nodes] == 1]
    before = np.bincount(tree_index.start[leaves] + 1, minlength=snapshot.size + 1).cumsum() * (
        columns / len(leaves)
    )
    left, right = before[tree_index.start], before[tree_index.stop]
    depth = tree_index.depth[nodes] - tree_index.depth[nodes[0]]
    levels = int(depth.max()) + 1
    rows, row = min(levels, most_rows), np.full(snapshot.size, NONE)
    row[nodes] = depth * rows // levels

    first, last = (np.rint(edge[nodes]).astype(np.intp) for edge in (left, right))
    narrow = last <= first
    first[narrow] = ((left[nodes] + right[nodes])[narrow] / 2).astype(np.intp).clip(max=columns - 1)
    widths = np.maximum(last - first, 1)
    owners = nodes.repeat(widths)
    places = (row[nodes] * columns + first - (widths.cumsum() - widths)).repeat(widths) + np.arange(
        len(owners)
    )

    bounds, least = snapshot.subtree_bounds[owners], np.full(rows * columns, np.inf)
    np.minimum.at(least, places, bounds)
    worst, cells = bounds == least[places], np.full(rows * columns, NONE)
    np.maximum.at(cells, places[worst], owners[worst])  # The deepest, so that a leaf is not hidden.
    return Icicle(cells.reshape(rows, columns), len(nodes), levels, row, left, right)
