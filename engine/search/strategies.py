"""Strategies. Each scores the candidate fixes of a sub-problem, and its fix is read off that ranking."""

from collections.abc import Callable
from dataclasses import replace

import torch

from ..diagnosis.critical import Diagnosis, diagnose
from ..domains.abstractions import Abstractions
from ..own_code import UserCodeError
from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Fix, Tighten
from .auto.deciding import decide
from .curves import within_tolerance
from .options import Tactic
from .ranking import (
    OWN_SCORE,
    Case,
    Obstacle,
    Ranking,
    by_alternatives,
    by_gradient,
    rank_inputs,
    rank_neurons,
    split_scores,
)
from .scoring import by_own_scores


def rank(cache: BoundCache, case: Case, tactic: Tactic) -> Ranking:
    """A strategy's ranking, to be shown. If a user's strategy fails, the ranking says how."""

    def compute() -> Ranking:
        try:
            return rank_or_raise(cache, case, tactic)
        except UserCodeError as error:
            return Ranking(OWN_SCORE, Obstacle.FAILED, reason=str(error))

    if tactic.own is None:
        return rank_or_raise(cache, case, tactic)
    return cache.store.peek(("ranking", case, tactic)) or cache.store.remember(
        ("ranking or failure", case, tactic), compute
    )


def rank_or_raise(cache: BoundCache, case: Case, tactic: Tactic) -> Ranking:
    """A strategy's ranking, to be acted on. A user's that fails raises UserCodeError."""

    def compute() -> Ranking:
        if tactic.own:
            return by_own_scores(cache, case, tactic.own)
        return _STRATEGIES[tactic.strategy](cache, case, tactic)

    return cache.store.remember(("ranking", case, tactic), compute)


def _deepz(cache: BoundCache, case: Case, tactic: Tactic) -> Ranking:
    """One bound in the run's domain, and no refinement."""
    return Ranking("interval gradient", Obstacle.NEVER_REFINES, elsewhere=rank_neurons(cache, case))


def _surgeon(cache: BoundCache, case: Case, tactic: Tactic) -> Ranking:
    """Split the k most influential relaxed neurons that feed the root cause, or the layer β before it."""
    diagnosis = diagnose(cache, case.sub, case.condition)
    if cache.tightened.proves_tie(case.sub, case.condition) and cache.can_tighten(case.sub):
        others = rank_neurons(cache, case)
        return Ranking("interval gradient", Tighten(), elsewhere=others, diagnosis=diagnosis)
    if diagnosis.hull and diagnosis.critical == 0:
        return replace(by_alternatives(cache, case), diagnosis=diagnosis)
    target = _layer_to_split(cache.abstractions(case.sub), diagnosis, case.floor, tactic.beta)
    if not isinstance(target, Obstacle) and target and within_tolerance(cache, case):
        target = Obstacle.WITHIN_TOLERANCE
    candidates = rank_neurons(cache, case, lambda layer: layer == target)
    elsewhere = rank_neurons(cache, case, lambda layer: layer != target)
    if isinstance(target, Obstacle):
        return Ranking("interval gradient", target, (), elsewhere, diagnosis)
    choice = Fix.of([candidate.fix.splits[0] for candidate in candidates[: tactic.k]])
    return Ranking(split_scores(cache, case, target)[0], choice, candidates, elsewhere, diagnosis)


def _layer_to_split(state: Abstractions, diagnosis: Diagnosis, floor: int, beta: int) -> int | Obstacle:
    if diagnosis.critical == 0:
        return Obstacle.REAL_VIOLATION
    layers = [layer for layer, activation in state.network.activations.items() if activation.splittable]
    usable = [layer for layer in layers if len(state.splittable(layer))]
    cause = diagnosis.root_cause if diagnosis.root_cause is not None else max(usable, default=None)
    if cause is None:
        return Obstacle.NOTHING_TO_SPLIT
    if cause not in layers:
        return Obstacle.NOT_SPLITTABLE
    earliest = max(layers[max(layers.index(cause) - beta, 0)], floor)
    return min((layer for layer in usable if layer >= earliest), default=Obstacle.NOTHING_AFTER_LAST_SPLIT)


def _auto(cache: BoundCache, case: Case, tactic: Tactic) -> Ranking:
    """See `auto.deciding`. Where it divides nothing, the neurons that a person could split are listed."""
    ranking = decide(cache, case).ranking
    if ranking.candidates:
        return ranking
    return replace(ranking, measure="interval gradient", elsewhere=rank_neurons(cache, case))


def _random(cache: BoundCache, case: Case, tactic: Tactic) -> Ranking:
    """Bisect an input drawn at random."""
    state = cache.abstractions(case.sub)
    return rank_inputs(
        state.lower,
        state.upper,
        torch.from_numpy(cache.random(case.sub, "draw").random(len(state.lower))),
        "random draw",
    )


_STRATEGIES: dict[str, Callable[[BoundCache, Case, Tactic], Ranking]] = {
    "deepz": _deepz,
    "surgeon": _surgeon,
    "random": _random,
    "gradient": lambda cache, case, _: by_gradient(cache, case),
    "auto": _auto,
}
