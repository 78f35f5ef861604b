"""Makes other verifiers' splits on a trace of ours, with our own bounds.

A tool may have a tree for each condition, and a trace has one for all. So the first tree with any split is
made whole, and each later one below the leaves that leave its condition open.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..domains.subproblem import SubProblem
from ..errors import InputError, Interrupted
from ..proofs.bound_cache import BoundCache
from ..proofs.claims import Claim, Claims, own_bound
from ..proofs.fixes import Split
from ..proofs.settings import Author
from ..proofs.steps import outcome_of
from ..proofs.tree import Outcome, ProofTree
from ..traces.validation import MAX_DEPTH
from .trees import Branch, ForeignTree

MOST_NODES = 2_000_000


class _Place(NamedTuple):
    """Where a node of ours lies in a foreign tree. It is `closed` if that or any node above it is."""

    tree: ForeignTree
    branch: Branch
    closed: bool


class Grafter:
    """It remembers its bounds, so that a tree which has grown costs only its new nodes."""

    def __init__(self, cache: BoundCache, in_time: Callable[[], None]) -> None:
        """Once `in_time` raises `Interrupted`, the remaining nodes keep their parents' bounds."""
        self._cache, self._in_time, self._known = cache.watched(in_time), in_time, dict[SubProblem, Outcome]()

    def graft(
        self, trace: ProofTree, trees: Sequence[ForeignTree], progress: Callable[[ProofTree], None]
    ) -> list[int]:
        """Extend a trace of bare roots, and set its claims. Returns the leaves that the tool closed.

        A box or a condition with no tree counts as closed, as tools write nothing of what they prove at once.
        """
        author, claims, closed = Author(trees[0].tool if trees else "another tool"), list[Claim](), []
        waiting = deque[tuple[int, SubProblem, list[_Place], list[_Place]]](
            (
                root,
                SubProblem(root),
                [],
                [_Place(t, t.root, t.root.closed) for t in trees if t.region == root],
            )
            for root in range(trace.roots)
        )
        first = {tree.region: tree for tree in reversed(trees) if tree.root.split}
        while waiting:
            node, sub, before, places = waiting.popleft()
            places, outcome = [self._followed(place, sub) for place in places], trace.outcome(node)
            told = [Claim(node, t.condition, b.kind or "bound", b.bound) for t, b, _ in places]
            claims += (c for c, p in zip(told, places, strict=True) if p.branch.kind and p not in before)
            still_open = [p for c, p in zip(told, places, strict=True) if own_bound(c, outcome.bounds) <= 0]
            wanted = (p for p in places if p.tree is first.get(sub.region) or p in still_open)
            if (place := next((p for p in wanted if p.branch.split), None)) is None or not place.branch.split:
                closed += [node] if all(place.closed for place in still_open) else []
                continue
            if len(trace.bound) > MOST_NODES or len(sub.cuts) + len(sub.splits) >= MAX_DEPTH:
                raise InputError(
                    f"the tree is too large: the limits are {MOST_NODES:,} nodes, {MAX_DEPTH:,} deep"
                )
            started, split = time.monotonic(), place.branch.split
            parts = [split.apply(sub, side) for side in (0, 1)]
            outcomes = list(self._outcomes(parts, outcome))
            condition = trace.worst_condition(node) if place.tree.condition is None else place.tree.condition
            decision = trace.divide(node, split, author, condition, time.monotonic() - started, outcomes)
            waiting += (
                (child, part, places, places) for child, part in zip(decision.children, parts, strict=True)
            )
            progress(trace)
        trace.claims = Claims(author.name, tuple(sorted(claims, key=lambda claim: claim.node)))
        return closed

    def _outcomes(self, parts: list[SubProblem], parent: Outcome) -> Iterator[Outcome]:
        for part in parts:
            try:
                if part not in self._known:
                    self._in_time()
                    self._known[part] = outcome_of(self._cache, part, parent)
                own = self._known[part]
                yield own._replace(bounds=tuple(map(max, own.bounds, parent.bounds)))
            except Interrupted:
                yield parent._replace(seen=math.inf)

    def _followed(self, place: _Place, sub: SubProblem) -> _Place:
        """Down through the splits that the sub-problem has already decided."""
        while (split := place.branch.split) and (side := self._side(split, sub)) is not None:
            branch = place.branch.branches[side]
            place = _Place(place.tree, branch, place.closed or branch.closed)
        return place

    def _side(self, split: Split, sub: SubProblem) -> bool | None:
        if not split.layer:
            lower, upper = (float(end[split.position]) for end in sub.box(self._cache.problem.property))
            return None if lower < split.at < upper else split.at <= lower
        own = (side for side in sub.splits if side.neuron == split.neurons[0])
        return next((side.above for side in own if (side.at - split.at) * side.sign >= 0), None)
