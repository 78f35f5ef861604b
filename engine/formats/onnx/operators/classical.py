"""The operators of the domain `ai.onnx.ml` that stand around a network in a scikit-learn pipeline."""

import numpy as np

from ..builder import Value, Variable
from ..call import Call, Operator
from .labels import look_up
from .reshaping import cast


def _scaler(call: Call) -> Value:
    """(x - offset)·scale."""
    x, offset, scale = call.variable(0), np.array(call.reals("offset")), np.array(call.reals("scale"))
    return cast(call, call.builder.scale(call.builder.shift(x, -offset), scale), np.dtype(np.float32))


def _array_feature_extractor(call: Call) -> Value:
    """Along the last axis. A list counts as one row."""
    x = call.value(0)
    shape = (*(x.shape[:-1] or (1,)), -1)
    if isinstance(call.value(1), Variable):
        return look_up(call, x.ndim - 1).reshape(shape)
    indices = call.indices(1, "indices").ravel()
    return call.builder.rearrange([x], lambda array: array[..., indices].reshape(shape))


def _zip_map(call: Call) -> Value:
    """It only pairs each probability with the name of its class."""
    call.ignore("classlabels_int64s", "classlabels_strings")
    return call.value(0)


OPERATORS: dict[str, Operator] = {
    "ai.onnx.ml.ArrayFeatureExtractor": _array_feature_extractor,
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.ZipMap": _zip_map,
}
