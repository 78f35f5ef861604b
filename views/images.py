"""Inputs as images."""

import base64
import io
from dataclasses import dataclass

import htpy as h
import numpy as np
from PIL import Image

from ..engine.domains.forms import Array
from ..engine.forms.robustness import Robustness
from ..engine.graph.pixels import pixel_positions
from ..engine.specs.problem import Problem


@dataclass(frozen=True, eq=False)
class ImageFormat:
    """`positions` [channels, height, width] are the inputs, red first. Each runs from `black` to `white`."""

    positions: np.ndarray
    black: Array
    white: Array
    stretched: bool = False
    """Whether black and white are guessed from the box, because the normalisation is not known."""

    def pixels(self, inputs: Array) -> Array:
        """[height, width, channels], from 0 to 1."""
        shades = (inputs - self.black) / (self.white - self.black)
        pixels: Array = np.moveaxis(shades[self.positions], 0, -1).clip(0, 1)
        return pixels


def image_format(problem: Problem, form: Robustness | None) -> ImageFormat | None:
    """How to show the input as an image, if it is one. A form undoes the normalisation."""
    network, box = problem.network, problem.property.regions[0]
    positions = form.preparation.positions(network) if form else pixel_positions(network)
    if positions is None:
        return None
    if form and (ends := form.preparation.pixel_range):
        black, white = (form.preparation.normalise(network, np.full(positions.size, end)) for end in ends)
        return ImageFormat(positions, black, white)
    black, white = np.zeros(positions.size), np.ones(positions.size)
    if box.lower.min() >= 0 and 0.25 < box.upper.max() <= 1:
        return ImageFormat(positions, black, white)
    least = box.lower.numpy()[positions].min(axis=(1, 2), keepdims=True)
    most = box.upper.numpy()[positions].max(axis=(1, 2), keepdims=True)
    black[positions], white[positions] = least, np.where(most > least, most, least + np.abs(least) + 1)
    return ImageFormat(positions, black, white, stretched=True)


def data_url(pixels: Array) -> str:
    """A PNG of [height, width, channels] shades from 0 to 1: grey, RGB or RGBA."""
    levels = np.rint(255 * np.nan_to_num(pixels)).astype(np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(levels[:, :, 0] if levels.shape[2] == 1 else levels).save(
        encoded, "PNG", compress_level=3
    )
    return f"data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode('ascii')}"


def figure(url: str, caption: str) -> h.Element:
    return h.figure[h.img(src=url, alt=caption), h.figcaption[caption]]
