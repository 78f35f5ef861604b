"""A fixed grid of tiles, and the order in which it is filled in."""

from collections.abc import Sequence
from math import prod

import numpy as np

from ..domains.forms import Indices
from ..errors import InputError
from .description import Description
from .scene import Array, Variable
from .tiles import Tiles

MOST_BYTES = 2_000_000_000
"""The limit on the arrays of one result, not counting its blame."""


def most_tiles(scene: Description) -> int:
    """How many tiles of this scene fit in `MOST_BYTES`."""
    return MOST_BYTES // (8 * (sum(map(prod, Tiles.shapes(scene).values())) - len(scene.variables)))


def grid_shape(scene: Description, cell: Sequence[float]) -> tuple[int, ...]:
    """The number of cells on each axis. Raises InputError if the result would be too large."""
    limit, axes = most_tiles(scene), list(zip(scene.variables, cell, strict=True))
    too_fine = any((v.high - v.low) / width > limit for v, width in axes)  # Counting could overflow.
    if too_fine or prod(v.count(width) for v, width in axes) > limit:
        raise InputError(
            f"this grid has more than {limit:,} tiles, the most that a result of this scene can hold: "
            "expected wider cells, or refinement to a gap"
        )
    return tuple(v.count(width) for v, width in axes)


def corners(cells: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The low and high corners [tiles, d], in row-major order, given each axis' (low ends, high ends)."""
    low, high = (
        np.stack(np.meshgrid(*ends, indexing="ij", copy=False), axis=-1).reshape(-1, len(cells))
        for ends in zip(*cells, strict=True)
    )
    return low, high


def fill_order(variables: Sequence[Variable], shape: Sequence[int]) -> Indices:
    """Flat tile indices from the middle outwards, so that the finished part is always a box."""
    distance = np.zeros(shape, np.float32)
    for variable, count, index in zip(variables, shape, np.indices(shape, sparse=True), strict=True):
        if not variable.discrete:
            np.maximum(distance, np.abs((index + 0.5) / count - 0.5), out=distance)
    return np.argsort(distance.ravel(), kind="stable")
