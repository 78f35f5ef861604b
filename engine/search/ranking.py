"""Rankings: the candidate fixes of a sub-problem with their scores, and the choice that is read off them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import torch
from torch import Tensor

from ..diagnosis.critical import Diagnosis
from ..domains.forms import Array
from ..domains.subproblem import SubProblem
from ..graph.network import Neuron
from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Bisection, Fix, Split
from ..proofs.tree import ProofTree

LISTED = 12
OWN_SCORE = "score"
"""The measure of a user's strategy."""


class Obstacle(Enum):
    """Why a strategy has no fix for a sub-problem."""

    NEVER_REFINES = "deepz makes no fixes"
    NOTHING_TO_BISECT = "no input can be bisected any further"
    NOTHING_TO_SPLIT = "no neuron is left to split"
    NOTHING_AFTER_LAST_SPLIT = (
        "no neuron is left to split from the last split on, and surgeon never goes back"
    )
    NOT_SPLITTABLE = "the root cause is an activation that a split cannot make exact"
    EXACT = "the bound is exact here, and within rounding of 0"
    WITHIN_ROUNDING = "the margin is within what rounding to the file's own type can change"
    REAL_VIOLATION = "a real input has a margin of 0 or less, up to rounding, so no fix can give a proof"
    RULED_OUT = "the strategy rules out every fix"
    NOT_LOADED = "the strategy is only named by a file, and code that a file names is never run"
    FAILED = "the strategy has failed"


@dataclass(frozen=True)
class Case:
    """What a strategy is asked about: one condition of one sub-problem."""

    sub: SubProblem
    condition: int
    floor: int = 0
    """The layer of the last split, if `surgeon` made it for this condition. It never goes back further."""

    @staticmethod
    def of(trace: ProofTree, node: int, condition: int) -> "Case":
        floor = 0
        if node >= trace.roots:
            last = trace.decision(trace.origin[node])
            if (
                last.author.tactic.strategy == "surgeon"
                and not last.author.by_hand
                and last.condition == condition
                and last.fix.neurons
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
    reason: str = ""
    """Why `auto` chooses this kind of fix, as a sentence, or how a user's strategy has failed."""
    scores: Array | None = None
    """A user's strategy's score for each of `Node.fixes`."""
    tightening: float | None = None
    """Its score for tightening, unless that is ruled out."""


@np.errstate(all="ignore")
def by_gradient(cache: BoundCache, case: Case) -> Ranking:
    """Bisect the input with the largest width × interval gradient.

    Where the bounded row is positive nowhere in the box, its gradient leads nowhere: a proof must come from
    another row, or from splits that cannot be met. Then the input that has been narrowed least is bisected.
    """
    state, bound = cache.abstractions(case.sub), cache.bounds(case.sub)[case.condition]
    widths = state.upper - state.lower
    if bound.value + 2 * np.abs(bound.generators).sum() <= 0:
        region = cache.problem.property.regions[case.sub.region]
        return rank_inputs(
            state.lower, state.upper, widths / (region.upper - region.lower), "share of the first width"
        )
    return rank_inputs(
        state.lower, state.upper, widths * cache.influences(case.sub, case.condition)[0], "width × gradient"
    )


def by_alternatives(cache: BoundCache, case: Case) -> Ranking:
    """Bisect the input with the largest width × interval gradient, of those that a group leaves open."""
    state = cache.abstractions(case.sub)
    scores = (state.upper - state.lower) * cache.influences(case.sub, case.condition)[0]
    ranking = rank_inputs(
        state.lower, state.upper.where(state.undetermined, state.lower), scores, "width × gradient"
    )
    return replace(
        ranking, reason="The box holds inputs between the allowed values, and a bisection removes them."
    )


def rank_inputs(lower: Tensor, upper: Tensor, scores: Tensor, measure: str) -> Ranking:
    middle = lower / 2 + upper / 2
    divisible = torch.nonzero((lower < middle) & (middle < upper))[:, 0]
    candidates = tuple(
        Candidate(Bisection(k, float(middle[k])), float(lower[k]), float(upper[k]), float(scores[k]))
        for k in _best(divisible, scores)
    )
    return Ranking(measure, candidates[0].fix if candidates else Obstacle.NOTHING_TO_BISECT, candidates)


def rank_neurons(cache: BoundCache, case: Case, wanted: Callable[[int], bool]) -> tuple[Candidate, ...]:
    state, scores = cache.abstractions(case.sub), cache.influences(case.sub, case.condition)
    candidates = [
        Candidate(
            Split((Neuron(layer, k),)),
            float(ranges.lower[k]),
            float(ranges.upper[k]),
            float(scores[layer][k]),
        )
        for layer, ranges in state.relaxations.items()
        if wanted(layer) and state.network.activations[layer].splittable
        for k in _best(ranges.unstable, scores[layer])
    ]
    return tuple(sorted(candidates, key=lambda candidate: -candidate.score)[:LISTED])


def _best(positions: Tensor, scores: Tensor) -> list[int]:
    order = np.argsort(-scores[positions].numpy(), kind="stable")
    best: list[int] = positions.numpy()[order[:LISTED]].tolist()
    return best
