"""Splitting neurons that no split makes exact: which one to take, and when to stop."""

import numpy as np
import torch

from ..domains.forms import Array, widen
from ..domains.subproblem import SubProblem
from ..proofs.bound_cache import BoundCache
from .ranking import Case, Obstacle, Ranking, rank_neurons

TOLERANCE = 1e-7
"""Splitting ends where the neurons' noise is under this share of the margin's spread at the root."""


def costs(cache: BoundCache, case: Case) -> Array:
    """[symbols]: the blame of each.

    The bound may have none, as where opposite rows cancel, or where noise only hides that the splits cannot
    be met. So a little is added of each symbol's part in the rows themselves, and less of that in the splits.
    """
    state, bound = cache.abstractions(case.sub), cache.bounds(case.sub)[case.condition]
    splits = np.abs(widen(state.constraints.generators, state.symbols()))
    shares = np.nan_to_num(splits / splits.sum(axis=1, keepdims=True).clip(min=1e-300)).sum(axis=0)
    rest = 1e-3 * _spread(cache, case.sub, case.condition) + _tolerance(cache, case) * shares
    total: Array = np.abs(bound.generators) + np.nan_to_num(rest, posinf=0)
    return total


def by_blame(cache: BoundCache, case: Case, reason: str) -> Ranking:
    """Split the neuron with the highest of the `costs`."""
    state, each = cache.abstractions(case.sub), torch.from_numpy(costs(cache, case))
    # No blame passes back through a layer whose bounds are all flat, so there `split_scores` must serve.
    flat = any(later.flat and len(later.relaxed) for later in list(state.relaxations.values())[1:])
    listed = rank_neurons(cache, case, scores_of=None if flat else lambda layer: state.by_neuron(layer, each))
    choice = listed[0].fix if listed else Obstacle.NOTHING_TO_SPLIT
    return Ranking("height × gradient" if flat else "blame", choice, listed, reason=reason)


def within_tolerance(cache: BoundCache, case: Case) -> bool:
    """Whether only curves are left to split, and the bound is all but the true least margin."""
    state = cache.abstractions(case.sub)
    neurons = slice(len(state.free), None)
    if state.unstable_relus or state.symbols() == len(state.free):
        return False
    if not _spread(cache, case.sub, case.condition)[neurons].sum() <= _tolerance(cache, case) < np.inf:
        return False
    if not state.constraints.generators[:, neurons].any():
        return True
    # Noise in the splits may admit inputs that do not meet them, so a real one must come near the bound.
    gap = (
        cache.try_minimisers(case.sub).margins[case.condition] - cache.bounds(case.sub)[case.condition].value
    )
    return bool(gap <= 1e3 * _tolerance(cache, case))


def _tolerance(cache: BoundCache, case: Case) -> float:
    return TOLERANCE * float(_spread(cache, SubProblem(case.sub.region), case.condition).sum())


def _spread(cache: BoundCache, sub: SubProblem, condition: int) -> Array:
    """[symbols]: how far each can move any one row of the condition."""

    def compute() -> Array:
        state, goal = cache.abstractions(sub), cache.conditions(sub)[condition]
        forms, gaps = state.lower_forms(state.network.depth, goal.rows, goal.offsets)
        return np.asarray((np.abs(forms.generators) + gaps).max(axis=0))

    return cache.store.remember(("spread", sub, condition), compute)
