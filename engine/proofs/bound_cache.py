"""The abstractions and bounds of any sub-problem, computed on demand and cached.

Each result is a function of the problem, the domain, the search options and the sub-problem. Random numbers
are seeded from those, so neither the order of the calls nor the state of the store changes an answer.
"""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound, bound_conditions
from ..domains.deepz import DEEPZ
from ..domains.domain import Domain
from ..domains.range_record import RangeRecord
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..kernels.tightened import TightenedBounds
from ..specs.problem import Problem
from ..specs.property import Condition
from ..store import Store
from .fixes import Tighten
from .minimisers import AttackResult, minimisers, try_symbols
from .settings import MOST_NEURONS_A_FIX, Search
from .tree import ProofTree

CACHE_BYTES = 256 * 2**20
_SHARED_BYTES = 16 * 2**20


@dataclass(frozen=True, eq=False)
class BoundCache:
    """Attacks, diagnoses and rankings keep their results in its `store` too."""

    problem: Problem
    search: Search = field(default_factory=Search)
    store: Store = field(default_factory=lambda: Store(CACHE_BYTES))
    check_cancelled: CancelCheck = never_cancel
    domain: Domain = DEEPZ
    ranges: RangeRecord = field(default_factory=RangeRecord)
    believes: bool = False
    """Whether it takes `ranges` as they are. Its results are then as much claims as the trace's bounds."""
    shared: Store = field(default_factory=lambda: Store(_SHARED_BYTES))
    """The latest passes that the branches of one node have in common."""

    @staticmethod
    def of(
        tree: ProofTree, check_cancelled: CancelCheck = never_cancel, limit: int = CACHE_BYTES
    ) -> "BoundCache":
        """An empty one for the tree's problem and settings, of up to `limit` bytes."""
        return BoundCache(tree.problem, tree.search, Store(limit), check_cancelled, tree.domain, tree.ranges)

    def watched(self, check_cancelled: CancelCheck) -> "BoundCache":
        """The same, with the same store, whose work can be interrupted."""
        return replace(self, check_cancelled=check_cancelled)

    @property
    def tightened(self) -> TightenedBounds:
        return TightenedBounds(self.problem, self.store, self.check_cancelled, self.ranges, self.believes)

    def can_tighten(self, sub: SubProblem) -> bool:
        """Whether the domain and the limits on rounds allow a tightening."""
        return self.domain is DEEPZ and Tighten.allowed(sub)

    def conditions(self, sub: SubProblem) -> tuple[Condition, ...]:
        return self.problem.property.regions[sub.region].conditions

    def random(self, sub: SubProblem, purpose: str) -> np.random.Generator:
        """A generator whose seed is a function of the search's seed and the arguments."""
        cuts = [(neuron.position, at, above) for neuron, at, above in sub.cuts]
        splits = [(*side.neuron, side.above) for side in sub.splits]
        # One of numpy's integers prints differently, but is saved as a plain one.
        key = int(self.search.seed), sub.region, (cuts, splits), purpose
        return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode("ascii")).digest()[:16]))

    def abstractions(self, sub: SubProblem) -> Abstractions:
        """With the domain's own slopes. Every condition's `zonotope` has these ranges and noise symbols."""
        if sub.tightenings:
            return self.tightened.abstractions(sub)

        def compute() -> Abstractions:
            shorter = range(1, min(len(sub.splits), MOST_NEURONS_A_FIX) + 1)
            known = (self.store.peek(("abstractions", replace(sub, splits=sub.splits[:-k]))) for k in shorter)
            like = next(filter(None, known), None)
            return self.domain.propagate(self.problem, sub, like, self.check_cancelled, shared=self.shared)

        return self.store.remember(("abstractions", sub), compute)

    def zonotope(self, sub: SubProblem, condition: int) -> Abstractions:
        """The abstractions that give a condition its bound. Below a tightening they have its own slopes."""
        return self.tightened.zonotope(sub, condition) if sub.tightenings else self.abstractions(sub)

    def bounds(self, sub: SubProblem) -> tuple[Bound, ...]:
        """One for each condition. Raises InputError if the sub-problem is empty."""

        def compute() -> tuple[Bound, ...]:
            if (state := self.abstractions(sub)).empty:  # A trace from a file may record any node as open.
                raise InputError("this sub-problem is empty, whatever its trace records: check the trace")
            if sub.tightenings:
                return self.tightened.bounds(sub)
            return bound_conditions(state, self.conditions(sub), self.check_cancelled)

        return self.store.remember(("bounds", sub), compute)

    def try_minimisers(self, sub: SubProblem) -> AttackResult:
        """The real margins where the bounds are reached. If those are exact, it finds any counterexample."""

        def compute() -> AttackResult:
            state = self.abstractions(sub)
            return try_symbols(self.problem, sub.region, state, minimisers(state, self.bounds(sub)))

        return self.store.remember(("minimisers", sub), compute)
