"""Inputs as images."""

import base64
import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..engine.domain.forms import Array
from ..engine.model.network import Layout
from ..engine.model.problem import Problem

_SMALLEST_SIDE = 4
_SMALLEST_FLAT_SIDE = 8


@dataclass(frozen=True, eq=False)
class ImageFormat:
    """`positions` [channels, height, width] are the inputs. Each channel runs from `black` to `white`."""

    positions: np.ndarray
    black: Array
    white: Array

    def pixels(self, inputs: Array) -> Array:
        """[height, width, channels], from 0 to 1."""
        shades: Array = (np.moveaxis(inputs[self.positions], 0, -1) - self.black) / (self.white - self.black)
        return shades.clip(0, 1)


def image_format(problem: Problem) -> ImageFormat | None:
    """How to show the input as an image, if its shape is an image's or a flattened square one's."""
    positions = _positions(problem)
    if positions is None:
        return None
    box = problem.property.regions[0]
    least, most = (
        pick(end.numpy()[positions], axis=(1, 2)) for pick, end in ((np.min, box.lower), (np.max, box.upper))
    )
    if least.min() >= 0 and 0.25 < most.max() <= 1:
        return ImageFormat(positions, np.zeros_like(least), np.ones_like(most))
    return ImageFormat(positions, least, np.where(most > least, most, least + 1))


def _positions(problem: Problem) -> np.ndarray | None:
    network = problem.network
    positions = np.arange(network.size(0)).reshape([size for size in network.input_shape if size > 1] or [1])
    if positions.ndim == 1:
        for channels in (1, 3):
            side = math.isqrt(positions.size // channels)
            if channels * side * side == positions.size and side >= _SMALLEST_FLAT_SIDE:
                return positions.reshape(channels, side, side)
        return None
    if positions.ndim == 2:
        positions = positions[None]
    elif positions.ndim == 3 and (network.input_layout is Layout.CHANNELS_LAST or len(positions) != 3):
        positions = np.moveaxis(positions, -1, 0)
    fits = positions.ndim == 3 and len(positions) in (1, 3) and min(positions.shape[1:]) >= _SMALLEST_SIDE
    return positions if fits else None


def data_url(pixels: Array) -> str:
    """A PNG of [height, width, channels] shades from 0 to 1: grey, RGB or RGBA."""
    levels = np.rint(255 * np.nan_to_num(pixels)).astype(np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(levels[:, :, 0] if levels.shape[2] == 1 else levels).save(
        encoded, "PNG", compress_level=3
    )
    return f"data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode('ascii')}"
