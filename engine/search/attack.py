"""Searches for real inputs with small margins. They can find counterexamples, and never prove anything."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound
from ..domains.forms import Array
from ..domains.pgd import pgd, shrinking_steps
from ..domains.points import Runner
from ..proofs.counterexample import Counterexample, first_confirmed, margins_of
from ..specs.problem import Problem

_MOST_CONDITIONS = 16
_POINTS = 48
_STEPS = shrinking_steps(50, first=0.5, last=0.01)


@dataclass(frozen=True, eq=False)
class AttackResult:
    margins: Array
    """For each condition, the smallest margin of a real input of the sub-problem, or ∞ if none was found."""
    counterexample: Counterexample | None
    in_hull: float
    """The smallest margin found, also at inputs between the alternatives of a group."""


def glance(problem: Problem, region: int, state: Abstractions, bounds: Sequence[Bound]) -> AttackResult:
    """Try the centre of the box, and the inputs at which the bounds are reached.

    With no undecided neuron left the bounds are exact, so this finds a counterexample if there is one.
    """
    return _inspect(problem, region, state, _leads(state, [bounds[k] for k in _weakest(bounds)]))


def attack(
    problem: Problem,
    region: int,
    state: Abstractions,
    bounds: Sequence[Bound],
    random: np.random.Generator,
    check_cancelled: CancelCheck,
) -> AttackResult:
    """Projected gradient descent on the conditions with the weakest bounds, from a few starts each."""
    weakest, inputs = _weakest(bounds), len(state.free)
    each = min(max(_POINTS // len(weakest), 3), 16)
    starts = random.uniform(-1, 1, (len(weakest), each, inputs))
    starts[:, 0] = [bounds[k].minimiser[:inputs] for k in weakest]
    starts[:, 1] = (starts[:, 0] + state.inside[:inputs]) / 2
    conditions = problem.property.regions[region].conditions
    goals = [conditions[k] for k in weakest for _ in range(each)]
    points = torch.from_numpy(starts).flatten(0, 1)
    found = pgd(state, points, torch.zeros(len(goals), dtype=torch.long), goals, _STEPS, check_cancelled)
    return _inspect(
        problem, region, state, torch.cat([found.symbols, _leads(state, [bounds[k] for k in weakest])])
    )


def _weakest(bounds: Sequence[Bound]) -> list[int]:
    return sorted(range(len(bounds)), key=lambda k: bounds[k].value)[:_MOST_CONDITIONS]


def _leads(state: Abstractions, bounds: Sequence[Bound]) -> Tensor:
    """Each minimiser, the same pulled a little way inside the splits, and the centre."""
    inputs = len(state.free)
    corners = np.stack([bound.minimiser[:inputs] for bound in bounds])
    return torch.from_numpy(
        np.vstack([corners, 0.999 * corners + 0.001 * state.inside[:inputs], np.zeros(inputs)])
    )


def _inspect(problem: Problem, region: int, state: Abstractions, symbols: Tensor) -> AttackResult:
    runner = Runner(state)
    allowed = runner.allowed(symbols)
    points = symbols if allowed is symbols else torch.cat([allowed, symbols])
    values = runner.run(points, torch.zeros(len(points), dtype=torch.long))
    margins = margins_of(problem.property.regions[region].conditions, values[-1])
    inside = (runner.breach(values) == 0).numpy()
    in_hull = float(margins[inside].min(initial=np.inf))
    real = slice(len(symbols))
    inputs, margins, inside = values[0].numpy()[real], margins[real], inside[real]
    # A counterexample outside the splits still refutes the property, but one inside them is preferred.
    found = first_confirmed(problem, region, inputs, margins, preferred=inside)
    return AttackResult(margins[inside].min(axis=0, initial=np.inf), found and found[1], in_hull)
