"""A camera on a straight road, from which a network reads the camera's offset and heading."""

import numpy as np

from ...engine.errors import InputError
from ...engine.tiler.scene import Array, Correlated, Quantity, Scene, Variable, Variation
from . import road_pixels

__all__ = ["Road"]

_WIDTH = Variation("road width", default=50, low=30, high=70, unit="units")


class Road(Scene):
    """32 × 32 grey pixels, seen from 20 units above the road. One unit is 5 cm.

    `width` is the distance from the centre line to each side line. `noise` bounds what is added to each
    intensity before it is quantised. A positive angle turns the camera left.
    """

    name = "road"
    variables = (Variable("offset", -40, 40, "units"), Variable("angle", -60, 60, "degrees"))
    shape = (1, road_pixels.SIDE, road_pixels.SIDE)
    outputs = (Quantity("offset", "units"), Quantity("angle", "degrees"))
    variations = (_WIDTH,)
    suggested_cell = (1.6, 1.6)

    def __init__(self, width: float = _WIDTH.default, noise: float = 0.0) -> None:
        if not _WIDTH.low <= width <= _WIDTH.high:
            raise InputError(f"the road width is {width}: expected {_WIDTH.low} to {_WIDTH.high}")
        if not 0 <= noise <= 1:
            raise InputError(f"the noise is {noise}: expected 0 to 1, the range of a pixel")
        self.width, self.noise = float(width), float(noise)

    def observe(self, states: Array) -> Array:
        return self.observe_noisy(states, np.zeros(self.inputs))

    def observe_noisy(self, states: Array, noise: Array) -> Array:
        images = np.empty((len(states), self.inputs))
        road_pixels.render(_in_radians(states), self.width, np.broadcast_to(noise, images.shape), images)
        return images

    def truth(self, states: Array) -> Array:
        return np.array(states, np.float64)

    def truth_range(self, low: Array, high: Array) -> tuple[Array, Array]:
        return self.truth(low), self.truth(high)

    def enclose(self, low: Array, high: Array) -> tuple[Array, Array]:
        lower, upper = np.empty((2, len(low), self.inputs))
        road_pixels.boxes(*_corners(low, high), self.width, self.noise, lower, upper)
        return lower, upper

    def correlate(self, low: Array, high: Array) -> Correlated:
        centre, private = np.empty((2, len(low), self.inputs))
        shared = np.zeros((len(low), 2, self.inputs))
        road_pixels.zonotopes(*_corners(low, high), self.width, self.noise, centre, shared, private)
        rounding = 2 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
        truth_shared = (high - low)[:, :, None] / 2 * np.eye(2)
        return Correlated(centre, shared, private, (low + high) / 2, truth_shared, rounding)

    def varied(self, name: str, value: float) -> Scene:
        return Road(value, self.noise) if name == _WIDTH.name else super().varied(name, value)


def _in_radians(states: Array) -> Array:
    if states.ndim != 2 or states.shape[1] != 2:
        raise InputError(f"the road's states have the shape {states.shape}: expected (N, 2)")
    return np.ascontiguousarray(states * np.array([1, np.pi / 180]))


def _corners(low: Array, high: Array) -> tuple[Array, Array]:
    """The corners of tiles as the compiled code needs them, which checks nothing itself."""
    corners = _in_radians(low), _in_radians(high)
    if len(low) != len(high) or not ((low <= high).all() and (np.abs([low, high])[..., 1] <= 90).all()):
        raise InputError("a tile of the road needs corners in rising order, and angles within ±90 degrees")
    return corners
