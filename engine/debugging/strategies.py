"""Strategies. Each scores the candidate fixes of a sub-problem, and its fix is read off that ranking."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np
import torch
from torch import Tensor

from ..domain.abstractions import Abstractions
from ..domain.subproblem import SubProblem
from ..model.network import Neuron
from .analyst import Analyst
from .diagnosis import Diagnosis
from .fixes import Bisection, Fix, Split
from .options import Tactic
from .trace import Trace

_LISTED = 12


class Obstacle(Enum):
    """Why a strategy has no fix for a sub-problem."""

    NEVER_REFINES = "deepz makes no fixes"
    NOTHING_TO_BISECT = "no input can be bisected any further"
    NOTHING_TO_SPLIT = "no neuron is left to split"
    NOTHING_AFTER_LAST_SPLIT = (
        "no neuron is left to split from the last split on, and surgeon never goes back"
    )
    NOT_SPLITTABLE = "the root cause is an activation that a split cannot make exact"
    REAL_VIOLATION = "a real input has a margin of 0 or less, so no fix can give a proof"


@dataclass(frozen=True)
class Case:
    """What a strategy is asked about: one condition of one sub-problem."""

    sub: SubProblem
    condition: int
    floor: int = 0
    """The layer of the last split, if `surgeon` made it for this condition. It never goes back further."""

    @staticmethod
    def of(trace: Trace, node: int, condition: int) -> "Case":
        floor = 0
        if node >= trace.roots:
            last = trace.decision(trace.origin[node])
            if (
                last.author.tactic.strategy == "surgeon"
                and not last.author.by_hand
                and last.condition == condition
            ):
                floor = last.fix.neurons[0].layer
        return Case(trace.subproblem(node), condition, floor)


@dataclass(frozen=True)
class Candidate:
    """A fix of one neuron or one input, with the range that it would divide."""

    fix: Fix
    lower: float
    upper: float
    score: float


@dataclass(frozen=True, eq=False)
class Ranking:
    measure: str
    """What the scores are."""
    choice: Fix | Obstacle
    candidates: tuple[Candidate, ...] = ()
    """The best of those that the strategy chooses from, best first. Ties go to the lowest position."""
    elsewhere: tuple[Candidate, ...] = ()
    """The best neurons of the other layers, which a person may prefer."""
    diagnosis: Diagnosis | None = None
    """The one that the strategy relied on."""


def rank(analyst: Analyst, case: Case, tactic: Tactic) -> Ranking:
    return analyst.cache.remember(
        ("ranking", case, tactic), lambda: _STRATEGIES[tactic.strategy](analyst, case, tactic)
    )


def _deepz(analyst: Analyst, case: Case, tactic: Tactic) -> Ranking:
    """Plain DeepZ: one bound, and no refinement."""
    return Ranking(
        "interval gradient", Obstacle.NEVER_REFINES, elsewhere=_neurons(analyst, case, lambda _: True)
    )


def _surgeon(analyst: Analyst, case: Case, tactic: Tactic) -> Ranking:
    """Split the k most influential undecided neurons that feed the root cause, or the layer β before it."""
    diagnosis = analyst.diagnosis(case.sub, case.condition)
    target = _layer_to_split(analyst.abstractions(case.sub), diagnosis, case.floor, tactic.beta)
    candidates = _neurons(analyst, case, lambda layer: layer == target)
    top = Split(tuple(candidate.fix.neurons[0] for candidate in candidates[: tactic.k]))
    elsewhere = _neurons(analyst, case, lambda layer: layer != target)
    choice = target if isinstance(target, Obstacle) else top
    return Ranking("interval gradient", choice, candidates, elsewhere, diagnosis)


def _layer_to_split(state: Abstractions, diagnosis: Diagnosis, floor: int, beta: int) -> int | Obstacle:
    if diagnosis.critical == 0:
        return Obstacle.REAL_VIOLATION
    layers = [layer for layer, activation in state.network.activations.items() if activation.splittable]
    usable = [layer for layer in layers if len(state.relaxations[layer].undecided)]
    cause = diagnosis.root_cause if diagnosis.root_cause is not None else max(usable, default=None)
    if cause is None:
        return Obstacle.NOTHING_TO_SPLIT
    if cause not in layers:
        return Obstacle.NOT_SPLITTABLE
    earliest = max(layers[max(layers.index(cause) - beta, 0)], floor)
    return min((layer for layer in usable if layer >= earliest), default=Obstacle.NOTHING_AFTER_LAST_SPLIT)


@np.errstate(all="ignore")
def _gradient(analyst: Analyst, case: Case, tactic: Tactic) -> Ranking:
    """Bisect the input with the largest width × interval gradient.

    Where the bounded row is positive nowhere in the box, its gradient leads nowhere: a proof must come from
    another row, or from splits that cannot be met. Then the input that has been narrowed least is bisected.
    """
    state, bound = analyst.abstractions(case.sub), analyst.bounds(case.sub)[case.condition]
    widths = state.upper - state.lower
    if bound.value + 2 * np.abs(bound.generators).sum() <= 0:
        region = analyst.problem.property.regions[case.sub.region]
        return _inputs(state, widths / (region.upper - region.lower), "share of the first width")
    return _inputs(state, widths * analyst.influences(case.sub, case.condition)[0], "width × gradient")


def _random(analyst: Analyst, case: Case, tactic: Tactic) -> Ranking:
    """Bisect an input drawn at random."""
    state = analyst.abstractions(case.sub)
    return _inputs(
        state, torch.from_numpy(analyst.random(case.sub, "draw").random(len(state.lower))), "random draw"
    )


def _inputs(state: Abstractions, scores: Tensor, measure: str) -> Ranking:
    divisible = torch.nonzero((state.lower < state.centre) & (state.centre < state.upper))[:, 0]
    candidates = tuple(
        Candidate(Bisection.of(state, k), float(state.lower[k]), float(state.upper[k]), float(scores[k]))
        for k in _best(divisible, scores)
    )
    return Ranking(measure, candidates[0].fix if candidates else Obstacle.NOTHING_TO_BISECT, candidates)


def _neurons(analyst: Analyst, case: Case, wanted: Callable[[int], bool]) -> tuple[Candidate, ...]:
    state, scores = analyst.abstractions(case.sub), analyst.influences(case.sub, case.condition)
    candidates = [
        Candidate(
            Split((Neuron(layer, k),)),
            float(ranges.lower[k]),
            float(ranges.upper[k]),
            float(scores[layer][k]),
        )
        for layer, ranges in state.relaxations.items()
        if wanted(layer) and state.network.activations[layer].splittable
        for k in _best(ranges.undecided, scores[layer])
    ]
    return tuple(sorted(candidates, key=lambda candidate: -candidate.score)[:_LISTED])


def _best(positions: Tensor, scores: Tensor) -> list[int]:
    order = np.argsort(-scores[positions].numpy(), kind="stable")
    best: list[int] = positions.numpy()[order[:_LISTED]].tolist()
    return best


_STRATEGIES: dict[str, Callable[[Analyst, Case, Tactic], Ranking]] = {
    "deepz": _deepz,
    "surgeon": _surgeon,
    "random": _random,
    "gradient": _gradient,
}
