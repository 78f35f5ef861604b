"""Searches the states for the greatest real errors. They are often on a face or in a corner of the space."""

from collections.abc import Sequence

import numpy as np

from ..cancellation import CancelCheck
from .measure import Gauge
from .scene import Array, Variable

MOST_TRIES = 16_000
_ROUNDS, _NEIGHBOURS = 16, 8
_FIRST_STEP, _APART = 0.05, 0.08
"""Of each variable's range: the first step of a climb, and the least distance between two starts."""
_MOST_CORNER_AXES = 8


def find_peaks(
    gauge: Gauge, variables: Sequence[Variable], tries: int, seed: int, check_cancelled: CancelCheck
) -> Array:
    """States [peaks, d] of locally greatest error. Half of the `tries` are spread out, and half climb."""
    random = np.random.default_rng((seed, len(variables)))
    low, high = np.array([(v.low, v.high) for v in variables], np.float64).T
    discrete = np.array([v.discrete for v in variables])

    def states(shares: Array) -> Array:
        choices = np.minimum(np.floor(shares * (high + 1)), high)
        values = np.where(shares < 1, np.minimum(low + shares * (high - low), high), high)
        return np.asarray(np.where(discrete, choices, values))

    def errors(shares: Array) -> Array:
        parts = []
        for start in range(0, len(shares), size := max(gauge.batch_size, 32)):
            check_cancelled()
            parts.append(gauge.errors(states(shares[start : start + size])))
        return np.concatenate(parts)

    spread = _spread(random, tries // 2, len(low))
    found = errors(spread)
    each = max(tries // (2 * _ROUNDS * _NEIGHBOURS * found.shape[1]), 1)
    starts = [(start, k) for k, own in enumerate(found.T) for start in _best_apart(spread, own, each)]
    rows, aims = np.array(starts).T
    places, best, steps, climbs = (
        spread[rows],
        found[rows, aims],
        np.full(len(rows), _FIRST_STEP),
        np.arange(len(rows)),
    )
    for _ in range(_ROUNDS):
        moves = random.normal(size=(len(rows), _NEIGHBOURS, len(low))) * ~discrete
        moves *= random.random(moves.shape) < 0.75  # So that a climb can stay on a face, or on a ridge.
        near = (places[:, None] + steps[:, None, None] * moves).clip(0, 1)
        heights = errors(near.reshape(-1, len(low))).reshape(len(rows), _NEIGHBOURS, -1)[climbs, :, aims]
        winners = heights.argmax(axis=1)
        higher = heights[climbs, winners] > best
        places[higher], best[higher] = near[climbs, winners][higher], heights[climbs, winners][higher]
        steps *= np.where(higher, 0.9, 0.45)
    return np.unique(states(places), axis=0)


def _spread(random: np.random.Generator, count: int, axes: int) -> Array:
    """Places from 0 to 1: the corners, and then random ones, of which many lie on faces and edges."""
    inner = random.uniform(-0.1, 1.1, (count, axes)).clip(0, 1)
    if axes > _MOST_CORNER_AXES:
        return np.vstack([random.integers(2, size=(2**_MOST_CORNER_AXES, axes)), inner])
    return np.vstack([np.arange(2**axes)[:, None] >> np.arange(axes) & 1, inner])


def _best_apart(places: Array, heights: Array, most: int) -> list[int]:
    left, chosen = heights.copy(), list[int]()
    while len(chosen) < most and left.max() > -np.inf:
        chosen.append(int(left.argmax()))
        left[np.abs(places - places[chosen[-1]]).max(axis=1) < _APART] = -np.inf
    return chosen or [0]
