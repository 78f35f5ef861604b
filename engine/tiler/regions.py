"""Finds the parts of the state space in which a network does worst, and the causes of their slack."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .guard import guarded
from .measure import Gauge
from .region import Region
from .scene import Array, Scene
from .tiles import Status
from .tiling import Tiling

Box = tuple[Array, Array]
Mask = NDArray[np.bool_]

_MOST, _FEW_OUTPUTS = 3, 2
"""So many regions are named for each of a few outputs, and one for each of more."""
_NEAR_PEAK, _WORTH_NAMING = 0.8, 0.5
"""A region grows over the tiles with this share of its peak, which has that share of the highest one."""
_TOUCHING, _APART = 0.02, 0.08
"""Of each variable's range: the distance over which a region grows, and the least to the next one's peak."""
_CLEARLY_ABOVE, _NEGLIGIBLE, _GROWTHS = 1.05, 1e-6, 32


def with_regions(tiling: Tiling, scene: Scene | None) -> Tiling:
    """The causes of the slack need the scene. A map with pending tiles has no regions."""
    if tiling.regions or tiling.done < tiling.tiles:
        return tiling
    gauge = None
    if scene and scene.certified:
        scene = guarded(scene, rounded=False)
        gauge = Gauge(scene, tiling.scene, tiling.network, bool(tiling.plan.correlated))
    outputs = range(len(tiling.scene.errors))
    return replace(
        tiling, regions=tuple(_region(tiling, k, box, gauge) for k in outputs for box in _boxes(tiling, k))
    )


def _boxes(tiling: Tiling, output: int) -> list[Box]:
    """Those of the greatest real errors, and then that of the highest bound if it is somewhere else."""
    seen, bound, boxes = tiling.sampled[:, output], tiling.bound[:, output], list[Box]()
    if tiling.scene.classes:
        for status, leads in ((Status.FAILED, seen), (Status.UNDECIDED, bound)):
            among = tiling.status == status
            while len(boxes) < _MOST and (peak := _peak(tiling, leads, among, boxes)) is not None:
                boxes.append(_grown(tiling, peak, among, boxes))
        return boxes
    most, among = _MOST if tiling.bound.shape[1] <= _FEW_OUTPUTS else 1, seen > 0
    among &= seen >= _WORTH_NAMING * tiling.lower[output]
    while len(boxes) < most and (peak := _peak(tiling, seen, among, boxes)) is not None:
        boxes.append(_grown(tiling, peak, seen >= _NEAR_PEAK * seen[peak], boxes))
    if tiling.scene.certified:
        named = max((bound[_overlapping(tiling, box)].max() for box in boxes), default=0.0)
        if (highest := bound.max()) > _CLEARLY_ABOVE * named:
            high = bound >= named + _NEAR_PEAK * (highest - named)
            boxes.append(_grown(tiling, int(bound.argmax()), high, boxes))
    return boxes


def _peak(tiling: Tiling, values: Array, among: Mask, boxes: list[Box]) -> int | None:
    for box in boxes:
        among = among & ~_meeting(tiling.low, tiling.high, box, _APART * _ranges(tiling))
    rows = np.flatnonzero(among)
    return int(rows[values[rows].argmax()]) if len(rows) else None


def _grown(tiling: Tiling, peak: int, among: Mask, others: list[Box]) -> Box:
    """The hull of the tiles that are connected to the peak, as far as it keeps clear of the others."""
    low, high, reach = tiling.low[among], tiling.high[among], _TOUCHING * _ranges(tiling)
    box = tiling.low[peak], tiling.high[peak]
    for _ in range(_GROWTHS):
        near = _meeting(low, high, box, reach)
        hull = low[near].min(axis=0), high[near].max(axis=0)
        if np.array_equal(hull, box) or any(_meeting(*hull, other, 0 * reach) for other in others):
            break
        box = hull
    return box


def _ranges(tiling: Tiling) -> Array:
    return np.array([0 if v.discrete else v.high - v.low for v in tiling.scene.variables], np.float64)


def _meeting(low: Array, high: Array, box: Box, reach: Array) -> Mask:
    return np.asarray(((low <= box[1] + reach) & (box[0] - reach <= high)).all(axis=-1))


def _overlapping(tiling: Tiling, box: Box) -> Mask:
    """Those that only touch it are left out, as the others hold its faces too."""
    inner = (tiling.low < box[1]) & (box[0] < tiling.high)
    return np.asarray((inner | ((tiling.low == box[0]) & (tiling.high == box[1]))).all(axis=1))


def _region(tiling: Tiling, output: int, box: Box, gauge: Gauge | None) -> Region:
    rows = np.flatnonzero(_overlapping(tiling, box))
    witnesses = tiling.witness[rows, output]
    inside = rows[_meeting(witnesses, witnesses, box, np.zeros(1))]
    worst = inside[tiling.sampled[inside, output].argmax()]
    loosest = rows[np.nan_to_num(tiling.bound[rows, output]).argmax()]
    seen = float(tiling.sampled[worst, output])
    bound = float(tiling.bound[loosest, output]) if tiling.scene.certified else np.inf
    causes: list[tuple[str, float]] = []
    if gauge and seen + _NEGLIGIBLE * abs(seen) < bound < np.inf and not (tiling.scene.classes and seen >= 0):
        tile = tiling.row(np.array([loosest]))
        parts = [(name, size) for name, size in gauge.causes(tile, output) if size > 0]
        if (total := sum(size for _, size in parts)) < np.inf:
            causes = [(name, (bound - seen) * size / total) for name, size in parts]
    low, high, state = (tuple(each.tolist()) for each in (*box, tiling.witness[worst, output]))
    return Region(output, low, high, seen, state, bound, tuple(causes))
