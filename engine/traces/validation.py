"""Checks that a tree could be one of its problem. Whether its bounds are true is for `check` to say."""

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array, Indices
from ..errors import InputError
from ..graph.network import Network
from ..proofs.columns import Columns
from ..proofs.fixes import MOST_TIGHTENINGS
from ..proofs.settings import MOST_NEURONS_A_FIX
from ..proofs.tree_index import TreeIndex
from ..specs.problem import Problem
from ..specs.property import Property
from .fields import damaged

MAX_DEPTH = 2**14 - 1
"""Fixes on one path."""
_MOST_SECONDS = 1e10


def validate_branches(target_counts: Indices, branches: Indices) -> None:
    """Each fix has all its branches, so that the leaves cover the input."""
    _refuse(target_counts > MOST_NEURONS_A_FIX, "fix {} splits too many neurons")
    _refuse(branches != 1 << target_counts, "the branches of fix {} do not cover their parent")


def validated_index(roots: int, divided: Indices, branches: Indices) -> TreeIndex:
    """The index of the tree in which fix k gives the leaf `divided[k]` so many children, if it is one."""
    tree_index = TreeIndex(roots, divided, branches)
    if (early := np.flatnonzero(divided >= tree_index.first_child)).size:
        raise damaged(f"fix {early[0]} divides sub-problem {divided[early[0]]}, which does not exist yet")
    _refuse(np.bincount(divided) > 1, "sub-problem {} is divided twice")
    if tree_index.depth.max() > MAX_DEPTH:
        raise InputError(f"the trace is too deep: the limit is {MAX_DEPTH:,} fixes on one path")
    return tree_index


def validate(problem: Problem, columns: Columns, tree_index: TreeIndex, examined: int) -> None:
    """Raise InputError for the first fault. The arrays have the right lengths, and no negative index."""
    node, roots = columns.divided, len(problem.property.regions)
    _refuse((examined <= node) & (node < roots), "fix {} divides an input box that was never bounded")
    _refuse(columns.author >= len(columns.authors), "the author of fix {} does not exist")
    _refuse(columns.condition >= columns.widths[node], "the condition of fix {} does not exist")
    _refuse((columns.seconds < 0) | (columns.seconds > _MOST_SECONDS), "fix {} took an impossible time")
    _validate_bounds(columns, tree_index)
    if columns.tightens.sum() > MOST_TIGHTENINGS:
        _refuse(
            tree_index.count_above(columns.tightens) > MOST_TIGHTENINGS,
            "sub-problem {} is tightened too often",
        )

    fixes = np.arange(len(node)).repeat(columns.target_counts)
    bisects = columns.bisects[fixes]
    neurons = _neuron_numbers(problem.network, columns.targets, fixes)
    _refuse(~np.isfinite(columns.at), "fix {} splits at no finite value", fixes)
    # In this order, each fix of a neuron is followed by all the fixes of that neuron in its subtree.
    offsets = neurons * len(tree_index.start)
    order = np.argsort(offsets + tree_index.start[node[fixes]])
    splits, cuts = order[(~bisects & (columns.at == 0))[order]], order[bisects[order]]
    _validate_splits(columns, tree_index, fixes[splits], offsets[splits])
    # Formats 1 and 2 split an input that a ReLU reads without narrowing the box, so later cuts may miss it.
    if 0 not in problem.network.activations:
        _validate_cuts(problem.property, columns, tree_index, fixes[cuts], cuts)


def _validate_bounds(columns: Columns, tree_index: TreeIndex) -> None:
    bounds, widths = columns.bounds, columns.widths
    starts, nodes = widths.cumsum() - widths, np.arange(len(widths)).repeat(widths)
    of_parent = np.arange(len(bounds)) + (starts[tree_index.parent] - starts)[nodes]
    _refuse(bounds < bounds[of_parent], "sub-problem {} has a bound below its parent's", nodes)
    if (empty := bounds == np.inf).any():
        _refuse(empty != empty[starts][nodes], "sub-problem {} is empty for only some conditions", nodes)


def _neuron_numbers(network: Network, targets: Indices, fixes: Indices) -> Indices:
    """One number for each target, counting through all the layers."""
    layers, positions = targets.T
    sizes = np.array([network.size(layer) for layer in range(network.depth + 1)])
    _refuse(layers >= len(sizes), "fix {} names a layer that does not exist", fixes)
    _refuse(positions >= sizes[layers], "fix {} names a neuron or input that does not exist", fixes)
    splittable = np.zeros(len(sizes), dtype=bool)
    splittable[[layer for layer, activation in network.activations.items() if activation.splittable]] = True
    _refuse((layers > 0) & ~splittable[layers], "fix {} splits a neuron that cannot be split", fixes)
    numbers: Indices = (sizes.cumsum() - sizes)[layers] + positions
    return numbers


def _validate_splits(columns: Columns, tree_index: TreeIndex, fixes: Indices, offsets: Indices) -> None:
    nodes = columns.divided[fixes]
    nested = (offsets + tree_index.start[nodes])[1:] < (offsets + tree_index.stop[nodes])[:-1]
    _refuse(nested, "fix {} splits a neuron that is already split", fixes[1:])


def _validate_cuts(
    property: Property, columns: Columns, tree_index: TreeIndex, fixes: Indices, cuts: Indices
) -> None:
    """A cut lies inside its box if it is inside its root's, and on the right side of every cut above it."""
    inputs = columns.targets[cuts, 1]
    nodes, at, offsets = columns.divided[fixes], columns.at[cuts], inputs * len(tree_index.start)
    roots = tree_index.root[nodes]
    lower = np.stack([region.lower.numpy() for region in property.regions])[roots, inputs]
    upper = np.stack([region.upper.numpy() for region in property.regions])[roots, inputs]
    _refuse((at <= lower) | (at >= upper), "fix {} bisects an input outside its range", fixes)

    keys = offsets + tree_index.start[nodes]
    below = np.arange(len(keys)) + 1
    above = np.searchsorted(keys, offsets + tree_index.stop[tree_index.first_child[fixes]])
    end = np.searchsorted(keys, offsets + tree_index.stop[nodes])
    astray = (_greatest(at, below, above) >= at) | (_greatest(-at, above, end) >= -at)
    _refuse(astray, "a bisection below fix {} lies outside the range that this fix left", fixes)


def _greatest(values: Array, starts: Indices, stops: Indices) -> Array:
    """The greatest of each range of values, and -∞ for an empty one."""
    greatest = np.full(len(starts), -np.inf)
    # reduceat also reduces the gap from each range to the next. Going backwards leaves no gaps to pay for.
    used = np.flatnonzero(starts < stops)
    used = used[np.argsort(-starts[used], kind="stable")]
    if len(used):
        edges = np.column_stack([starts[used], stops[used]]).ravel()
        greatest[used] = np.maximum.reduceat(np.append(values, -np.inf), edges)[::2]
    return greatest


def _refuse(faulty: NDArray[np.bool_], message: str, owners: Indices | None = None) -> None:
    """The message is given the place of the first fault, or else that place's owner."""
    if faulty.any():
        first = int(faulty.argmax())
        raise damaged(message.format(first if owners is None else owners[first]))
