"""How a run's bisections divide an input box, seen on two of its inputs.

A split of a neuron divides no box: all its branches keep their parent's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...domains.forms import Array, Indices
from ...proofs.snapshot import TreeSnapshot


class Partition(NamedTuple):
    """For each node of a subtree, its top first."""

    nodes: Indices
    boxes: Array
    """[nodes, 2, 2]: the lower and the upper corner, in shares of the top's box."""
    sliced: NDArray[np.bool_]
    """Whether the node's box holds the slice's values of the other inputs."""
    leaf: NDArray[np.bool_]

    def cover(self, chosen: NDArray[np.bool_], cells: int) -> Indices:
        """[cells, cells], the second input first: how many of the chosen boxes reach into each cell."""
        scaled = self.boxes[chosen] * cells
        first = np.floor(scaled[:, 0] + 1e-6).astype(np.intp).clip(0, cells - 1)
        last = np.maximum(np.ceil(scaled[:, 1] - 1e-6).astype(np.intp), first + 1).clip(max=cells)
        steps = np.zeros((cells + 1) ** 2, np.intp)
        for across, up, sign in ((first, first, 1), (first, last, -1), (last, first, -1), (last, last, 1)):
            steps += sign * np.bincount(up[:, 1] * (cells + 1) + across[:, 0], minlength=len(steps))
        return steps.reshape(cells + 1, -1).cumsum(axis=0).cumsum(axis=1)[:-1, :-1]

    def leaves_at(self, place: tuple[float, float], in_slice: bool) -> Indices:
        inside = ((self.boxes[:, 0] <= place) & (place <= self.boxes[:, 1])).all(axis=1)
        return self.nodes[inside & self.leaf & (self.sliced | (not in_slice))]


def partition(
    snapshot: TreeSnapshot, top: int, inputs: tuple[int, int], through: tuple[float, ...]
) -> Partition:
    """The two inputs must vary. The slice is the plane along them through the point `through`."""
    tree_index, columns = snapshot.tree_index, snapshot.columns
    lower, upper = (
        end.numpy() for end in snapshot.trace.subproblem(top).box(snapshot.trace.problem.property)
    )
    nodes = tree_index.subtree(top)
    place = np.zeros(snapshot.size, np.intp)
    place[nodes] = np.arange(len(nodes))

    # First each node gets only the cut that made it. Then its parent's are handed down, level by level.
    boxes, sliced = np.tile([[0.0, 0.0], [1.0, 1.0]], (len(nodes), 1, 1)), np.ones(len(nodes), np.bool_)
    fixes = np.flatnonzero(columns.bisects & (place[tree_index.first_child] > 0))
    cut, at = columns.targets[columns.first_target[fixes], 1], columns.at[columns.first_target[fixes]]
    below, above = place[tree_index.first_child[fixes]], place[tree_index.first_child[fixes] + 1]
    for axis, position in enumerate(inputs):
        along = cut == position
        share = (at[along] / 2 - lower[position] / 2) / (upper[position] / 2 - lower[position] / 2)
        boxes[below[along], 1, axis] = boxes[above[along], 0, axis] = share
    sliced[np.where(np.array(through)[cut] < at, above, below)[~np.isin(cut, inputs)]] = False

    order, parent = np.argsort(tree_index.depth[nodes]), place[tree_index.parent[nodes]]
    for level in np.split(order, np.flatnonzero(np.diff(tree_index.depth[nodes][order])) + 1)[1:]:
        outer = boxes[parent[level]]
        boxes[level] = boxes[level].clip(outer[:, :1], outer[:, 1:])
        sliced[level] &= sliced[parent[level]]
    return Partition(nodes, boxes, sliced, tree_index.size[nodes] == 1)
