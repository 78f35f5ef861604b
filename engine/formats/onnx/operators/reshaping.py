"""Operators that keep the elements and their order, and so make no node."""

from math import prod

import numpy as np

from ....errors import InputError
from ..builder import Value, Variable
from ..call import Call, Operator, axis_of
from ..parsing import FLOAT_TYPES, NUMBER_TYPES, type_name


def _reshape(call: Call) -> Value:
    x, shape = call.value(0), call.required("shape", 1)
    if not call.flag("allowzero"):
        shape = [size or x.shape[axis] for axis, size in enumerate(shape)]
    return x.reshape(shape)


def _flatten(call: Call) -> Value:
    x, axis = call.value(0), call.integer("axis", 1)
    axis = axis if axis == x.ndim else axis_of(axis, x.ndim)
    return x.reshape((prod(x.shape[:axis]), prod(x.shape[axis:])))


def _squeeze(call: Call) -> Value:
    x, axes = call.value(0), call.setting("axes", 1)
    return x.reshape(np.broadcast_to(False, x.shape).squeeze(tuple(axes) if axes else None).shape)


def _unsqueeze(call: Call) -> Value:
    x = call.value(0)
    return x.reshape(np.expand_dims(np.broadcast_to(False, x.shape), call.required("axes", 1)).shape)


def _dropout(call: Call) -> Value:
    call.ignore("ratio", "seed")
    if call.given(2) and call.constant(2, "training_mode").any():
        raise InputError("it is in training mode, and so random: export the model in evaluation mode")
    return call.value(0)


def _as_real(x: Value) -> Value:
    """In real arithmetic, a cast between floating-point types changes nothing."""
    return x if isinstance(x, Variable) or x.dtype.kind == "f" else x.astype(np.float64)


def _cast(call: Call) -> Value:
    call.ignore("saturate", "round_mode")  # They concern only 8-bit floating-point types.
    x, code = call.value(0), call.integer("to")
    if code not in (FLOAT_TYPES if isinstance(x, Variable) else NUMBER_TYPES):
        raise InputError(
            f"the attribute to = {type_name(code)} is not supported: expected a floating-point type"
        )
    return _as_real(x) if code in FLOAT_TYPES else call.constant(0, "input").astype(NUMBER_TYPES[code])


def _cast_like(call: Call) -> Value:
    call.ignore("saturate", "round_mode")
    x, model = call.value(0), call.value(1)
    if isinstance(model, Variable) or model.dtype.kind == "f":
        return _as_real(x)
    return call.constant(0, "input").astype(model.dtype)


OPERATORS: dict[str, Operator] = {
    "Cast": _cast,
    "CastLike": _cast_like,
    "Dropout": _dropout,
    "Flatten": _flatten,
    "Identity": lambda call: call.value(0),
    "Reshape": _reshape,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
}
