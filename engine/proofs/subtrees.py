"""Some open leaves of a trace as a tree of their own, and the fixes made there put back into the trace."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..domains.forms import Indices
from .columns import Columns, FixBatch
from .snapshot import TreeSnapshot
from .tree import Decision, ProofTree


class Pruned(NamedTuple):
    """The paths to some leaves. Every other leaf beside them is marked as empty, so only those are open."""

    columns: Columns
    numbers: Indices
    """Each node's number in the whole trace."""


def pruned(snapshot: TreeSnapshot, leaves: Indices) -> Pruned:
    whole, index, roots = snapshot.columns, snapshot.tree_index, snapshot.trace.roots
    wanted, nodes = np.zeros(snapshot.size, np.bool_), leaves
    while len(nodes):
        wanted[nodes] = True
        nodes = index.parent[nodes]
        nodes = np.unique(nodes[~wanted[nodes]])
    fixes = wanted[whole.divided]
    kept = np.append(np.ones(roots, np.bool_), fixes.repeat(whole.branches))
    numbers, splits = np.flatnonzero(kept), fixes.repeat(whole.target_counts)
    columns = Columns(
        widths=whole.widths[kept],
        bounds=np.where(wanted.repeat(whole.widths), whole.bounds, np.inf)[kept.repeat(whole.widths)],
        seen=whole.seen[kept],
        divided=np.searchsorted(numbers, whole.divided[fixes]),
        branches=whole.branches[fixes],
        author=whole.author[fixes],
        condition=whole.condition[fixes],
        seconds=whole.seconds[fixes],
        target_counts=whole.target_counts[fixes],
        targets=whole.targets[splits],
        at=whole.at[splits],
        authors=whole.authors,
    )
    return Pruned(columns, numbers)


def graft(trace: ProofTree, given: Pruned, grown: Columns) -> tuple[Indices, Decision | None]:
    """Record the fixes that `grown` has beyond `given`.

    Returns the trace's number for each node of `grown`, and the last of those fixes.
    """
    old, last = len(given.numbers), None
    numbers = np.append(given.numbers, len(trace.bound) + np.arange(len(grown.widths) - old))
    first_child = trace.roots + np.append(0, grown.branches.cumsum())
    first_bound, first_target = (
        np.append(0, grown.widths.cumsum()),
        np.append(0, grown.target_counts.cumsum()),
    )
    # A batch has one author, and one number of splits and of conditions.
    kinds = np.column_stack([grown.author, grown.target_counts, grown.widths[grown.divided]])
    new = np.arange(len(given.columns.divided), len(kinds))
    starts = new[np.diff(kinds[new], axis=0, prepend=-1).any(axis=1)]
    for start, stop in pairwise([*starts.tolist(), len(kinds)]):
        (author, count, width), own = kinds[start], slice(start, stop)
        nodes, splits = slice(*first_child[[start, stop]]), slice(*first_target[[start, stop]])
        batch = FixBatch(
            numbers[grown.divided[own]],
            grown.targets[splits].reshape(stop - start, count, 2),
            grown.at[splits].reshape(stop - start, count),
            grown.condition[own],
            grown.bounds[first_bound[nodes.start] : first_bound[nodes.stop]].reshape(-1, width),
            grown.seen[nodes],
        )
        last = trace.record(batch, grown.authors[author], grown.seconds[own])
    for place in np.flatnonzero(grown.seen[:old] < given.columns.seen).tolist():
        trace.observe(int(numbers[place]), float(grown.seen[place]), None)
    return numbers, last
