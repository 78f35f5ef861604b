"""The shape of a trace's tree, checked and measured in whole arrays.

Sums along paths and over subtrees are taken by doubling: pass k moves each value across 2^k generations.
"""

from dataclasses import dataclass

import numpy as np

from ..domain.forms import Indices
from ..errors import InputError
from .fields import damaged

_MOST_PASSES = 14
MAX_DEPTH = 2**_MOST_PASSES - 1
"""Fixes on one path."""


@dataclass(frozen=True, eq=False)
class Forest:
    """A subtree is the range from `start` to `stop` in a depth-first walk of the nodes."""

    first_child: Indices
    """For each decision. The other fields are for each node."""
    parent: Indices
    """A root is its own parent."""
    root: Indices
    start: Indices
    stop: Indices


def grow(roots: int, divided: Indices, branches: Indices) -> Forest:
    """The forest in which each decision in turn gives a leaf so many children."""
    first_child, nodes = roots + branches.cumsum() - branches, roots + int(branches.sum())
    if (early := np.flatnonzero(divided >= first_child)).size:
        raise damaged(f"fix {early[0]} divides sub-problem {divided[early[0]]}, which does not exist yet")
    if (repeated := np.flatnonzero(np.bincount(divided) > 1)).size:
        raise damaged(f"sub-problem {repeated[0]} is divided twice")

    # One more node stands above the roots. It is its own parent, and adds nothing to any sum.
    above = np.concatenate([np.full(roots, nodes), divided.repeat(branches), [nodes]])
    ancestors: list[Indices] = []
    while (above < nodes).any():
        if len(ancestors) == _MOST_PASSES:
            raise InputError(f"the trace is too deep: the limit is {MAX_DEPTH:,} fixes on one path")
        ancestors.append(above)
        above = above[above]

    size = np.ones(nodes + 1, dtype=np.intp)
    for above in ancestors:
        size += np.bincount(above, size, nodes + 1).astype(np.intp)
    before = size.cumsum() - size
    start = np.append(before[:roots], before[roots:nodes] - before[first_child].repeat(branches) + 1)
    start = np.append(start, 0)
    for above in ancestors:
        start += start[above]
    start = start[:nodes]
    root = np.searchsorted(start[:roots], start, side="right") - 1
    parent = np.append(np.arange(roots), divided.repeat(branches))
    return Forest(first_child, parent, root, start, start + size[:nodes])
