"""Advice on a sub-problem that will not close: try each way forward once, and measure what it gains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from ..domains.bounds import most_blamed
from ..domains.subproblem import SubProblem
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import Counterexample
from ..proofs.fixes import Fix, Split, Tighten
from ..proofs.steps import preview
from ..proofs.tree import Outcome
from .attacks import attack
from .ranking import Case, Obstacle, by_gradient

_LITTLE = 0.01
_FURTHER_ATTACKS = 3
_QUICK_ROUNDS = 2
"""Later rounds of tightening are too slow to try for advice."""


class Way(Enum):
    TIGHTEN = "tighten"
    DIVIDE = "divide"
    ATTACK = "attack"


@dataclass(frozen=True)
class Advice:
    """Each gain is a share of the way to 0, or None where that way is closed."""

    tightening: float | None
    """How far one more round raises the bound."""
    in_hindsight: bool
    """Whether that is the gain of the last round instead."""
    dividing: float | None
    """How far the worse branch of `division` raises it."""
    division: Fix | None
    """The best of the most blamed neuron's split, the most influential input's bisection, and any listed."""
    attacking: float | None
    """How far further attacks lower the smallest real margin."""
    counterexample: Counterexample | None

    @property
    def best(self) -> Way | None:
        """None if nothing gains much."""
        gains = dict(zip(Way, (self.tightening or 0, self.dividing or 0, self.attacking or 0), strict=True))
        return max(gains, key=gains.__getitem__) if max(gains.values()) >= _LITTLE else None


def advise(
    cache: BoundCache, sub: SubProblem, outcome: Outcome, condition: int, listed: Sequence[Fix] = ()
) -> Advice:
    """For a condition that is open in `outcome`, which is what the trace records of `sub`.

    The `listed` splits and bisections are weighed too.
    """
    state, bounds, now = cache.abstractions(sub), cache.bounds(sub), outcome.bounds[condition]

    def gain(fix: Fix) -> float:
        return _share(now, min(branch.bounds[condition] for branch in preview(cache, sub, outcome, fix)))

    in_hindsight, tightening = sub.rounds >= _QUICK_ROUNDS, None
    if cache.can_tighten(sub) and in_hindsight:
        before = replace(sub, tightenings=sub.tightenings[:-1])
        tightening = _share(cache.bounds(before)[condition].value, now)
    elif cache.can_tighten(sub):
        tightening = gain(Tighten())

    neuron = most_blamed(state, bounds[condition])
    fixes = (
        neuron and Split.at_best(state, neuron.layer, [neuron.position])[0],
        by_gradient(cache, Case(sub, condition)).choice,
    )
    gains = {fix: gain(fix) for fix in (*fixes, *listed) if fix and not isinstance(fix, Obstacle)}
    division = max(gains, key=gains.__getitem__, default=None)

    further = [attack(cache, sub, f"advice {number}") for number in range(_FURTHER_ATTACKS)]
    first, least = attack(cache, sub).margins[condition], min(each.margins[condition] for each in further)
    attacking = _share(-first, -least) if 0 < first < math.inf else None
    found = next((each.counterexample for each in further if each.counterexample), None)
    return Advice(tightening, in_hindsight, max(gains.values(), default=None), division, attacking, found)


def _share(before: float, after: float) -> float:
    """How much of the way up to 0 is covered. Only passing it counts as all."""
    if after > 0:
        return 1.0
    return min(float(1 - after / before), 0.999) if before < after else 0.0
