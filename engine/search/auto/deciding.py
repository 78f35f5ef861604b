"""Which fix `auto` makes on one sub-problem. The batched searches choose as this does, for many at once."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from ...domains.bounds import bound_conditions
from ...domains.points import Runner
from ...domains.propagation import abstract
from ...domains.subproblem import Cut, SubProblem
from ...kernels.ranges import SPLITS
from ...ops import Rounding
from ...proofs.bound_cache import BoundCache
from ...proofs.fixes import Split, Tighten
from ..ranking import Candidate, Case, Obstacle, Ranking, by_alternatives, by_gradient, rank_inputs
from .batch import Batch
from .box_search import FEW_INPUTS, bisection_scores, bisection_spent, bisection_works
from .split_search import SplitSearch

BLAME = "blame"
"""The measure of the bisections that the compiled forward pass chooses."""

_BISECTING = "With so few inputs, bisecting pays best."
_SPLITTING = "auto tried splitting for a while, and that was enough."
_TIGHTENING = "auto tightens first, since that makes no branches and every later branch gains from it."
_SMALLEST_TRIAL = 64
_FEW_UNSTABLE, _FIRST_TRIAL = 32, 256
_WORTHWHILE_GAIN, _WORTHWHILE_DROP = 0.1, 0.02
"""A round of tightening has worked if it closed so much of the gap, or decided so many of the neurons."""


class Trial(NamedTuple):
    """A search that was tried off the record and has come to an end. A run records it as it is."""

    search: SplitSearch
    batches: Sequence[Batch]


class Move(NamedTuple):
    ranking: Ranking
    trial: Trial | None = None


def decide(cache: BoundCache, case: Case, fixes_left: float = math.inf) -> Move:
    sub, boxes = case.sub, bisection_works(cache, case.sub.region)
    based = bool(sub.tightenings) and sub == sub.base
    if boxes and based and (ranking := _by_blame(cache, case)):
        trial = _try_splitting(cache, sub, _FIRST_TRIAL, fixes_left) if _few_unstable(cache, sub) else None
        if trial and trial.batches and not trial.search.left:
            return Move(_by_trial(cache, case, _SPLITTING), trial)
        return Move(ranking)
    if (state := cache.abstractions(sub)).empty:
        return Move(_tighten(sub, "No input meets the splits, which a tightening puts on record."))
    if sub.tightenings and state.undetermined.any():
        if sub.phases or not state.splittable or cache.attack(sub).in_hull <= 0:
            return Move(by_alternatives(cache, case))
    elif state.undetermined.any():
        return Move(_tighten(sub, _TIGHTENING))
    smooth = state.symbols() - len(state.free) - state.splittable
    region = cache.problem.property.regions[sub.region]
    inputs = int((region.lower < region.upper).sum())
    if not state.splittable:
        if _lost_in_rounding(cache, case):
            return Move(Ranking("", Obstacle.WITHIN_ROUNDING))
        stale = not sub.tightenings or sub != sub.base
        if cache.tightened.boxed(sub) or (smooth and stale and (inputs > FEW_INPUTS or bool(sub.phases))):
            return Move(_tighten(sub, "No neuron is left to split, and the bound can still be made tighter."))
        return Move(
            _by_gradient(cache, case, "No neuron is left to split.")
            if smooth
            else Ranking("", Obstacle.EXACT)
        )

    spent = not smooth and bisection_spent(np.array(len(sub.cuts)), np.array(state.splittable), inputs)
    if inputs <= FEW_INPUTS and not (boxes or spent):
        return Move(_by_gradient(cache, case, _BISECTING))
    if not sub.tightenings or (boxes and not (based or spent) and Tighten.allowed(sub)):
        return Move(_tighten(sub, _TIGHTENING))
    if sub.rounds and Tighten.allowed(sub) and _tightening_works(cache, sub):
        budget = max(state.splittable * SPLITS[sub.rounds] // 4, _SMALLEST_TRIAL)  # Half of another round.
        if trial := _try_splitting(cache, sub, budget, fixes_left):
            return Move(_by_trial(cache, case, _SPLITTING), trial)
        reason = "auto tried splitting for a while, found no end, and tightens once more."
        return Move(replace(_by_trial(cache, case, reason), choice=Tighten()))
    return Move(_by_trial(cache, case, "Tightening has little more to give." if sub.rounds else ""))


def _by_gradient(cache: BoundCache, case: Case, reason: str) -> Ranking:
    return replace(by_gradient(cache, case), reason=reason)


def _tighten(sub: SubProblem, reason: str) -> Ranking:
    return Ranking("", Tighten() if Tighten.allowed(sub) else Obstacle.NOTHING_TO_SPLIT, reason=reason)


def _by_blame(cache: BoundCache, case: Case) -> Ranking | None:
    """The inputs of a box, unless bisection is spent there. It asks the kernel only, as `BoxSearch` does."""
    bisector = cache.tightened.bisector(case.sub)
    lower, upper = (end[None] for end in cache.tightened.box(case.sub))
    wanted = np.arange(len(cache.conditions(case.sub))) == case.condition
    found = bisector.bound(lower, upper, np.where(wanted, -np.inf, 1.0)[None], cache.check_cancelled)
    (scores,) = bisection_scores(bisector, found, lower, upper, np.array([len(case.sub.cuts)]))
    if found.bounds.max() == math.inf or scores.max() < 0:
        return None
    spread = torch.zeros_like(bisector.whole.lower).index_copy_(
        0, bisector.whole.free, torch.from_numpy(scores)
    )
    ranking = rank_inputs(*case.sub.box(cache.problem.property), spread, BLAME)
    return replace(ranking, reason=_BISECTING if case.sub.rounds else "")


def _by_trial(cache: BoundCache, case: Case, reason: str) -> Ranking:
    """Blame nominates some neurons, and one trial pass in each branch ranks them."""
    splitter, (branch,) = cache.tightened.splitter(case.sub.base), cache.tightened.branches([case.sub])
    (gains,) = splitter.trials([branch], np.array([case.condition]), cache.check_cancelled)
    state, candidates = cache.abstractions(case.sub), []
    for place in np.argsort(-gains, kind="stable").tolist():
        neuron = splitter.neurons[branch.settings[case.condition].nominees[place]]
        if state.unstable(neuron):
            ranges = state.relaxations[neuron.layer]
            lower, upper = float(ranges.lower[neuron.position]), float(ranges.upper[neuron.position])
            candidates.append(Candidate(Split((neuron,)), lower, upper, float(gains[place])))
    choice = candidates[0].fix if candidates else Obstacle.NOTHING_TO_SPLIT
    return Ranking("trial gain", choice, tuple(candidates), reason=reason)


def _tightening_works(cache: BoundCache, sub: SubProblem) -> bool:
    state = cache.abstractions(sub)
    if sum(bool(len(relaxation.unstable)) for relaxation in state.relaxations.values()) < 2:
        return False  # The first undecided layer's ranges are exact already.
    if sub.rounds == 1:
        return True
    before = replace(sub, tightenings=sub.tightenings[:-1])
    old, new = (cache.tightened.start(each)[0].bounds.clip(max=0).sum() for each in (before, sub))
    fewer = state.splittable <= (1 - _WORTHWHILE_DROP) * cache.abstractions(before).splittable
    return bool(fewer or new >= (1 - _WORTHWHILE_GAIN) * old)


def _lost_in_rounding(cache: BoundCache, case: Case) -> bool:
    """Whether the file's roundings alone leave the condition open at the input where its bound is reached."""
    if not any(isinstance(each, Rounding) for each in cache.problem.network.activations.values()):
        return False
    state, bound = cache.abstractions(case.sub), cache.bounds(case.sub)[case.condition]
    (point,) = Runner(state).inputs(torch.from_numpy(bound.minimiser[None])).tolist()
    cuts = tuple(Cut(k, point[k], above) for k in state.free.tolist() for above in (False, True))
    there = abstract(
        cache.problem, SubProblem(case.sub.region, case.sub.cuts + cuts), None, cache.check_cancelled
    )
    goal = cache.conditions(case.sub)[case.condition]
    return bound.value <= 0 and bound_conditions(there, [goal])[0].value <= 0


def _few_unstable(cache: BoundCache, sub: SubProblem) -> bool:
    """Whether splitting may well beat bisecting this newly tightened box, as along a kink on a plateau."""
    return sub.rounds > 0 and 0 < cache.tightened.bisector(sub).whole.splittable <= _FEW_UNSTABLE


def _try_splitting(cache: BoundCache, sub: SubProblem, budget: int, fixes_left: float) -> Trial | None:
    """Split until there is an end, or `budget` bounds have been worked out."""
    bounds = np.array(cache.tightened.proved(sub, [-math.inf] * len(cache.conditions(sub))))
    search, batches = SplitSearch(cache, [sub], bounds[None], math.inf), list[Batch]()
    while search and search.jobs < budget and fixes_left > 0 and not (batches and batches[-1].found):
        if batch := search.advance(fixes_left):
            batches.append(batch)
            fixes_left -= len(batch.fixes.nodes)
    return Trial(search, batches) if not search or (batches and batches[-1].found) else None
