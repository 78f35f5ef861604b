"""Advice on a sub-problem that will not close: try each way forward once, and measure what it gains."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..domain.bounds import most_blamed
from ..domain.subproblem import SubProblem
from .analyst import Analyst
from .auto.batch import margins_at
from .fixes import Fix, Split, Tighten
from .ranking import Case, Obstacle, by_gradient
from .steps import preview
from .trace import Outcome

_NEARLY_THERE, _LITTLE = 0.9, 0.01


class Way(Enum):
    TIGHTEN = "tighten"
    DIVIDE = "divide"
    ATTACK = "attack"


@dataclass(frozen=True)
class Advice:
    """Gains are shares from 0 to 1, or None where that way is closed."""

    tightening: float | None
    """How much of the gap from the bound up to 0 one more round closes."""
    dividing: float | None
    """The same, in the worse branch of `division`."""
    division: Fix | None
    """The better of the most blamed neuron's split and the most influential input's bisection."""
    attacking: float | None
    """How much of the margin at the box's centre the attack has taken away."""

    @property
    def best(self) -> Way | None:
        """None if nothing gains much."""
        tightening, dividing = self.tightening or 0.0, self.dividing or 0.0
        if max(tightening, dividing) < 1 and (self.attacking or 0.0) >= _NEARLY_THERE:
            return Way.ATTACK
        if max(tightening, dividing) < _LITTLE:
            return None
        return Way.TIGHTEN if tightening >= dividing else Way.DIVIDE


def advise(analyst: Analyst, sub: SubProblem, outcome: Outcome, condition: int) -> Advice:
    """For a condition that is open in `outcome`, which is what the trace records of `sub`."""

    def gain(fix: Fix) -> float:
        before = outcome.bounds[condition]
        after = min(branch.bounds[condition] for branch in preview(analyst, sub, outcome, fix))
        if after > 0:
            return 1.0
        return min(1 - after / before, 0.999) if before < after else 0.0

    neuron = most_blamed(analyst.abstractions(sub), analyst.bounds(sub)[condition])
    fixes = neuron and Split((neuron,)), by_gradient(analyst, Case(sub, condition)).choice
    gains = {fix: gain(fix) for fix in fixes if fix and not isinstance(fix, Obstacle)}
    division = max(gains, key=gains.__getitem__, default=None)
    centre = margins_at(analyst.problem, sub.region, analyst.abstractions(sub).centre.numpy()[None])[
        0, condition
    ]
    seen = analyst.attack(sub).margins[condition]
    attacking = float(np.clip(1 - seen / centre, 0, 1)) if 0 < centre < math.inf and seen < math.inf else None
    return Advice(
        gain(Tighten()) if Tighten.allowed(sub) else None,
        max(gains.values(), default=None),
        division,
        attacking,
    )
