"""Real inputs at which a sub-problem's bounds are reached. Every new node tries them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound
from ..domains.forms import Array
from ..domains.points import Runner
from ..specs.problem import Problem
from .counterexample import Counterexample, first_confirmed, margins_of

MOST_CONDITIONS = 16


@dataclass(frozen=True, eq=False)
class AttackResult:
    """What running some real inputs of a sub-problem has found."""

    margins: Array
    """For each condition, the smallest margin of a real input of the sub-problem, or ∞ if none was found."""
    counterexample: Counterexample | None
    in_hull: float
    """The smallest margin found, also at inputs between the alternatives of a group."""
    inputs: Array
    """[points, inputs]: those that have the `margins`."""


def weakest(bounds: Sequence[Bound]) -> list[int]:
    """The numbers of the conditions with the lowest bounds, the lowest first."""
    return sorted(range(len(bounds)), key=lambda k: bounds[k].value)[:MOST_CONDITIONS]


def minimisers(state: Abstractions, bounds: Sequence[Bound]) -> Tensor:
    """Input symbols [points, inputs that vary]: each minimiser, the same a little inside, and the centre."""
    inputs = len(state.free)
    corners = np.stack([bounds[k].minimiser[:inputs] for k in weakest(bounds)])
    return torch.from_numpy(
        np.vstack([corners, 0.999 * corners + 0.001 * state.inside[:inputs], np.zeros(inputs)])
    )


def try_symbols(problem: Problem, region: int, state: Abstractions, symbols: Tensor) -> AttackResult:
    """Run the real inputs that `symbols` [points, inputs that vary] stand for."""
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
    best = np.unique(margins[inside].argmin(axis=0)) if inside.any() else np.zeros(0, np.intp)
    least = margins[inside].min(axis=0, initial=np.inf)
    return AttackResult(least, found and found[1], in_hull, inputs[inside][best])
