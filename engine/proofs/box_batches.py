"""Plain DeepZ for many boxes of few inputs at once: a property's own, or the halves that a search makes.

Where the inputs that vary reach little of the network, only that slice is bounded. Otherwise a large network
takes Tiler's compiled pass if it can.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..cancellation import CancelCheck
from ..cores import spread
from ..domains.deepz import DEEPZ
from ..domains.forms import Array
from ..domains.many_boxes import fixed_terms, least_values
from ..domains.subproblem import SubProblem
from ..graph.slices import Slice, sliced
from ..kernels.batched import BatchedDeepZ
from ..kernels.bisecting import MOST_NEURONS
from ..specs.problem import Problem
from ..specs.property import Region
from .bound_cache import BoundCache
from .counterexample import margins_of
from .tree import Outcome

_FEWEST_BOXES, _MOST_INPUTS, _MOST_ROWS = 16, 8, 64
_NUMBERS_AT_ONCE = 2**19


class BoxBounds(NamedTuple):
    """For each box: its conditions' bounds, two inputs [2, inputs] worth trying, and their least margin."""

    bounds: list[Array]
    points: Array
    seen: Array


def is_small(region: Region) -> bool:
    """Whether `bound_boxes` can take its boxes."""
    few_rows = sum(len(each.rows) for each in region.conditions) <= _MOST_ROWS
    return 0 < len(_varying(region)) <= _MOST_INPUTS and few_rows and not region.groups


def is_plain_box(cache: BoundCache, sub: SubProblem) -> bool:
    """Whether it has only been bisected, and the network is too large for `Bisector`."""
    if cache.domain is not DEEPZ or sub.splits or sub.tightenings:
        return False
    return cache.problem.network.neurons > MOST_NEURONS and is_small(
        cache.problem.property.regions[sub.region]
    )


def slice_of(cache: BoundCache, region: int) -> Slice | None:
    network, varying = cache.problem.network, _varying(cache.problem.property.regions[region])
    if network.neurons <= MOST_NEURONS:
        return None
    return cache.store.remember(("slice", varying), lambda: [sliced(network, torch.tensor(varying))])[0]


def bound_boxes(cache: BoundCache, numbers: Sequence[int], ends: Tensor, least: float = 0.0) -> BoxBounds:
    """For the boxes `ends` [2, boxes, inputs], in the regions `numbers`. A condition has its best row.

    Inputs are tried only in the boxes that have a bound of at most `least`.
    """
    network, goals = cache.problem.network, {k: cache.problem.property.regions[k].conditions for k in numbers}
    rows, offsets = (
        pad_sequence([torch.cat([getattr(c, part) for c in each]) for each in goals.values()], True)
        for part in ("rows", "offsets")
    )
    places = {number: place for place, number in enumerate(goals)}
    rows, offsets = (each[[places[number] for number in numbers]] for each in (rows, offsets))
    starts = {number: np.cumsum([0, *(len(c.rows) for c in each)]) for number, each in goals.items()}
    found = BoxBounds(
        [np.zeros(0)] * len(numbers),
        np.zeros((len(numbers), 2, ends.shape[2])),
        np.full(len(numbers), np.inf),
    )

    def work(boxes: list[int], check_cancelled: CancelCheck) -> None:
        own, given = [numbers[box] for box in boxes], (ends[:, boxes], rows[boxes], offsets[boxes])
        values, corners = _least(cache.watched(check_cancelled), own, *given)
        for box, number, each, corner in zip(boxes, own, values.numpy(), corners.numpy(), strict=True):
            found.bounds[box] = np.maximum.reduceat(each[: starts[number][-1]], starts[number][:-1])
            found.points[box, 0] = corner[each[: starts[number][-1]].argmin()]
        found.points[boxes, 1] = given[0].mean(dim=0).numpy()
        found.points[boxes] = found.points[boxes].clip(*given[0].numpy()[:, :, None])
        if tried := [box for box in boxes if found.bounds[box].min() <= least]:
            outputs = network(torch.from_numpy(found.points[tried]).flatten(0, 1)).view(len(tried), 2, -1)
            margins = (outputs @ rows[tried].mT + offsets[tried, None]).nan_to_num(torch.inf).numpy()
            for box, each in zip(tried, margins, strict=True):
                first = starts[numbers[box]]
                found.seen[box] = np.maximum.reduceat(each[:, : first[-1]], first[:-1], axis=1).min()

    spread(work, list(_batches(cache, numbers)), cache.check_cancelled)
    return found


def _batches(cache: BoundCache, numbers: Sequence[int]) -> Iterator[list[int]]:
    """The boxes in groups that vary the same inputs, each small enough for the processor's cache."""
    network, regions, groups = cache.problem.network, cache.problem.property.regions, defaultdict(list)
    varying = {number: _varying(regions[number]) for number in set(numbers)}
    for box, number in enumerate(numbers):
        groups[varying[number]].append(box)
    for boxes in groups.values():
        small = part.network if (part := slice_of(cache, numbers[boxes[0]])) else network
        count = _NUMBERS_AT_ONCE // (small.widest * (small.neurons // 32 + 8))
        if part is None and _compiles(cache):
            count = _NUMBERS_AT_ONCE // network.neurons // 4
        count = max(min(count, _NUMBERS_AT_ONCE // network.widest), 1)
        yield from (boxes[start : start + count] for start in range(0, len(boxes), count))


def _least(
    cache: BoundCache, numbers: list[int], ends: Tensor, rows: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor]:
    """As `least_values`, for one of `_batches`. `BatchedDeepZ` takes any box that this leaves unbounded."""
    network, part = cache.problem.network, slice_of(cache, numbers[0])
    values, corners = torch.full_like(offsets, -torch.inf), ends[0, :, None].repeat(1, rows.shape[1], 1)
    if part:
        given = ends[:, :, part.kept[0]], rows, offsets, _fixed_terms(cache, part, numbers)
        values, corners[:, :, part.kept[0]] = least_values(part.network, *given, cache.check_cancelled)
    elif not _compiles(cache):
        values, corners = least_values(network, ends, rows, offsets, {}, cache.check_cancelled)
    regions = torch.tensor(numbers).masked_fill(~values.isinf().any(dim=1), -1)
    for number in set(regions.tolist()) - {-1}:
        own, varying = regions == number, list(_varying(cache.problem.property.regions[number]))
        (lower, upper), shift = ends[:, own].numpy(), offsets[own].numpy()
        centre, axes = lower / 2 + upper / 2, np.zeros((len(lower), len(varying), lower.shape[1]))
        radius = upper / 2 - lower / 2 + 4 * np.spacing(np.maximum(np.abs(lower), np.abs(upper)))
        axes[:, range(len(varying)), varying] = radius[:, varying]
        found = _kernel(cache).bound(centre, centre, rows[own][0].numpy(), axes, cache.check_cancelled)
        values[own] = torch.from_numpy(found.minus(-shift, 0 * found.shared, 0 * shift).ends()[0])
        corners[own] = torch.from_numpy(centre[:, None] - np.sign(found.shared).swapaxes(1, 2) @ axes)
    return values, corners


def _compiles(cache: BoundCache) -> bool:
    return cache.problem.network.neurons > MOST_NEURONS and _kernel(cache).compiled


def _kernel(cache: BoundCache) -> BatchedDeepZ:
    typical = cache.problem.property.regions[0].lower.numpy()
    return cache.store.remember(("kernel",), lambda: BatchedDeepZ(cache.problem.network, typical))


def _fixed_terms(cache: BoundCache, part: Slice, numbers: list[int]) -> dict[int, Tensor]:
    """`fixed_terms` for boxes in the regions `numbers`. Each region's are worked out once."""
    network, regions = cache.problem.network, cache.problem.property.regions
    known = {number: cache.store.peek(("fixed terms", number)) for number in numbers}
    missing, count = (
        [k for k, each in known.items() if each is None],
        _NUMBERS_AT_ONCE // 8 // network.widest + 1,
    )
    for start in range(0, len(missing), count):
        some = missing[start : start + count]
        found = fixed_terms(
            network, part, torch.stack([regions[k].lower for k in some]), cache.check_cancelled
        )
        for number, own in zip(some, found, strict=True):
            known[number] = cache.store.remember(("fixed terms", number), own.clone)
    tensors = [part.numbers[tensor] for tensor in part.sums]
    sizes = [len(part.kept[tensor]) for tensor in part.sums]
    return dict(
        zip(tensors, torch.split(torch.stack([known[k] for k in numbers]), sizes, dim=2), strict=True)
    )


def _varying(region: Region) -> tuple[int, ...]:
    return tuple(np.flatnonzero(region.lower.numpy() < region.upper.numpy()).tolist())


def root_outcomes(cache: BoundCache, roots: range) -> dict[int, Outcome]:
    """The outcomes of the roots where the usual way could do no more, and the file shows no violation."""
    problem, regions = cache.problem, cache.problem.property.regions
    many = cache.domain is DEEPZ and len(regions) >= _FEWEST_BOXES
    if not (small := [root for root in roots if many and is_small(regions[root])]):
        return {}
    chosen, outcomes = [regions[root] for root in small], {}
    ends = torch.stack([torch.stack([each.lower, each.upper]) for each in chosen], dim=1)
    found = bound_boxes(cache, small, ends, np.inf)
    for root, region, bounds, points, seen in zip(small, chosen, *found, strict=True):
        cache.check_cancelled()
        plain = all(len(each.rows) == 1 for each in region.conditions) and not region.has_ties
        if bounds.min() > (-np.inf if plain else 0) and seen > 0 and _file_agrees(problem, root, points):
            outcomes[root] = Outcome(tuple(bounds.tolist()), float(seen))
    return outcomes


def _file_agrees(problem: Problem, root: int, points: Array) -> bool:
    if (original := problem.network.original) is None:
        return True
    outputs = torch.from_numpy(np.stack([original(point) for point in points]))
    return bool(margins_of(problem.property.given.regions[root].conditions, outputs).min() > 0)
