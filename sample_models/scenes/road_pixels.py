"""The road camera's pixels: their values in a state, and their ranges over a tile. Compiled by numba.

The ray of row i and column j lands at x = offset + k_i h_j(angle), with h_j(t) = u_j cos t - sin t. There the
ground has an intensity I(x) that is linear between knots, and the pixel is min(255, floor(256 I)) / 255.
The upper half of the image is sky, of intensity 0. Angles are in radians.
"""

from math import cos, sin

import numpy as np
from numba import njit

from ...engine.tiler.scene import Array, single

SIDE = 32
_HORIZON = SIDE // 2
_ROAD, _CENTRE_LINE, _SIDE_LINE = 0.3, 0.7, 1.0

_ACROSS = 0.16 * (np.arange(SIDE) - 15.5)  # u_j
_AHEAD = 20 / _ACROSS  # k_i, for the rows under the horizon
_AMPLITUDE = np.hypot(1, _ACROSS)  # The greatest |h_j|, which also bounds its second derivative.
_CRITICAL = -np.arctan(1 / _ACROSS)  # The only angle within ±90 degrees at which h_j is stationary.
_LEVELS = single(np.arange(256) / 255)

_ROUNDING = 1e-9  # Far above the error of an intensity computed in float64.
_CAST = 1e-7  # Above the error of rounding a pixel to float32.


@njit(cache=True)
def _intensity(x: float, width: float) -> float:
    """Lines 4 wide are centred at 0 and ±width, with each edge blurred over ±1."""
    from_centre, from_side = abs(x), abs(abs(x) - width)
    if from_centre < 3:
        return _CENTRE_LINE + (_ROAD - _CENTRE_LINE) * max(from_centre - 1, 0.0) / 2
    if from_side < 3:
        return _SIDE_LINE + (_ROAD - _SIDE_LINE) * max(from_side - 1, 0.0) / 2
    return _ROAD


@njit(cache=True)
def _pixel(intensity: float) -> float:
    return float(_LEVELS[min(255, int(256 * max(0.0, min(intensity, 1.0))))])


@njit(cache=True)
def _plain(left: float, right: float, width: float) -> bool:
    """Whether [left, right] meets no line."""
    nearest, farthest = max(left, -right), max(right, -left)
    return (nearest >= width + 3) | ((nearest >= 3) & (farthest <= width - 3))


@njit(cache=True)
def _extremes(left: float, right: float, width: float, slope: float, origin: float) -> tuple[float, float]:
    """The range of I(x) - slope (x - origin) over [left, right]. Its ends lie at ends or at knots."""
    first = _intensity(left, width) - slope * (left - origin)
    last = _intensity(right, width) - slope * (right - origin)
    least, most = min(first, last), max(first, last)
    for line in (-width, 0.0, width):
        if left < line + 3 and right > line - 3:
            for knot in (line - 3, line - 1, line + 1, line + 3):
                if left < knot < right:
                    value = _intensity(knot, width) - slope * (knot - origin)
                    least, most = min(least, value), max(most, value)
    return least, most


@njit(cache=True)
def _sweep(start: float, end: float, least: Array, most: Array) -> None:
    """Write the range of each h_j over the angles [start, end]."""
    cos_start, sin_start, cos_end, sin_end = cos(start), sin(start), cos(end), sin(end)
    for j in range(SIDE):
        first, last = _ACROSS[j] * cos_start - sin_start, _ACROSS[j] * cos_end - sin_end
        least[j], most[j] = min(first, last), max(first, last)
        if start <= _CRITICAL[j] <= end:
            if _ACROSS[j] > 0:
                most[j] = _AMPLITUDE[j]
            else:
                least[j] = -_AMPLITUDE[j]


@njit(cache=True)
def render(states: Array, width: float, noise: Array, images: Array) -> None:
    """Write the images [N, 1024] of the states [N, 2], with the noise [N, 1024] added to the intensities."""
    for n in range(len(states)):
        cosine, sine = cos(states[n, 1]), sin(states[n, 1])
        for p in range(_HORIZON * SIDE):
            images[n, p] = _pixel(noise[n, p])
        for i in range(_HORIZON, SIDE):
            for j in range(SIDE):
                x = states[n, 0] + _AHEAD[i] * (_ACROSS[j] * cosine - sine)
                images[n, i * SIDE + j] = _pixel(_intensity(x, width) + noise[n, i * SIDE + j])


@njit(cache=True)
def boxes(low: Array, high: Array, width: float, noise: float, lower: Array, upper: Array) -> None:
    """Write the tightest box of each tile."""
    least, most = np.empty(SIDE), np.empty(SIDE)
    margin = noise + _ROUNDING
    for n in range(len(low)):
        _sweep(low[n, 1], high[n, 1], least, most)
        lower[n, : _HORIZON * SIDE], upper[n, : _HORIZON * SIDE] = 0.0, _pixel(margin)
        lower[n, _HORIZON * SIDE :], upper[n, _HORIZON * SIDE :] = (
            _pixel(_ROAD - margin),
            _pixel(_ROAD + margin),
        )
        for i in range(_HORIZON, SIDE):
            for j in range(SIDE):
                left, right = low[n, 0] + _AHEAD[i] * least[j], high[n, 0] + _AHEAD[i] * most[j]
                if not _plain(left, right, width):
                    dark, bright = _extremes(left, right, width, 0.0, 0.0)
                    lower[n, i * SIDE + j] = _pixel(dark - margin)
                    upper[n, i * SIDE + j] = _pixel(bright + margin)


@njit(cache=True)
def zonotopes(
    low: Array, high: Array, width: float, noise: float, centre: Array, shared: Array, private: Array
) -> None:
    """Write each tile's correlated enclosure. `shared` must hold zeros.

    A pixel follows the chord of I over the ground that it sweeps, and x follows its tangent in the angle.
    The private radius takes what both leave out, the noise and the floor. Where that is no less than the
    radius of the pixel's box, the box is used.
    """
    least, most = np.empty(SIDE), np.empty(SIDE)
    margin, gain = noise + _ROUNDING, 256 / 255
    road_low, road_high = _pixel(_ROAD - margin), _pixel(_ROAD + margin)
    for n in range(len(low)):
        _sweep(low[n, 1], high[n, 1], least, most)
        offset, shift = (low[n, 0] + high[n, 0]) / 2, (high[n, 0] - low[n, 0]) / 2
        angle, turn = (low[n, 1] + high[n, 1]) / 2, (high[n, 1] - low[n, 1]) / 2
        cosine, sine = cos(angle), sin(angle)
        centre[n, : _HORIZON * SIDE] = private[n, : _HORIZON * SIDE] = _pixel(margin) / 2
        centre[n, _HORIZON * SIDE :] = (road_low + road_high) / 2
        private[n, _HORIZON * SIDE :] = (road_high - road_low) / 2
        for i in range(_HORIZON, SIDE):
            for j in range(SIDE):
                left, right = low[n, 0] + _AHEAD[i] * least[j], high[n, 0] + _AHEAD[i] * most[j]
                if _plain(left, right, width):
                    continue
                p = i * SIDE + j
                dark, bright = _extremes(left, right, width, 0.0, 0.0)
                lower, upper = _pixel(dark - margin), _pixel(bright + margin)
                centre[n, p], private[n, p] = (lower + upper) / 2, (upper - lower) / 2
                if upper == lower or right - left < _ROUNDING:
                    continue
                slope = (_intensity(right, width) - _intensity(left, width)) / (right - left)
                origin = offset + _AHEAD[i] * (_ACROSS[j] * cosine - sine)
                below, above = _extremes(left, right, width, slope, origin)
                below -= 1 / 256
                bend = abs(slope) * _AHEAD[i] * _AMPLITUDE[j] * turn * turn / 2
                radius = gain * ((above - below) / 2 + bend + margin) + _CAST
                if radius < private[n, p]:
                    centre[n, p], private[n, p] = gain * (below + above) / 2, radius
                    shared[n, 0, p] = gain * slope * shift
                    shared[n, 1, p] = -gain * slope * _AHEAD[i] * (_ACROSS[j] * sine + cosine) * turn
