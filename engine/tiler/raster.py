"""Draws tiles as an image of any size. Each pixel takes the maximum, so no bad tile is hidden."""

from collections.abc import Mapping

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .scene import Array
from .tiles import Status
from .tiling import Tiling


def rasterise(
    tiling: Tiling,
    values: ArrayLike,
    axes: tuple[int, int],
    frame: tuple[float, float, float, float],
    width: int,
    height: int,
    fixed: Mapping[int, float] | None = None,
) -> tuple[Array, NDArray[np.int64]]:
    """The greatest of `values` [tiles] under each pixel, and the tile that has it, each [height, width].

    `axes` are the variables along x and y, and `frame` is (x0, x1, y0, y1) in their units. Row 0 is at y0.
    A tile counts for every pixel that it overlaps, however little. A discrete value k reaches from k - 1/2 to
    k + 1/2. Only tiles that hold the value in `fixed` of each other variable count, and the maximum runs over
    the variables that are left. If both axes are the same variable, tiles fill the image's height.

    Pending tiles and NaN values are left out, and a pixel without a tile has NaN and -1.
    """
    variables, (x0, x1, y0, y1) = tiling.scene.variables, frame
    numbers = np.array(values, np.float64)
    if numbers.shape != (tiling.tiles,):
        raise InputError(f"the values have the shape {numbers.shape}: expected ({tiling.tiles},)")
    if not all(0 <= axis < len(variables) for axis in (*axes, *(fixed or ()))):
        raise InputError(f"a state variable does not exist: expected numbers from 0 to {len(variables) - 1}")
    if not (np.isfinite([x1 - x0, y1 - y0]).all() and x0 < x1 and y0 < y1 and min(width, height) > 0):
        raise InputError(f"the frame {frame} of {width} × {height} pixels is empty or not finite")
    if tiling.done < tiling.tiles:
        numbers[tiling.status == Status.PENDING] = np.nan
    for axis, value in (fixed or {}).items():
        if axis not in axes:
            value = round(value) if variables[axis].discrete else value
            numbers[(value < tiling.low[:, axis]) | (tiling.high[:, axis] < value)] = np.nan
    x_pad, y_pad = (0.5 * variables[axis].discrete for axis in axes)
    x = int(axes[0]), x_pad, float(x0), width / float(x1 - x0)
    y = int(axes[1]), np.inf if axes[0] == axes[1] else y_pad, float(y0), height / float(y1 - y0)
    image, tiles = np.full((height, width), np.nan), np.full((height, width), -1, np.int64)
    _paint(tiling.low, tiling.high, numbers, x, y, image, tiles)
    return image, tiles


_Axis = tuple[int, float, float, float]
"""A variable, how far its tiles reach beyond their ends, the frame's start, and pixels a unit."""


@njit(cache=True, nogil=True)
def _paint(
    low: Array, high: Array, values: Array, x: _Axis, y: _Axis, image: Array, tiles: NDArray[np.int64]
) -> None:
    height, width = image.shape
    for tile in range(len(values)):
        value = values[tile]
        left = max((low[tile, x[0]] - x[1] - x[2]) * x[3], 0.0)
        right = min((high[tile, x[0]] + x[1] - x[2]) * x[3], width)
        bottom = max((low[tile, y[0]] - y[1] - y[2]) * y[3], 0.0)
        top = min((high[tile, y[0]] + y[1] - y[2]) * y[3], height)
        if value == value and left < width and right > 0 and bottom < height and top > 0:
            for row in range(int(bottom), max(int(np.ceil(top)), int(bottom) + 1)):
                for column in range(int(left), max(int(np.ceil(right)), int(left) + 1)):
                    if not value <= image[row, column]:
                        image[row, column], tiles[row, column] = value, tile
