"""The one branch-and-bound loop. Every strategy runs it, and so do a person's fixes and the diagnosis.

What differs among them is the `Frontier`: which open nodes come next, how many at once, and how they are
scored. A leaf closes only on a positive bound or on splits that cannot be met, so any frontier is sound.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from ..errors import OverBudget
from ..proofs.bound_cache import BoundCache
from ..proofs.columns import FixBatch
from ..proofs.counterexample import Counterexample
from ..proofs.settings import Author
from ..proofs.tree import MAX_NODES, Decision, ProofTree
from .ranking import Obstacle

Nodes = TypeVar("Nodes")
Choice = TypeVar("Choice")


class Stuck(NamedTuple):
    """A node that the strategy cannot fix. It stays open, for a person or another strategy."""

    node: int
    obstacle: Obstacle


class Branches(NamedTuple):
    """A batch of fixes with their branches bounded, ready to be recorded."""

    fixes: FixBatch
    author: Author
    found: tuple[int, Counterexample] | None = None
    """A counterexample, with the place of its branch in the batch."""


class Frontier(ABC, Generic[Nodes, Choice]):
    """Open nodes of a tree that wait for a fix. It is true while it has any."""

    def __init__(self, tree: ProofTree, cache: BoundCache) -> None:
        self.tree, self.cache = tree, cache
        self.left: list[int] = []
        """Open nodes that need another kind of fix than this frontier makes."""
        self.stuck: list[Stuck] = []
        """Open nodes that it has given up since the loop last reported."""

    @abstractmethod
    def __bool__(self) -> bool: ...

    @abstractmethod
    def take(self, most: float) -> Nodes:
        """Remove and return the next batch, of at least one node and at most `most`."""

    @abstractmethod
    def choose(self, nodes: Nodes) -> "Choice | Frontier[Any, Any] | None":
        """Score the nodes' candidates, and return the best fixes, or a frontier that takes over, or None."""

    @abstractmethod
    def branch(self, choice: Choice) -> Branches:
        """Bound the branches of the fixes, and keep the open ones. They are the tree's next nodes."""

    def add(self, nodes: Iterable[int]) -> None:
        """Receive the nodes that another frontier has left."""
        self.left += nodes


def branch_and_bound(frontier: Frontier[Any, Any], max_fixes: float = math.inf) -> Iterator[Decision | Stuck]:
    """Extend the frontier's tree until no node waits, a counterexample is found, or it has `max_fixes` fixes.

    Yields the last decision of each batch, and each node that is given up. An interruption leaves the tree
    whole, and a new frontier can go on from its open leaves.
    """
    tree, known = frontier.tree, frontier.tree.refutation
    while frontier and tree.refutation is known:
        frontier.cache.check_cancelled()
        if len(tree.bound) + 2**14 > MAX_NODES:
            raise OverBudget(f"the trace has reached its limit of {MAX_NODES:,} sub-problems")
        started, room = time.monotonic(), max_fixes - tree.fixes
        choice = frontier.choose(frontier.take(max(room, 1)))
        if tree.refutation is not known or (choice is not None and room <= 0):
            return
        if isinstance(choice, Frontier):
            yield from branch_and_bound(choice, max_fixes)
            frontier.add(choice.left)
        elif choice is not None:
            first, (fixes, author, found) = len(tree.bound), frontier.branch(choice)
            decision = tree.record(fixes, author, (time.monotonic() - started) / len(fixes.nodes))
            if found:
                tree.observe(first + found[0], math.inf, found[1])
            yield decision
        while frontier.stuck and tree.refutation is known:
            yield frontier.stuck.pop(0)
