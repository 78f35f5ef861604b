"""Rankings: the candidate fixes of a sub-problem with their scores, and the choice that is read off them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import torch
from torch import Tensor

from ..diagnosis.critical import Diagnosis
from ..diagnosis.influence import influences
from ..domains.forms import Array
from ..domains.subproblem import SubProblem
from ..graph.network import Network
from ..ops import Rectifier
from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Fix, Split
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
    NOT_SPLITTABLE = "the root cause is the file's own rounding, which no split removes"
    WITHIN_TOLERANCE = "the margin is so near 0 that splitting the curves further cannot tell"
    EXACT = "the bound is exact here, and within rounding of 0"
    WITHIN_ROUNDING = "the margin is within what rounding to the file's own type can change"
    REAL_VIOLATION = "a real input has a margin of 0 or less, up to rounding, so no fix can give a proof"
    RULED_OUT = "the strategy rules out every fix"
    NOT_LOADED = "the strategy is only named by a file, and code that a file names is never run"
    FAILED = "the strategy has failed"


def splits_exactly(network: Network, split: Split) -> bool:
    """Whether the activation is linear in both branches."""
    return split.at == 0 and isinstance(network.activations.get(split.layer), Rectifier)


@dataclass(frozen=True)
class Case:
    """What a strategy is asked about: one condition of one sub-problem."""

    sub: SubProblem
    condition: int
    floor: int = 0
    """The layer of the last split, if `surgeon` made a ReLU exact for this condition. It never goes back."""
    recorded: Fix | None = None
    """The fix that `auto` is on record as making here. It tells how any trial ended, so none is run."""

    @staticmethod
    def of(trace: ProofTree, node: int, condition: int) -> "Case":
        """The case of a node of a tree."""
        floor = 0
        if node >= trace.roots:
            last = trace.decision(trace.made_by[node])
            if (
                last.author.name == "surgeon"
                and not last.author.by_hand
                and last.condition == condition
                and last.fix.neurons
                and splits_exactly(trace.problem.network, last.fix.splits[0])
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
    """A strategy's scored candidates for one `Case`, and its choice or the reason that it has none."""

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
    another row, or from splits that cannot be met. Then, and where a pole leaves no bound at all, the
    input that has been narrowed least is bisected.
    """
    state, bound = cache.abstractions(case.sub), cache.bounds(case.sub)[case.condition]
    widths = state.upper - state.lower
    if not 0 < bound.value + 2 * np.abs(bound.generators).sum() < np.inf:
        region = cache.problem.property.regions[case.sub.region]
        return rank_inputs(
            state.lower, state.upper, widths / (region.upper - region.lower), "share of the first width"
        )
    return rank_inputs(
        state.lower, state.upper, widths * influences(cache, case.sub, case.condition)[0], "width × gradient"
    )


def by_alternatives(cache: BoundCache, case: Case) -> Ranking:
    """Bisect the input with the largest width × interval gradient, of those that a group leaves open."""
    state = cache.abstractions(case.sub)
    scores = (state.upper - state.lower) * influences(cache, case.sub, case.condition)[0]
    ranking = rank_inputs(
        state.lower, state.upper.where(state.undetermined, state.lower), scores, "width × gradient"
    )
    return replace(
        ranking, reason="The box holds inputs between the allowed values, and a bisection removes them."
    )


def rank_inputs(lower: Tensor, upper: Tensor, scores: Tensor, measure: str) -> Ranking:
    """The inputs of a box that can be bisected, by `scores`. All three tensors are [inputs]."""
    middle = lower / 2 + upper / 2
    divisible = torch.nonzero((lower < middle) & (middle < upper))[:, 0]
    candidates = tuple(
        Candidate(Split(0, k, float(middle[k])), float(lower[k]), float(upper[k]), float(scores[k]))
        for k in _best(divisible, scores)
    )
    return Ranking(measure, candidates[0].fix if candidates else Obstacle.NOTHING_TO_BISECT, candidates)


def split_scores(cache: BoundCache, case: Case, layer: int) -> tuple[str, Tensor]:
    """The name of `surgeon`'s measure for a layer, and its scores [neurons].

    For unstable ReLUs it is the paper's interval gradient. Any other neuron may be split again and again, so
    there the gradient is weighed by the height of the relaxation, which each split lowers.
    """
    state, gradients = cache.abstractions(case.sub), influences(cache, case.sub, case.condition)
    relaxation, activation = state.relaxations[layer], state.network.activations[layer]
    if isinstance(activation, Rectifier) and len(state.unstable(layer)) == len(relaxation.relaxed):
        return "interval gradient", gradients[layer]
    heights = 2 * relaxation.parallelogram.noise * gradients[layer + 1]
    return "height × gradient", activation.attribute(relaxation.lower, relaxation.upper, heights)


def rank_neurons(
    cache: BoundCache,
    case: Case,
    wanted: Callable[[int], bool] = lambda layer: True,
    scores_of: Callable[[int], Tensor] | None = None,
) -> tuple[Candidate, ...]:
    """The best splits in the `wanted` layers, by `scores_of(layer)` [neurons] or else by `split_scores`."""
    state, candidates = cache.abstractions(case.sub), list[Candidate]()
    for layer, ranges in state.relaxations.items():
        if wanted(layer) and len(positions := state.splittable(layer)):
            scores = scores_of(layer) if scores_of else split_scores(cache, case, layer)[1]
            for split in Split.at_best(state, layer, _best(positions, scores)):
                numbers = (float(each[split.position]) for each in (ranges.lower, ranges.upper, scores))
                candidates.append(Candidate(split, *numbers))
    return tuple(sorted(candidates, key=lambda candidate: -candidate.score)[:LISTED])


def _best(positions: Tensor, scores: Tensor) -> list[int]:
    order = np.argsort(-scores[positions].numpy(), kind="stable")
    best: list[int] = positions.numpy()[order[:LISTED]].tolist()
    return best
