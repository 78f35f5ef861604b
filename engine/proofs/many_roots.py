"""The first bounds of a property with many input boxes, a batch at a time."""

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..domains.deepz import DEEPZ
from ..domains.many_boxes import least_values
from .bound_cache import BoundCache
from .counterexample import margins_of
from .tree import Outcome

_FEWEST_BOXES, _MOST_INPUTS, _MOST_ROWS = 16, 8, 64
_NUMBERS_AT_ONCE = 2**16


def batch_size(cache: BoundCache) -> int:
    """How many roots `proved_roots` takes at once. 0 if the problem has too few, or they are too large."""
    problem = cache.problem
    many = cache.domain is DEEPZ and len(problem.property.regions) >= _FEWEST_BOXES
    return _NUMBERS_AT_ONCE // problem.network.widest if many else 0


def proved_roots(cache: BoundCache, roots: range) -> dict[int, Outcome]:
    """The outcomes of those roots that one forward pass proves, and on which the file itself agrees.

    The others are left to the usual way, which can do more.
    """
    problem, regions = cache.problem, cache.problem.property.regions
    small = [
        root
        for root in roots
        if int((regions[root].lower < regions[root].upper).sum()) <= _MOST_INPUTS
        and sum(len(each.rows) for each in regions[root].conditions) <= _MOST_ROWS
        and not regions[root].groups
    ]
    if not small:
        return {}
    chosen = [regions[root] for root in small]
    ends = torch.stack([torch.stack([each.lower, each.upper]) for each in chosen], dim=1)
    rows, offsets = (
        pad_sequence(
            [torch.cat([getattr(c, part) for c in each.conditions]) for each in chosen], batch_first=True
        )
        for part in ("rows", "offsets")
    )
    bounds, corners = (each.numpy() for each in least_values(problem.network, ends, rows, offsets))
    counts = [np.cumsum([0, *(len(c.rows) for c in each.conditions)]) for each in chosen]
    worst = [own[: count[-1]].argmin() for own, count in zip(bounds, counts, strict=True)]
    points = np.stack([corners[np.arange(len(chosen)), worst], ends.mean(dim=0).numpy()], axis=1)
    points = points.clip(*ends.numpy()[:, :, None])
    outputs = problem.network(torch.from_numpy(points).flatten(0, 1)).view(len(chosen), 2, -1)
    proved = {}
    for root, own, count, tried, reached in zip(small, bounds, counts, points, outputs, strict=True):
        each = np.maximum.reduceat(own[: count[-1]], count[:-1])
        if (each.min() > 0 or count[-1] == len(each)) and each.min() > -np.inf and _file_agrees(cache, root, tried):
            proved[root] = Outcome(
                tuple(each.tolist()), float(margins_of(regions[root].conditions, reached).min())
            )
    return proved


def _file_agrees(cache: BoundCache, root: int, points: np.ndarray) -> bool:
    if (original := cache.problem.network.original) is None:
        return True
    outputs = torch.from_numpy(np.stack([original(point) for point in points]))
    return bool(margins_of(cache.problem.property.given.regions[root].conditions, outputs).min() > 0)
