"""A tree as an icicle on a grid: each node lies below its parent, and is as wide as it has leaves."""

from typing import NamedTuple

import numpy as np

from ..debugging.stage import Stage
from ..debugging.trace import NONE
from ..domain.forms import Array, Indices


class Icicle(NamedTuple):
    cells: Indices
    """[rows, columns]: a node, or NONE. Of the nodes that share a cell, it has the worst leaf below it."""
    nodes: int
    levels: int
    """Where there are more levels than rows, neighbouring ones share a row."""
    row: Indices
    """For each node of the stage, as are the fields below. It is NONE outside the subtree."""
    left: Array
    right: Array
    """In columns."""


def icicle(stage: Stage, top: int | None, columns: int, most_rows: int) -> Icicle:
    """Of the subtree below `top`, or else of all the roots."""
    forest = stage.forest
    nodes = np.arange(stage.size) if top is None else forest.subtree(top)
    leaves = nodes[forest.size[nodes] == 1]
    before = np.bincount(forest.start[leaves] + 1, minlength=stage.size + 1).cumsum() * (
        columns / len(leaves)
    )
    left, right = before[forest.start], before[forest.stop]
    depth = forest.depth[nodes] - forest.depth[nodes[0]]
    levels = int(depth.max()) + 1
    rows, row = min(levels, most_rows), np.full(stage.size, NONE)
    row[nodes] = depth * rows // levels

    first, last = (np.rint(edge[nodes]).astype(np.intp) for edge in (left, right))
    narrow = last <= first
    first[narrow] = ((left[nodes] + right[nodes])[narrow] / 2).astype(np.intp).clip(max=columns - 1)
    widths = np.maximum(last - first, 1)
    owners = nodes.repeat(widths)
    places = (row[nodes] * columns + first - (widths.cumsum() - widths)).repeat(widths) + np.arange(
        len(owners)
    )

    bounds, least = stage.subtree_bounds[owners], np.full(rows * columns, np.inf)
    np.minimum.at(least, places, bounds)
    worst, cells = bounds == least[places], np.full(rows * columns, NONE)
    np.maximum.at(cells, places[worst], owners[worst])  # The deepest, so that a leaf is not hidden.
    return Icicle(cells.reshape(rows, columns), len(nodes), levels, row, left, right)
