"""Everything that can be computed about a sub-problem, on demand and cached.

Each result is a function of the problem, the search options and the sub-problem. Random numbers are seeded
from those, so neither the order of the calls nor the state of the cache changes an answer.
"""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
from torch import Tensor

from ..cancellation import CancelCheck, never_cancel
from ..diagnosis.critical import Diagnosis, diagnose
from ..diagnosis.influence import influences
from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound, bound_conditions
from ..domains.propagation import abstract
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..kernels.tightened import TightenedBounds
from ..search.attack import AttackResult, attack, glance
from ..search.options import MOST_NEURONS_A_FIX, Search
from ..specs.problem import Problem
from ..specs.property import Condition
from .store import Store

CACHE_BYTES = 256 * 2**20


@dataclass(frozen=True, eq=False)
class BoundCache:
    problem: Problem
    search: Search = field(default_factory=Search)
    store: Store = field(default_factory=lambda: Store(CACHE_BYTES))
    check_cancelled: CancelCheck = never_cancel

    def watched(self, check_cancelled: CancelCheck) -> "BoundCache":
        """The same analyst, with the same cache, whose work can be interrupted."""
        return replace(self, check_cancelled=check_cancelled)

    @property
    def tightened(self) -> TightenedBounds:
        return TightenedBounds(self.problem, self.store, self.check_cancelled)

    def conditions(self, sub: SubProblem) -> tuple[Condition, ...]:
        return self.problem.property.regions[sub.region].conditions

    def random(self, sub: SubProblem, purpose: str) -> np.random.Generator:
        decided = [tuple(cut) for cut in sub.cuts], [(*phase.neuron, phase.active) for phase in sub.phases]
        seed = int(
            self.search.seed
        )  # One of numpy's integers prints differently, but is saved as a plain one.
        digest = hashlib.sha256(repr((seed, sub.region, decided, purpose)).encode("ascii"))
        return np.random.default_rng(int.from_bytes(digest.digest()[:16]))

    def abstractions(self, sub: SubProblem) -> Abstractions:
        """With DeepZ's slopes. Every condition's zonotope has these ranges and these noise symbols."""
        if sub.tightenings:
            return self.tightened.abstractions(sub)

        def compute() -> Abstractions:
            shorter = range(1, min(len(sub.phases), MOST_NEURONS_A_FIX) + 1)
            known = (self.store.peek(("abstractions", replace(sub, phases=sub.phases[:-k]))) for k in shorter)
            return abstract(self.problem, sub, next(filter(None, known), None), self.check_cancelled)

        return self.store.remember(("abstractions", sub), compute)

    def zonotope(self, sub: SubProblem, condition: int) -> Abstractions:
        """The abstractions that give a condition its bound."""
        return self.tightened.zonotope(sub, condition) if sub.tightenings else self.abstractions(sub)

    def bounds(self, sub: SubProblem) -> tuple[Bound, ...]:
        """One for each condition. This and what follows need a sub-problem that is not empty."""

        def compute() -> tuple[Bound, ...]:
            if (state := self.abstractions(sub)).empty:  # A trace from a file may record any node as open.
                raise InputError("this sub-problem is empty, whatever its trace records: check the trace")
            if sub.tightenings:
                return self.tightened.bounds(sub)
            return bound_conditions(state, self.conditions(sub), self.check_cancelled)

        return self.store.remember(("bounds", sub), compute)

    def glance(self, sub: SubProblem) -> AttackResult:
        return self.store.remember(
            ("glance", sub),
            lambda: glance(self.problem, sub.region, self.abstractions(sub), self.bounds(sub)),
        )

    def attack(self, sub: SubProblem) -> AttackResult:
        def compute() -> AttackResult:
            state, bounds = self.abstractions(sub), self.bounds(sub)
            return attack(
                self.problem, sub.region, state, bounds, self.random(sub, "attack"), self.check_cancelled
            )

        return self.store.remember(("attack", sub), compute)

    def diagnosis(self, sub: SubProblem, condition: int) -> Diagnosis:
        def compute() -> Diagnosis:
            state, bound = self.zonotope(sub, condition), self.bounds(sub)[condition]
            random = self.random(sub, f"diagnosis {condition}")
            return diagnose(
                self.problem, sub.region, condition, state, bound, self.search, random, self.check_cancelled
            )

        return self.store.remember(("diagnosis", sub, condition), compute)

    def influences(self, sub: SubProblem, condition: int) -> dict[int, Tensor]:
        """The interval gradients of the condition's best row."""

        def compute() -> dict[int, Tensor]:
            row = self.conditions(sub)[condition].rows[self.bounds(sub)[condition].best_row]
            return influences(self.abstractions(sub), row)

        return self.store.remember(("influences", sub, condition), compute)
