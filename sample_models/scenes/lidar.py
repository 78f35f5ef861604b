"""A LiDAR aimed at a road sign, from whose scan a network tells the sign's shape."""

from dataclasses import replace

import numpy as np

from ...engine.errors import InputError
from ...engine.tiler.scene import RECIPROCAL, Array, Scene, Variable
from . import lidar_rays

__all__ = ["FarLidar", "Lidar"]

_SHAPES = ("square", "triangle", "circle")
_LIMITS = np.array([[0, 1, -55], [len(_SHAPES) - 1, 100, 55]])
"""Within these, every ray goes towards the sign's plane, and meets it nearer than the farthest range."""


class Lidar(Scene):
    """32 × 32 rays, each read as 1 - range / 300. The default noise moves a range by up to 1.5."""

    name = "lidar"
    variables = (
        Variable.choice("sign", _SHAPES),
        Variable("distance", 30, 60, "units", RECIPROCAL),
        Variable("angle", -45, 45, "degrees"),
    )
    shape = (1, lidar_rays.SIDE, lidar_rays.SIDE)
    classes = _SHAPES
    suggested_cell = (1.0, 1.0, 2.0)

    def __init__(self, noise: float = 1.5 / lidar_rays.FARTHEST) -> None:
        if not 0 <= noise <= 1:
            raise InputError(f"the noise is {noise}: expected 0 to 1, the range of an input")
        self.noise = float(noise)

    def observe(self, states: Array) -> Array:
        return self.observe_noisy(states, np.zeros(self.inputs))

    def observe_noisy(self, states: Array, noise: Array) -> Array:
        scans = np.empty((len(states), self.inputs))
        lidar_rays.render(_in_radians(states), np.broadcast_to(noise, scans.shape), scans)
        return scans

    def truth(self, states: Array) -> Array:
        return np.array(states[:, :1], np.float64)

    def truth_range(self, low: Array, high: Array) -> tuple[Array, Array]:
        return self.truth(low), self.truth(high)

    def enclose(self, low: Array, high: Array) -> tuple[Array, Array]:
        corners = _in_radians(low), _in_radians(high)
        if len(low) != len(high) or (low > high).any() or (low[:, 0] != high[:, 0]).any():
            raise InputError("a tile of the LiDAR scene needs one sign, and corners in rising order")
        lower, upper = np.empty((2, len(low), self.inputs))
        lidar_rays.boxes(*corners, self.noise, lower, upper)
        return lower, upper


class FarLidar(Lidar):
    """The sign may stand farther away than any that the network was trained on, where it is often misread."""

    name = "lidar-far"
    variables = (Lidar.variables[0], replace(Lidar.variables[1], high=80), Lidar.variables[2])


def _in_radians(states: Array) -> Array:
    if states.ndim != 2 or states.shape[1] != 3:
        raise InputError(f"the LiDAR's states have the shape {states.shape}: expected (N, 3)")
    if not ((states >= _LIMITS[0]) & (states <= _LIMITS[1])).all() or (states[:, 0] % 1).any():
        raise InputError(
            "a LiDAR state needs the sign 0, 1 or 2, a distance of 1 to 100 and an angle within ±55"
        )
    return np.ascontiguousarray(states * np.array([1, 1, np.pi / 180]))
