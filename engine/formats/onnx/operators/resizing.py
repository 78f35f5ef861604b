"""Nearest-neighbour resizing. Ties depend on the runtime, so onnxruntime computes the indices."""

from collections.abc import Sequence

import numpy as np

from ....errors import InputError
from ..builder import Value
from ..call import Call, Operator, axis_of
from ..limits import checked
from ..parsing import Array
from ..runtime import evaluate
from .rearranging import moved

_ROI_OPSET = 11
"""From this opset on, Resize has a region of interest, sizes, and attributes for its coordinates."""

_COORDINATES = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn")
_ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")


def _resampled(call: Call, sizes: Sequence[int]) -> Value:
    """Runs the node on the elements' indices, which the limit on a tensor's size keeps exact in float32."""
    checked(sizes)
    x = call.value(0)
    numbers = np.arange(x.size, dtype=np.float64 if call.dtype == np.float64 else np.float32).reshape(x.shape)
    others = [
        call.constant(k, "scales and sizes") if call.given(k) else None for k in range(1, len(call.operands))
    ]
    picks = evaluate(call.node, [numbers, *others], call.opset).astype(np.int64)
    return moved(call, lambda array: array.ravel()[picks])


def _scaled(shape: Sequence[int], scales: Array) -> list[int]:
    if scales.shape != (len(shape),) or not (scales > 0).all():
        raise InputError(f"scales = {scales.tolist()} must be {len(shape)} positive numbers")
    return [int(np.float32(size) * scale) for size, scale in zip(shape, scales, strict=True)]


def _upsample(call: Call) -> Value:
    call.choice("mode", "nearest")
    scales = np.array(call.constant(1, "scales") if call.given(1) else call.reals("scales"), dtype=np.float32)
    return _resampled(call, _scaled(call.value(0).shape, scales))


def _resize(call: Call) -> Value:
    if call.opset < _ROI_OPSET:
        return _upsample(call)
    call.choice("mode", "nearest")
    call.choice("antialias", 0)
    call.choice("keep_aspect_ratio_policy", "stretch")
    call.ignore("cubic_coeff_a", "exclude_outside", "extrapolation_value")  # They serve modes refused here.
    call.choice("coordinate_transformation_mode", *_COORDINATES)
    call.choice("nearest_mode", *_ROUNDINGS)
    shape = call.value(0).shape
    axes = [axis_of(axis, len(shape)) for axis in call.integers("axes", range(len(shape)))]
    if wanted := call.setting("sizes", 3):
        changed = dict(zip(axes, wanted, strict=True))
        return _resampled(call, [changed.get(axis, size) for axis, size in enumerate(shape)])
    scales: Array = np.ones(len(shape), dtype=np.float32)
    scales[axes] = call.constant(2, "scales")
    return _resampled(call, _scaled(shape, scales))


OPERATORS: dict[str, Operator] = {"Resize": _resize, "Upsample": _upsample}
