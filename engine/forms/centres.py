"""The centre of a robustness property, from an image, a .npy array or a row of a table."""

import io
import math
import warnings
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import InputError
from ..formats.files import decode
from ..graph.network import Network
from ..graph.pixels import pixel_positions
from .centre_tables import read_centres
from .robustness import Preparation

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_MOST_PIXELS = 64_000_000
NPY_MAGIC = b"\x93NUMPY"


class Units(StrEnum):
    """The scale of given numbers: pixel units, bytes from 0 to 255, or normalised network inputs."""

    PIXELS = "pixels"
    BYTES = "bytes"
    INPUTS = "inputs"


@dataclass(frozen=True, eq=False)
class Examples:
    """`values` [examples, inputs] are in the order of the inputs. `remarks` say what was assumed."""

    values: np.ndarray
    labels: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    photo: bool = False
    """From an image file, so with shades from 0 to 255 and the channels still to be put in order."""

    @staticmethod
    def single(pixels: tuple[float, ...]) -> "Examples":
        return Examples(np.array([pixels]))

    def likely_units(self) -> Units:
        values = self.values
        shades = (values == values.round()).all() and values.min() >= 0 and 1 < values.max() <= 255
        return Units.BYTES if self.photo or shades else Units.PIXELS

    def centre(
        self, index: int, units: Units, preparation: Preparation, network: Network
    ) -> tuple[float, ...]:
        """Example number `index` [inputs], converted from `units` to pixel units."""
        return tuple(self.centres([index], units, preparation, network)[0].tolist())

    def centres(
        self, chosen: slice | list[int], units: Units, preparation: Preparation, network: Network
    ) -> np.ndarray:
        values = self.values[chosen].astype(np.float64)
        low, high = preparation.pixel_range or (0, 1)
        usual, wanted = pixel_positions(network), preparation.positions(network)
        if self.photo and usual is not None and wanted is not None:
            values[:, wanted] = values[:, usual]
        if self.photo or units is Units.BYTES:
            values = np.where(values == 255, high, low + values * (high - low) / 255)
        elif units is Units.INPUTS:
            values = preparation.pixels(network, values)
            if preparation.pixel_range:  # Black that was normalised in float32 comes back nearly black.
                clipped = values.clip(low, high)
                values = np.where(np.abs(values - clipped) < 1e-5 * (high - low), clipped, values)
        return values


def read_examples(data: bytes, name: str, network: Network) -> Examples:
    """The network inputs in a .npy, image or CSV file, or else InputError. Nothing is unpickled."""
    if data.startswith(NPY_MAGIC) or name.lower().endswith(".npy"):
        examples = examples_in(read_array(data), network)
    elif name.lower().endswith(IMAGE_SUFFIXES):
        positions = pixel_positions(network)
        if positions is None:
            raise InputError(
                f"this is an image, but the network's input has the shape {list(network.input_shape)}"
            )
        examples = read_image(data, positions)
    else:
        examples = Examples(*read_centres(decode(data), network))
    if not np.isfinite(examples.values).all():
        raise InputError("it holds NaN or an infinity")
    return examples


def read_image(data: bytes, positions: np.ndarray) -> Examples:
    """An image file as one example, resized to the input indices `positions` [channels, height, width]."""
    channels, height, width = positions.shape
    image, remarks = _decoded(data), []
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema()[0] != 255:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        remarks.append("Its transparent parts are taken as white.")
    shades = np.asarray(image.convert("RGB"))
    if channels == 1 and (shades != shades[:, :, :1]).any():
        remarks.append("It is turned grey, as the network takes one channel.")
    image = image.convert("L" if channels == 1 else "RGB")
    if image.size != (width, height):
        remarks.append(f"It is resized from {image.width} × {image.height} to {width} × {height}.")
        image = image.resize((width, height), Image.Resampling.LANCZOS)
    values = np.empty(positions.size)
    values[positions] = np.moveaxis(np.atleast_3d(np.asarray(image)), -1, 0)
    return Examples(values[None], remarks=tuple(remarks), photo=True)


def _decoded(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height <= _MOST_PIXELS and image.mode != "F":
                return ImageOps.exif_transpose(image)
    except UnidentifiedImageError:
        raise InputError(f"this is not an image of a known format ({', '.join(_FORMATS)})") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise InputError(f"the image cannot be read: {error}") from None
    if image.mode == "F":
        raise InputError("the image holds floating-point values, whose scale is unknown: save them as .npy")
    raise InputError(
        f"the image is too large: {image.width:,} × {image.height:,}, over {_MOST_PIXELS:,} pixels"
    )


def read_array(data: bytes) -> np.ndarray:
    try:
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # The header is parsed as a Python literal, which fails in many ways.
        cause = "it holds Python objects, which are never unpickled" if "pickle" in str(error) else error
        raise InputError(f"this .npy file cannot be read: {cause}") from None


def examples_in(array: np.ndarray, network: Network) -> Examples:
    size, positions = network.size(0), pixel_positions(network)
    if array.dtype.kind not in "biuf":
        raise InputError(f"the array holds {array.dtype}, but real numbers were expected")
    if not array.size or not any(math.prod(array.shape[start:]) == size for start in range(array.ndim + 1)):
        raise InputError(
            f"the array has the shape {list(array.shape)}, but the network takes {list(network.input_shape)}"
        )
    values = array.reshape(-1, size)
    if positions is None or len(positions) == 1 or array.ndim < 3:
        return Examples(values)
    channels, height, width = positions.shape
    if array.shape[-3:] not in (positions.shape, (height, width, channels)):
        raise InputError(
            f"the array has the shape {list(array.shape)}, but the image is {height} × {width} × 3"
        )
    if sum(side > 1 for side in network.input_shape) == 1:
        remark = "The array is flattened as it is, since the network's input is flat."
        return Examples(values, remarks=(remark,))
    images = array if array.shape[-3:] == positions.shape else np.moveaxis(array, -1, -3)
    ordered = np.empty_like(values)
    ordered[:, positions.ravel()] = images.reshape(-1, size)
    remark = "Its channels are moved to where the network has them."
    return Examples(ordered, remarks=() if np.array_equal(ordered, values) else (remark,))
