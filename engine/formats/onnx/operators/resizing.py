"""Nearest-neighbour resizing. Ties matter, so coordinates are in float32, as in onnxruntime."""

from collections.abc import Callable, Sequence

import numpy as np

from ....errors import InputError
from ..builder import Value
from ..call import Call, Operator, axis_of
from ..limits import checked
from ..parsing import Array
from .rearranging import moved

_ROI_OPSET = 11
"""From this opset on, Resize has a region of interest, sizes, and attributes for its coordinates."""

_Coordinates = Callable[[Array, np.float32, int], Array]
"""From the output positions, the scale and the input's size, to positions in the input."""

_COORDINATES: dict[str, _Coordinates] = {
    "half_pixel": lambda out, scale, size: (out + 0.5) / scale - 0.5,
    "pytorch_half_pixel": lambda out, scale, size: (out + 0.5) / scale - 0.5 if len(out) > 1 else out,
    "align_corners": lambda out, scale, size: out * (size - 1) / max(len(out) - 1, 1),
    "asymmetric": lambda out, scale, size: out / scale,
    "tf_half_pixel_for_nn": lambda out, scale, size: (out + 0.5) / scale,
}
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda position: np.ceil(position - 0.5),
    "round_prefer_ceil": lambda position: np.floor(position + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def _resampled(
    call: Call, scales: Array, sizes: Sequence[int], coordinates: str, roundings: Sequence[str]
) -> Value:
    old, picks = call.value(0).shape, []
    for size, new, scale, rounding in zip(old, checked(sizes), scales, roundings, strict=True):
        positions = np.arange(new, dtype=np.float32)
        if scale != 1:
            positions = _COORDINATES[coordinates](positions, scale, size).astype(np.float64)
        picks.append(_ROUNDINGS[rounding](positions).clip(0, size - 1).astype(np.int64))
    return moved(call, lambda array: array[np.ix_(*picks)])


def _scaled(shape: Sequence[int], scales: Array) -> list[int]:
    if scales.shape != (len(shape),) or not (scales > 0).all():
        raise InputError(f"scales = {scales.tolist()} must be {len(shape)} positive numbers")
    return [int(np.float32(size) * scale) for size, scale in zip(shape, scales, strict=True)]


def _upsample(call: Call) -> Value:
    call.choice("mode", "nearest")
    scales = np.array(call.constant(1, "scales") if call.given(1) else call.reals("scales"), dtype=np.float32)
    sizes = _scaled(call.value(0).shape, scales)
    return _resampled(
        call, scales, sizes, "asymmetric", ["ceil" if scale < 1 else "floor" for scale in scales]
    )


def _resize(call: Call) -> Value:
    if call.opset < _ROI_OPSET:
        return _upsample(call)
    call.choice("mode", "nearest")
    call.choice("antialias", 0)
    call.choice("keep_aspect_ratio_policy", "stretch")
    call.ignore("cubic_coeff_a", "exclude_outside", "extrapolation_value")  # They serve modes refused here.
    coordinates = call.choice("coordinate_transformation_mode", *_COORDINATES)
    rounding = call.choice("nearest_mode", *_ROUNDINGS)
    shape = call.value(0).shape
    axes = [axis_of(axis, len(shape)) for axis in call.integers("axes", range(len(shape)))]
    scales: Array = np.ones(len(shape), dtype=np.float32)
    if wanted := call.setting("sizes", 3):
        changed = dict(zip(axes, wanted, strict=True))
        sizes = [changed.get(axis, size) for axis, size in enumerate(shape)]
        scales = np.array(sizes, dtype=np.float32) / np.array(shape, dtype=np.float32)
    else:
        scales[axes] = call.constant(2, "scales")
        sizes = _scaled(shape, scales)
    return _resampled(call, scales, sizes, coordinates, [rounding] * len(shape))


OPERATORS: dict[str, Operator] = {"Resize": _resize, "Upsample": _upsample}
