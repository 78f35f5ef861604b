"""The frontier that takes one node at a time, the worst bound first, and uses no kernel's batches."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Fix
from ..proofs.settings import Author
from ..proofs.steps import preview
from ..proofs.tree import ProofTree, batch_of_one
from .loop import Branches, Frontier


class Move(NamedTuple):
    """A fix that has been chosen for one condition of one node."""

    node: int
    condition: int
    fix: Fix
    author: Author


class NodeFrontier(Frontier[int, Move | Branches]):
    """A subclass defines `choose`. It may return branches that it has bounded already."""

    def __init__(self, tree: ProofTree, cache: BoundCache, nodes: Iterable[int]) -> None:
        super().__init__(tree, cache)
        self.queue: list[tuple[float, int]] = []
        self.add(nodes)

    def __bool__(self) -> bool:
        return bool(self.queue)

    def add(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            self.wait(node, self.tree.bound[node])

    def wait(self, node: int, bound: float) -> None:
        """Queue a node, unless its bound closes it."""
        if bound <= 0:
            heapq.heappush(self.queue, (bound, node))

    def take(self, most: float) -> int:
        return heapq.heappop(self.queue)[1]

    def branch(self, choice: Move | Branches) -> Branches:
        """Raises InputError if the fix does not apply."""
        if isinstance(choice, Branches):
            return choice
        node, condition, fix, author = choice
        sub, found = self.tree.subproblem(node), None
        outcomes = preview(self.cache, sub, self.tree.outcome(node), fix)
        for branch in sorted(range(fix.branches), key=lambda branch: outcomes[branch].seen):
            self.wait(len(self.tree.bound) + branch, bound := min(outcomes[branch].bounds))
            if (
                bound <= 0
                and not found
                and (real := self.cache.try_minimisers(fix.apply(sub, branch)).counterexample)
            ):
                found = branch, real
        return Branches(batch_of_one(node, fix, condition, outcomes), author, found)
