"""Operators that keep the elements and their order, and so make no node, and casts."""

from math import prod

import numpy as np
import torch

from ....errors import InputError
from ....ops import Rounding
from ..builder import Value, Variable
from ..call import Call, Operator, axis_of
from ..parsing import NUMBER_TYPES, type_name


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


def cast(call: Call, x: Value, dtype: np.dtype) -> Value:
    """A float16 tensor is rounded where it is used, so only the step from float64 to float32 makes a node."""
    call.ignore("saturate", "round_mode")  # They concern only 8-bit floating-point types.
    given, call.dtype = np.dtype(call.types[0]), dtype
    if not isinstance(x, Variable):
        return x.astype(dtype)
    if dtype.kind != "f" and not (np.can_cast(given, dtype) or _holds_labels(call, x, dtype)):
        raise InputError(
            f"a cast of a computed tensor to {dtype} is not supported: expected a floating-point type"
        )
    if given == np.float64 and dtype == np.float32:
        with call.builder.standing_in():
            return call.builder.activate(Rounding(torch.float32), x)
    return x


def _holds_labels(call: Call, x: Variable, dtype: np.dtype) -> bool:
    label = call.builder.labels.get(x.tensor)
    return label is not None and np.array_equal(label.table.astype(dtype), label.table)


def _cast(call: Call) -> Value:
    code = call.integer("to")
    if code not in NUMBER_TYPES:
        raise InputError(
            f"the attribute to = {type_name(code)} is not supported: expected a floating-point type"
        )
    return cast(call, call.value(0), NUMBER_TYPES[code])


def _cast_like(call: Call) -> Value:
    call.value(1)
    return cast(call, call.value(0), np.dtype(call.types[1]))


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
