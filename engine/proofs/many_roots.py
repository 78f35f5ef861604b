"""The bounds of many input boxes, a batch at a time: a property's own, or the halves that a search makes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..domains.deepz import DEEPZ
from ..domains.forms import Array
from ..domains.many_boxes import least_values
from ..specs.problem import Problem
from ..specs.property import Region
from .bound_cache import BoundCache
from .counterexample import margins_of
from .tree import Outcome

_FEWEST_BOXES, _MOST_INPUTS, _MOST_ROWS = 16, 8, 64
_NUMBERS_AT_ONCE = 2**16


class BoxBounds(NamedTuple):
    """For each box: its conditions' bounds, two inputs [2, inputs] worth trying, and their least margin."""

    bounds: list[Array]
    points: Array
    seen: Array
    symbols: int
    """How many the busiest box had."""


def is_small(region: Region) -> bool:
    """Whether `bound_boxes` can take its boxes."""
    few_rows = sum(len(each.rows) for each in region.conditions) <= _MOST_ROWS
    return int((region.lower < region.upper).sum()) <= _MOST_INPUTS and few_rows and not region.groups


def bound_boxes(problem: Problem, regions: Sequence[Region], ends: Tensor) -> BoxBounds:
    """DeepZ for the boxes `ends` [2, boxes, inputs], each in its region. A condition takes its best row."""
    rows, offsets = (
        pad_sequence([torch.cat([getattr(c, part) for c in each.conditions]) for each in regions], True)
        for part in ("rows", "offsets")
    )
    values, corners, symbols = least_values(problem.network, ends, rows, offsets)
    starts = [np.cumsum([0, *(len(c.rows) for c in each.conditions)]) for each in regions]
    by_row = [own[: first[-1]] for own, first in zip(values.numpy(), starts, strict=True)]
    worst = corners[np.arange(len(regions)), [own.argmin() for own in by_row]]
    points = torch.stack([worst, ends.mean(dim=0)], dim=1).clamp(*ends[:, :, None])
    outputs = problem.network(points.flatten(0, 1)).view(len(regions), 2, -1)
    margins = (outputs @ rows.mT + offsets[:, None]).nan_to_num(torch.inf).numpy()
    bounds, seen = [], np.zeros(len(regions))
    for box, (own, first) in enumerate(zip(by_row, starts, strict=True)):
        bounds.append(np.maximum.reduceat(own, first[:-1]))
        seen[box] = np.maximum.reduceat(margins[box, :, : first[-1]], first[:-1], axis=1).min()
    return BoxBounds(bounds, points.numpy(), seen, symbols)


def batch_size(cache: BoundCache) -> int:
    """How many roots `root_outcomes` takes at once. 0 if the problem has too few, or is too large."""
    problem = cache.problem
    many = cache.domain is DEEPZ and len(problem.property.regions) >= _FEWEST_BOXES
    return _NUMBERS_AT_ONCE // problem.network.widest if many else 0


def root_outcomes(cache: BoundCache, roots: range) -> dict[int, Outcome]:
    """The outcomes of the roots where the usual way could do no more, and the file shows no violation."""
    problem, regions = cache.problem, cache.problem.property.regions
    if not (small := [root for root in roots if is_small(regions[root])]):
        return {}
    chosen = [regions[root] for root in small]
    found = bound_boxes(
        problem, chosen, torch.stack([torch.stack([r.lower, r.upper]) for r in chosen], dim=1)
    )
    outcomes = {}
    for root, region, bounds, points, seen in zip(small, chosen, *found[:3], strict=True):
        plain = all(len(each.rows) == 1 for each in region.conditions) and not region.has_ties
        if bounds.min() > (-np.inf if plain else 0) and seen > 0 and _file_agrees(problem, root, points):
            outcomes[root] = Outcome(tuple(bounds.tolist()), float(seen))
    return outcomes


def _file_agrees(problem: Problem, root: int, points: Array) -> bool:
    if (original := problem.network.original) is None:
        return True
    outputs = torch.from_numpy(np.stack([original(point) for point in points]))
    return bool(margins_of(problem.property.given.regions[root].conditions, outputs).min() > 0)
