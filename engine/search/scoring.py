"""The ranking of a user's strategy. It only gives numbers, and the fix is read off the engine's list."""

import reprlib
from collections.abc import Iterator

import numpy as np

from ..domains.forms import Array
from ..errors import InputError
from ..graph.network import Neuron
from ..own_code import UserCodeError, reporting_failure
from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Tighten
from .inspection import Node, engine_fix
from .own import UserStrategy
from .ranking import LISTED, OWN_SCORE, Candidate, Case, Obstacle, Ranking


def by_own_scores(cache: BoundCache, case: Case, own: UserStrategy) -> Ranking:
    """Raises UserCodeError if the strategy fails."""
    if own.code is None:
        return Ranking(OWN_SCORE, Obstacle.NOT_LOADED)
    node, state = Node(cache, case.sub, case.condition), cache.abstractions(case.sub)
    if not (offered := node.fixes):
        return Ranking(OWN_SCORE, Obstacle.NOTHING_TO_SPLIT)
    if node.empty:  # A tightening puts that on record, and there is nothing to show the strategy.
        return Ranking(OWN_SCORE, Tighten())
    with reporting_failure(f"the strategy {own.name}", UserCodeError):
        scores = _checked(own.code.score(node), len(offered))
    order = [k for k in np.argsort(-scores, kind="stable").tolist() if scores[k] > -np.inf]
    best = [(offered[k], float(scores[k])) for k in order]
    candidates = tuple(
        Candidate(engine_fix(fix, state), fix.lower, fix.upper, score)
        for fix, score in best[:LISTED]
        if fix.kind != "tighten"
    )
    tightening = next((score for fix, score in best if fix.kind == "tighten"), None)
    choice = engine_fix(best[0][0], state) if best else Obstacle.RULED_OUT
    return Ranking(OWN_SCORE, choice, candidates, scores=scores, tightening=tightening)


def own_score(cache: BoundCache, case: Case, ranking: Ranking, neuron: Neuron) -> float:
    """What the strategy gave the split or bisection of a neuron, listed or not. NaN if it gave none."""
    if ranking.scores is None:
        return np.nan
    pairs = zip(Node(cache, case.sub, case.condition).fixes, ranking.scores.tolist(), strict=True)
    return next((score for fix, score in pairs if (fix.layer, fix.position) == neuron), np.nan)


def _checked(returned: object, count: int) -> Array:
    returned = list(returned) if isinstance(returned, Iterator) else returned
    scores = np.asarray(returned)
    if scores.dtype.kind not in "biuf" or scores.ndim != 1:
        raise InputError(f"score() returned {reprlib.repr(returned)}: expected one number for each fix")
    if len(scores) != count:
        raise InputError(f"score() returned {len(scores):,} scores for {count:,} fixes")
    if np.isnan(scores).any():
        raise InputError(f"score() returned NaN for node.fixes[{np.isnan(scores).argmax()}]")
    return scores.astype(np.float64)
