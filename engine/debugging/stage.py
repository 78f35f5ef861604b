"""A stage: a trace as it stood after some number of its fixes. Verdicts and summaries are read from one."""

import math
from dataclasses import dataclass
from enum import Enum, StrEnum
from functools import cached_property

import numpy as np

from ..domain.forms import Array, Indices
from .trace import NONE, Decision, Refutation, Trace


class Verdict(StrEnum):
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
class Stage:
    trace: Trace
    fixes: int

    @staticmethod
    def latest(trace: Trace) -> "Stage":
        return Stage(trace, trace.fixes)

    @property
    def size(self) -> int:
        return self.trace.size(self.fixes)

    @property
    def refutation(self) -> Refutation | None:
        found = self.trace.refutation
        return found if found and found.node < self.size else None

    def decision_at(self, node: int) -> Decision | None:
        """The decision that has divided the node by this stage."""
        number = self.trace.fate[node]
        return self.trace.decision(number) if NONE < number < self.fixes else None

    def children(self, node: int) -> range:
        number = self.trace.fate[node]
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

    @cached_property
    def _bounds(self) -> Array:
        return np.array(self.trace.bound[: self.size])

    @cached_property
    def _fates(self) -> Indices:
        """For each node, how many fixes came before the one that divided it. Leaves have `fixes`."""
        fates = np.array(self.trace.fate[: self.size], dtype=np.intp)
        return np.where(fates == NONE, self.fixes, fates.clip(max=self.fixes))

    @cached_property
    def open_nodes(self) -> list[int]:
        """The leaves that are not proved, worst bound first."""
        nodes = np.flatnonzero((self._fates == self.fixes) & (self._bounds <= 0))
        ordered: list[int] = nodes[np.argsort(self._bounds[nodes], kind="stable")].tolist()
        return ordered

    @cached_property
    def timeline(self) -> Array:
        """The proved bound [fixes + 1] after each number of fixes: the least bound of any leaf.

        No node is below its parent, so that is also the least bound of all the nodes not yet divided.
        """
        least = np.full(self.fixes + 1, np.inf)
        np.minimum.at(least, self._fates, self._bounds)
        return np.minimum.accumulate(least[::-1])[::-1]

    @cached_property
    def subtree_bounds(self) -> Array:
        """For each node, the least bound of any leaf below it."""
        trace, nodes = self.trace, np.arange(self.size)
        divided, origin = (
            np.array(trace.divided[: self.fixes]),
            np.array(trace.origin[trace.roots : self.size]),
        )
        above = np.concatenate([nodes[: trace.roots], divided[origin]])
        bounds = np.where(self._fates == self.fixes, self._bounds, np.inf)
        while True:  # Pass k carries each bound up 2^k generations.
            np.minimum.at(bounds, above, bounds.copy())
            if np.array_equal(above, above := above[above]):
                return bounds

    def condition_bounds(self, node: int) -> tuple[float, ...]:
        """For each condition, the least bound of any leaf below the node."""
        leaves, waiting = [], [node]
        while waiting:
            if children := self.children(node := waiting.pop()):
                waiting.extend(children)
            else:
                leaves.append(self.trace.outcome(node).bounds)
        return tuple(map(min, zip(*leaves, strict=True)))

    @property
    def bound(self) -> float:
        return float(self.timeline[-1])

    @property
    def seen(self) -> float:
        """The smallest margin of any real input found so far."""
        return min(self.trace.seen[: self.size])

    @property
    def verdict(self) -> Verdict:
        return Verdict.SAT if self.refutation else Verdict.UNSAT if self.bound > 0 else Verdict.UNKNOWN
