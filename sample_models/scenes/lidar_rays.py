"""The LiDAR's rays: their values in a state, and their ranges over a tile. Compiled by numba.

The sign stands in the plane x = 0, with its centre at height 40. From the distance R and the angle t, the ray
with the direction (4, a, b), of length n, meets that plane after the range n s, at

    s = R / (4 - a tan t),    |y| = R |a| / (4 cos t - a sin t),    z = 40 + b s.

It hits where |y| ≤ W(z), the silhouette's half-width. States are (shape, R, t), with t in radians.
"""

from math import cos, sin, sqrt, tan

import numpy as np
from numba import njit

from ...engine.tiler.scene import Array

SIDE = 32
FARTHEST = 300.0
_HEIGHT, _FOCAL = 40.0, 4.0
_SQUARE, _TRIANGLE = 0, 1

_SLANT = 0.1 * (15.5 - np.arange(SIDE))  # a for a column, b for a row
_LENGTH = np.sqrt(_FOCAL**2 + _SLANT[:, None] ** 2 + _SLANT**2)
_BACKGROUND = np.where(
    _SLANT[:, None] < 0, np.minimum(FARTHEST, _HEIGHT * _LENGTH / -_SLANT[:, None]), FARTHEST
)
_SQUARE_ON = -np.arctan(_SLANT / _FOCAL)  # The angle at which a column's |y| is least.
_BASE, _APEX = _HEIGHT - 5 / sqrt(3), _HEIGHT + 10 / sqrt(3)

_ROUNDING = 1e-9  # Far above the error of a length computed in float64.


@njit(cache=True)
def _half_width(shape: int, z: float) -> float:
    """W(z), or -1 where there is nothing. It rises up to the sign's widest height, and falls above it."""
    if z < 0:
        return -1.0
    if shape == _SQUARE:
        return 1.0 if z < _HEIGHT - 5 else 5.0 if z < _HEIGHT + 5 else -1.0
    if shape == _TRIANGLE:
        return 1.0 if z < _BASE else (_APEX - z) / sqrt(3) if z < _APEX else -1.0
    rise = z - _HEIGHT
    return 1.0 if rise < -sqrt(24) else sqrt(25 - rise * rise) if rise <= 5 else -1.0


@njit(cache=True)
def _reading(distance: float, noise: float) -> float:
    """The input for a range, as a float32 number. A ray that meets nothing has no noise."""
    if distance >= FARTHEST:
        return 0.0
    return float(np.float32(max(0.0, min(1 - distance / FARTHEST + noise, 1.0))))


@njit(cache=True)
def render(states: Array, noise: Array, scans: Array) -> None:
    """Write the scans [N, 1024] of the states [N, 3], with the noise [N, 1024] added to the inputs."""
    for n in range(len(states)):
        shape, distance, angle = int(states[n, 0]), states[n, 1], states[n, 2]
        cosine, sine, tangent = cos(angle), sin(angle), tan(angle)
        for j in range(SIDE):
            s = distance / (_FOCAL - _SLANT[j] * tangent)
            y = distance * abs(_SLANT[j]) / (_FOCAL * cosine - _SLANT[j] * sine)
            for i in range(SIDE):
                hit = y <= _half_width(shape, _HEIGHT + _SLANT[i] * s)
                found = _LENGTH[i, j] * s if hit else _BACKGROUND[i, j]
                scans[n, i * SIDE + j] = _reading(found, noise[n, i * SIDE + j])


@njit(cache=True)
def boxes(low: Array, high: Array, noise: float, lower: Array, upper: Array) -> None:
    """Write a box of each tile.

    Over a tile, a ray stays in a rectangle of (|y|, z). The whole rectangle is compared with the silhouette:
    its corners alone would miss a ray that clips a corner of the sign on the way between them.
    """
    for n in range(len(low)):
        shape, start, end = int(low[n, 0]), low[n, 2], high[n, 2]
        widest = _BASE if shape == _TRIANGLE else _HEIGHT
        cos_start, sin_start, cos_end, sin_end = cos(start), sin(start), cos(end), sin(end)
        for j in range(SIDE):
            a = _SLANT[j]
            first, last = _FOCAL - a * sin_start / cos_start, _FOCAL - a * sin_end / cos_end
            near, far = low[n, 1] / max(first, last) - _ROUNDING, high[n, 1] / min(first, last) + _ROUNDING
            first, last = _FOCAL * cos_start - a * sin_start, _FOCAL * cos_end - a * sin_end
            most = sqrt(_FOCAL**2 + a * a) if start <= _SQUARE_ON[j] <= end else max(first, last)
            inner = low[n, 1] * abs(a) / most - _ROUNDING
            outer = high[n, 1] * abs(a) / min(first, last) + _ROUNDING
            for i in range(SIDE):
                b = _SLANT[i]
                bottom, top = _HEIGHT + min(b * near, b * far), _HEIGHT + max(b * near, b * far)
                nearest = farthest = _BACKGROUND[i, j]
                if inner <= _half_width(shape, min(max(widest, bottom), top)):
                    nearest, farthest = _LENGTH[i, j] * near, _LENGTH[i, j] * far
                    if outer > min(_half_width(shape, bottom), _half_width(shape, top)):
                        nearest, farthest = min(nearest, _BACKGROUND[i, j]), max(farthest, _BACKGROUND[i, j])
                lower[n, i * SIDE + j] = _reading(farthest, -noise)
                upper[n, i * SIDE + j] = _reading(nearest, noise)
