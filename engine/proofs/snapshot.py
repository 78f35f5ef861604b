"""A proof tree as it stood after some number of its fixes, and the verdict and summaries read from that."""

import heapq
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from functools import cached_property
from typing import Any, TypeVar, TypeVarTuple

import numpy as np

from ..domains.forms import Array, Indices
from .claims import Claim, own_bound
from .columns import Columns
from .tree import NONE, Decision, ProofTree, Refutation
from .tree_index import TreeIndex

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_GAPS = 3


class Verdict(StrEnum):
    """Each equals its lower-case word. `UNSAT` means that the property holds."""

    UNSAT = "unsat"
    SAT = "sat"
    UNKNOWN = "unknown"
    TIMEOUT = "timeout"


class Status(Enum):
    OPEN = "open"
    DIVIDED = "divided"
    PROVED = "proved"
    EMPTY = "empty"
    REFUTED = "counterexample"


@dataclass(frozen=True, eq=False)
class TreeSnapshot:
    """The first `fixes` fixes of `trace`. Later ones change nothing here but what attacks find."""

    trace: ProofTree
    fixes: int
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def latest(trace: ProofTree) -> "TreeSnapshot":
        return TreeSnapshot(trace, trace.fixes)

    @property
    def size(self) -> int:
        return self.trace.size(self.fixes)

    @property
    def refutation(self) -> Refutation | None:
        found = self.trace.refutation
        return found if found and found.node < self.size else None

    def decision_at(self, node: int) -> Decision | None:
        """The decision that has divided the node by this snapshot."""
        number = self.trace.divided_by[node]
        return self.trace.decision(number) if NONE < number < self.fixes else None

    def children(self, node: int) -> range:
        """The numbers of the node's branches. A leaf has none."""
        number = self.trace.divided_by[node]
        return (
            range(self.trace.size(number), self.trace.size(number + 1))
            if NONE < number < self.fixes
            else range(0)
        )

    def status(self, node: int) -> Status:
        if self.refutation and self.refutation.node == node:
            return Status.REFUTED
        if self.children(node):
            return Status.DIVIDED
        bound = self.trace.bound[node]
        return Status.EMPTY if bound == math.inf else Status.PROVED if bound > 0 else Status.OPEN

    def derive(self, work: Callable[["TreeSnapshot", *Arguments], T], *arguments: *Arguments) -> T:
        """`work(snapshot, *arguments)`. Each function's last result is kept for as long as this."""
        kept: tuple[object, T] | None = self._derived.get(work)
        if kept is None or kept[0] != arguments:
            kept = self._derived[work] = arguments, work(self, *arguments)
        return kept[1]

    @cached_property
    def columns(self) -> Columns:
        return self.trace.prefix(self.fixes).columns()

    @cached_property
    def tree_index(self) -> TreeIndex:
        trace = self.trace
        divided, sizes = (np.array(each[: self.fixes], np.intp) for each in (trace.divided, trace.size_after))
        return TreeIndex(trace.roots, divided, np.diff(sizes, prepend=trace.roots))

    @cached_property
    def bounds(self) -> Array:
        """Each node's own."""
        return np.frombuffer(self.trace.bound[: self.size])

    @cached_property
    def _divided_by(self) -> Indices:
        """For each node, how many fixes came before the one that divided it. Leaves have `fixes`."""
        fates = np.array(self.trace.divided_by[: self.size], dtype=np.intp)
        return np.where(fates == NONE, self.fixes, fates.clip(max=self.fixes))

    @cached_property
    def open_nodes(self) -> list[int]:
        """The leaves that are not proved, worst bound first."""
        nodes = np.flatnonzero((self._divided_by == self.fixes) & (self.bounds <= 0))
        # Ties go by number. These two plain sorts take a third of the time of a stable one.
        ranks = np.unique(self.bounds[nodes], return_inverse=True)[1]
        ordered: list[int] = (np.sort(ranks * self.size + nodes) % self.size).tolist()
        return ordered

    @cached_property
    def timeline(self) -> Array:
        """The proved bound [fixes + 1] after each number of fixes: the least bound of any leaf.

        No node is below its parent, so that is also the least bound of all the nodes not yet divided.
        """
        least = np.full(self.fixes + 1, np.inf)
        np.minimum.at(least, self._divided_by, self.bounds)
        return np.minimum.accumulate(least[::-1])[::-1]

    @cached_property
    def subtree_bounds(self) -> Array:
        """For each node, the least bound of any leaf below it."""
        return self.tree_index.least_below(self.bounds)

    def condition_bounds(self, node: int) -> tuple[float, ...]:
        """[conditions]: the least bound of any leaf below the node."""
        if not self.children(node):
            return self.trace.outcome(node).bounds
        if node not in self._derived:
            nodes = self.tree_index.subtree(node)
            leaves = nodes[self._divided_by[nodes] == self.fixes]
            self._derived[node] = self.columns.bounds_of(leaves).min(axis=0).tolist()
        return tuple(self._derived[node])

    @cached_property
    def widest_gaps(self) -> list[tuple[Claim, float]]:
        """The few claims whose finite bounds part most from ours, each with ours."""
        claims = self.trace.claims.among(self.size).claims if self.trace.claims else ()
        pairs = ((c, own_bound(c, self.trace.outcome(c.node).bounds)) for c in claims if c.kind == "bound")
        finite = (pair for pair in pairs if math.isfinite(pair[0].bound - pair[1]))
        return heapq.nlargest(_GAPS, finite, key=lambda pair: abs(pair[0].bound - pair[1]))

    @property
    def bound(self) -> float:
        return float(self.timeline[-1])

    @property
    def seen(self) -> float:
        """The smallest margin of any real input found so far."""
        return float(np.frombuffer(self.trace.seen[: self.size]).min())

    @property
    def verdict(self) -> Verdict:
        return Verdict.SAT if self.refutation else Verdict.UNSAT if self.bound > 0 else Verdict.UNKNOWN
