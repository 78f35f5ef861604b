"""Which fix `auto` makes on one sub-problem. The batched frontiers choose as this does, for many at once."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from ...domains.balls import FEW_INPUTS
from ...domains.bounds import bound_conditions
from ...domains.deepz import DEEPZ
from ...domains.points import Runner
from ...domains.subproblem import Side, SubProblem
from ...graph.network import Neuron
from ...kernels.ranges import SPLITS
from ...ops import Rectifier, Rounding
from ...proofs.bound_cache import BoundCache
from ...proofs.fixes import Split, Tighten
from ...proofs.tree import Outcome, ProofTree
from ..attacks import attack
from ..curves import by_blame, costs, within_tolerance
from ..loop import Stuck, branch_and_bound
from ..ranking import Candidate, Case, Obstacle, Ranking, by_alternatives, by_gradient, rank_inputs
from .attacks import is_slow
from .boxes import bisection_scores, bisection_spent, bisection_works
from .halving import shares, suits_halving
from .splits import SplitFrontier

_BISECTING = "With so few inputs, bisecting pays best."
_SPLITTING = "auto tried splitting for a while, and that was enough."
_TIGHTENING = "auto tightens first, since that makes no branches and every later branch gains from it."
_BLAMING = "With many inputs, auto splits the neuron that costs the bound most."
_SMALLEST_TRIAL = 64
_FEW_UNSTABLE, _FIRST_TRIAL = 32, 256
_WORTHWHILE_GAIN, _WORTHWHILE_DROP = 0.1, 0.02
"""A round of tightening has worked if it closed so much of the gap, or made so many of the neurons stable."""


class Trial(NamedTuple):
    """A search that has come to an end on a tree of its own, with the nodes that it left open."""

    tree: ProofTree
    left: list[int]
    stuck: list[Stuck]


class Plan(NamedTuple):
    """`auto`'s ranking for one node, and how a run may go on from its choice."""

    ranking: Ranking
    batched: bool = False
    """Whether a batched frontier makes the same fix, and can go on from there."""
    trial: Trial | None = None
    """A finished search that starts with that fix. A run records it as it is."""


def decide(cache: BoundCache, case: Case, fixes_left: float = math.inf) -> Plan:
    """The fix for one condition of one sub-problem, by the rules in docs/concepts/auto.md."""
    sub, tightened, kernels = case.sub, cache.tightened, cache.domain is DEEPZ
    if suits_halving(cache, sub):
        box, region = sub.box(cache.problem.property), cache.problem.property.regions[sub.region]
        scores = torch.from_numpy(shares(region, np.stack(box)))
        return Plan(replace(rank_inputs(*box, scores, "share of the first width"), reason=_BISECTING))
    boxes, based = kernels and bisection_works(cache, sub.region), bool(sub.tightenings) and sub == sub.base
    was_split = case.recorded is not None and case.recorded.kind == "split"
    if boxes and based and (ranking := _by_box_blame(cache, case)):
        tries = _few_unstable(cache, sub)
        trial = _try_splitting(cache, sub, _FIRST_TRIAL, fixes_left) if tries and not case.recorded else None
        if (trial and not trial.left) or (tries and was_split):
            return Plan(_by_trial(cache, case, _SPLITTING), trial=trial)
        return Plan(ranking, batched=True)
    if (state := cache.abstractions(sub)).empty:
        return _tighten(cache, sub, "No input meets the splits, which a tightening puts on record.")
    if state.undetermined.any():
        if kernels and not sub.tightenings:
            return _tighten(cache, sub, _TIGHTENING)
        if sub.splits or not state.unstable_relus or attack(cache, sub).in_hull <= 0:
            return Plan(by_alternatives(cache, case))
    relus, region = state.unstable_relus, cache.problem.property.regions[sub.region]
    others, inputs = state.symbols() - len(state.free) - relus, int((region.lower < region.upper).sum())
    if not relus:
        return _without_relus(cache, case, inputs, boxes)

    spent = not others and bisection_spent(np.array(len(sub.cuts)), np.array(relus), inputs)
    if inputs <= FEW_INPUTS and not (boxes or spent or (kernels and is_slow(state.network))):
        return Plan(_by_gradient(cache, case, _BISECTING))
    if not kernels:
        return Plan(by_blame(cache, case, "" if spent else _BLAMING))
    if not sub.tightenings or (boxes and not (based or spent) and Tighten.allowed(sub)):
        return _tighten(cache, sub, _TIGHTENING)
    if not tightened.branched(sub) or (others and _curves_cost_more(cache, case)):
        return Plan(by_blame(cache, case, _BLAMING))
    if sub.rounds and Tighten.allowed(sub) and _tightening_works(cache, sub):
        budget = max(relus * SPLITS[sub.rounds] // 4, _SMALLEST_TRIAL)  # Half of another round.
        trial = None if case.recorded else _try_splitting(cache, sub, budget, fixes_left)
        if trial or was_split:
            return Plan(_by_trial(cache, case, _SPLITTING), trial=trial)
        reason = "auto tried splitting for a while, found no end, and tightens once more."
        return Plan(replace(_by_trial(cache, case, reason), choice=Tighten()))
    return Plan(
        _by_trial(cache, case, "Tightening has little more to give." if sub.rounds else ""), batched=True
    )


def _without_relus(cache: BoundCache, case: Case, inputs: int, boxes: bool) -> Plan:
    """Where no ReLU is unstable, so that any noise is that of curves, of roundings or of the box domain."""
    sub, state = case.sub, cache.abstractions(case.sub)
    if _lost_in_rounding(cache, case):
        return Plan(Ranking("", Obstacle.WITHIN_ROUNDING))
    noisy, many = state.symbols() > len(state.free), inputs > FEW_INPUTS or bool(sub.splits)
    stale = not sub.tightenings or (sub != sub.base and cache.tightened.branched(sub))
    if boxes and not sub.tightenings and any(len(state.splittable(layer)) for layer in state.relaxations):
        return _tighten(cache, sub, _TIGHTENING)
    if cache.tightened.boxed(sub) or (noisy and stale and many and cache.domain is DEEPZ):
        return _tighten(cache, sub, "No ReLU is left to split, and the bound can still be made tighter.")
    if not noisy:
        return Plan(Ranking("", Obstacle.EXACT))
    if within_tolerance(cache, case):
        return Plan(Ranking("", Obstacle.WITHIN_TOLERANCE))
    if inputs > FEW_INPUTS and _curves_cost_more(cache, case):
        return Plan(by_blame(cache, case, _BLAMING))
    return Plan(_by_gradient(cache, case, "No ReLU is left to split."))


def _curves_cost_more(cache: BoundCache, case: Case) -> bool:
    """Whether the neurons that can be split, but not by a kernel, have most of the neurons' blame."""
    state, each, cost = cache.abstractions(case.sub), costs(cache, case), 0.0
    for layer, relaxation in state.relaxations.items():
        by_kernel = layer in state.network.relus and cache.domain is DEEPZ
        if state.network.activations[layer].splittable and not by_kernel:
            cost += each[relaxation.symbols].sum()
    return bool(2 * cost > each[len(state.free) :].sum())


def _by_gradient(cache: BoundCache, case: Case, reason: str) -> Ranking:
    return replace(by_gradient(cache, case), reason=reason)


def _tighten(cache: BoundCache, sub: SubProblem, reason: str) -> Plan:
    return Plan(
        Ranking("", Tighten() if cache.can_tighten(sub) else Obstacle.NOTHING_TO_SPLIT, reason=reason)
    )


def _by_box_blame(cache: BoundCache, case: Case) -> Ranking | None:
    """The inputs of a box, unless bisection is spent there. It asks only the kernel."""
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
    ranking = rank_inputs(*case.sub.box(cache.problem.property), spread, "blame")
    return replace(ranking, reason=_BISECTING if case.sub.rounds else "")


def _by_trial(cache: BoundCache, case: Case, reason: str) -> Ranking:
    """Blame nominates some neurons, and one trial pass in each branch ranks them."""
    splitter, (branch,) = cache.tightened.splitter(case.sub.base), cache.tightened.branches([case.sub])
    (gains,) = splitter.trials([branch], np.array([case.condition]), cache.check_cancelled)
    state, candidates = cache.abstractions(case.sub), []
    for place in np.argsort(-gains, kind="stable").tolist():
        neuron = splitter.neurons[branch.settings[case.condition].nominees[place]]
        if state.is_relaxed(neuron):
            ranges = state.relaxations[neuron.layer]
            lower, upper = float(ranges.lower[neuron.position]), float(ranges.upper[neuron.position])
            candidates.append(Candidate(Split(*neuron), lower, upper, float(gains[place])))
    choice = candidates[0].fix if candidates else Obstacle.NOTHING_TO_SPLIT
    return Ranking("trial gain", choice, tuple(candidates), reason=reason)


def _tightening_works(cache: BoundCache, sub: SubProblem) -> bool:
    state = cache.abstractions(sub)
    if sum(bool(len(relaxation.relaxed)) for relaxation in state.relaxations.values()) < 2:
        return False  # The first unstable layer's ranges are exact already.
    if sub.rounds == 1:
        return True
    before = replace(sub, tightenings=sub.tightenings[:-1])
    old, new = (cache.tightened.start(each)[0].bounds.clip(max=0).sum() for each in (before, sub))
    fewer = state.unstable_relus <= (1 - _WORTHWHILE_DROP) * cache.abstractions(before).unstable_relus
    return bool(fewer or new >= (1 - _WORTHWHILE_GAIN) * old)


def _lost_in_rounding(cache: BoundCache, case: Case) -> bool:
    """Whether the file's roundings alone leave the condition open at the input where its bound is reached."""
    if not any(isinstance(each, Rounding) for each in cache.problem.network.activations.values()):
        return False
    state, bound = cache.abstractions(case.sub), cache.bounds(case.sub)[case.condition]
    (point,) = Runner(state).inputs(torch.from_numpy(bound.minimiser[None])).tolist()
    cuts = tuple(Side(Neuron(0, k), point[k], above) for k in state.free.tolist() for above in (False, True))
    there = cache.domain.propagate(
        cache.problem, SubProblem(case.sub.region, case.sub.cuts + cuts), None, cache.check_cancelled
    )
    goal = cache.conditions(case.sub)[case.condition]
    return bound.value <= 0 and bound_conditions(there, [goal])[0].value <= 0


def _few_unstable(cache: BoundCache, sub: SubProblem) -> bool:
    """Whether splitting may well beat bisecting this newly tightened box, as along a kink on a plateau."""
    activations = cache.problem.network.activations.values()
    if not sub.rounds or not all(isinstance(each, Rectifier | Rounding) for each in activations):
        return False
    return 0 < cache.tightened.bisector(sub).whole.unstable_relus <= _FEW_UNSTABLE


def _try_splitting(cache: BoundCache, sub: SubProblem, budget: int, fixes_left: float) -> Trial | None:
    """Split on a tree of its own until there is an end. None if `budget` bounds are worked out first."""
    tree, stuck = ProofTree(cache.problem, below=sub), list[Stuck]()
    tree.examine_root(Outcome(tuple(cache.tightened.proved(sub, tree.outcome(0).bounds)), math.inf))
    frontier = SplitFrontier(tree, cache, {0: sub}, math.inf, None)
    for event in branch_and_bound(frontier, fixes_left):
        if isinstance(event, Stuck):
            stuck.append(event)
        elif frontier and tree.refutation is None and (frontier.jobs >= budget or tree.fixes >= fixes_left):
            return None
    return Trial(tree, frontier.left, stuck) if tree.fixes else None
