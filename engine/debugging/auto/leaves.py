"""The sub-problems of many nodes of a trace at once, for a search that takes over from earlier work."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...domain.forms import Array, Indices
from ...domain.subproblem import SubProblem
from ..trace import Trace


class Survey(NamedTuple):
    """For each node."""

    anchors: Indices
    """The highest node from which only bisections lead down to it."""
    cuts: Indices
    tightenings: Indices
    """With `cuts`: how many fixes of that kind lie between its root and it."""


class Leaves:
    """It describes the trace as it is when this is made."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self._columns = trace, trace.columns()
        self._origin, self._known = np.array(trace.origin), dict[int, SubProblem]()
        self._first_child = trace.roots + self._columns.branches.cumsum() - self._columns.branches

    def survey(self, nodes: Indices) -> Survey:
        columns = self._columns
        found, cutting = (
            Survey(nodes.copy(), *np.zeros((2, len(nodes)), np.intp)),
            np.ones(len(nodes), np.bool_),
        )
        for which, decisions, _ in self._upwards(nodes):
            bisects = ~np.isnan(columns.at[decisions])
            cutting[which] &= bisects
            found.anchors[which[cutting[which]]] = columns.divided[decisions[cutting[which]]]
            found.cuts[which] += bisects
            found.tightenings[which] += columns.target_counts[decisions] == 0
        return found

    def boxes(self, nodes: Indices, root: int) -> tuple[Array, Array]:
        """For nodes below one root, over the inputs that can vary."""
        columns, region = self._columns, self._trace.problem.property.regions[root]
        free = (region.lower < region.upper).numpy()
        lower, upper = (np.tile(end.numpy()[free], (len(nodes), 1)) for end in (region.lower, region.upper))
        first_target = columns.target_counts.cumsum() - columns.target_counts
        for which, decisions, branches in self._upwards(nodes):
            for branch, ends, tighter in ((0, upper, np.minimum), (1, lower, np.maximum)):
                cut = ~np.isnan(columns.at[decisions]) & (branches == branch)
                places = which[cut], (free.cumsum() - 1)[columns.targets[first_target[decisions[cut]], 1]]
                ends[places] = tighter(ends[places], columns.at[decisions[cut]])
        return lower, upper

    def bounds(self, nodes: Indices) -> Array:
        """[nodes, conditions], for nodes below one root."""
        widths = self._columns.widths
        places = (widths.cumsum() - widths)[nodes, None] + np.arange(widths[nodes[0]])
        bounds: Array = self._columns.bounds[places]
        return bounds

    def subproblem(self, node: int) -> SubProblem:
        """As `Trace.subproblem`, but each fix above the nodes is only read once."""
        trace, path = self._trace, []
        while node >= trace.roots and node not in self._known:
            path.append((node, decision := trace.decision(trace.origin[node])))
            node = decision.node
        sub = self._known.get(node, SubProblem(node))
        for child, decision in reversed(path):
            sub = self._known[child] = decision.fix.apply(sub, child - decision.children.start)
        return sub

    def _upwards(self, nodes: Indices) -> Iterator[tuple[Indices, Indices, Indices]]:
        """Level by level: which of the nodes go on, the decisions above them, and the branches taken."""
        columns, which = self._columns, np.arange(len(nodes))
        while (below := nodes >= self._trace.roots).any():
            which, nodes = which[below], nodes[below]
            decisions = self._origin[nodes]
            yield which, decisions, nodes - self._first_child[decisions]
            nodes = columns.divided[decisions]
