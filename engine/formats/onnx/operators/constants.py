"""Operators on constants, which are folded on reading, as in arithmetic on shapes."""

from collections.abc import Callable
from functools import partial
from math import ceil

import numpy as np

from ....errors import InputError
from ..builder import Value, common_shape
from ..call import Call, Operator, axis_of
from ..limits import checked
from ..parsing import Array


def _operands(call: Call) -> list[Array]:
    return [call.constant(position, "operand") for position in range(len(call.values()))]


def _constant(call: Call) -> Value:
    if call.has("value_float"):
        return np.array(call.real("value_float"), dtype=np.float32)
    if call.has("value_floats"):
        return np.array(call.reals("value_floats"), dtype=np.float32)
    if call.has("value_int"):
        return np.array(call.integer("value_int"), dtype=np.int64)
    if call.has("value_ints"):
        return np.array(call.integers("value_ints"), dtype=np.int64)
    if not call.has("value"):
        call.refuse_unread()
    return call.tensor("value")


def _constant_of_shape(call: Call) -> Value:
    value = call.tensor("value") if call.has("value") else np.zeros(1, dtype=np.float32)
    return np.full(checked(call.required("shape", 0)), value.reshape(()))


def _shape(call: Call) -> Value:
    shape = call.value(0).shape
    return np.array(shape[call.integer("start", 0) : call.integer("end", len(shape))], dtype=np.int64)


def _range(call: Call) -> Value:
    start, limit, step = (array.item() for array in _operands(call))
    if any(number != int(number) for number in (start, step)):
        raise InputError(f"its start and step must be whole numbers, not {start} and {step}")
    (count,) = checked([max(ceil((limit - start) / step), 0)])
    return np.asarray(start + step * np.arange(count), dtype=call.constant(0, "start").dtype)


def _one_hot(call: Call) -> Value:
    indices, depth, values = _operands(call)
    count = int(depth.item())
    checked([*indices.shape, count])
    indices = indices.astype(np.int64)
    hot = np.where(indices < 0, indices + count, indices)[..., None] == np.arange(count)
    axis = axis_of(call.integer("axis", -1), hot.ndim)
    return np.asarray(np.where(np.moveaxis(hot, -1, axis), values[1], values[0]))


def _position(find: Callable[..., Array], call: Call) -> Value:
    (array,) = _operands(call)
    call.choice("select_last_index", 0)
    axis = axis_of(call.integer("axis", 0), array.ndim)
    return np.asarray(find(array, axis=axis, keepdims=call.flag("keepdims", True)), dtype=np.int64)


def _element_wise(function: np.ufunc, call: Call) -> Value:
    arrays = _operands(call)
    common_shape(*arrays)
    if len(arrays) != function.nin:
        raise InputError(f"it has {len(arrays)} inputs: expected {function.nin}")
    return np.asarray(function(*arrays))


def _mod(call: Call) -> Value:
    call.indices(0, "dividend")
    return _element_wise(np.fmod if call.flag("fmod") else np.mod, call)


def _pow(call: Call) -> Value:
    common_shape(*call.values())
    base, exponent = _operands(call)
    return np.asarray(base**exponent).astype(base.dtype)


OPERATORS: dict[str, Operator] = {
    "And": partial(_element_wise, np.logical_and),
    "ArgMax": partial(_position, np.argmax),
    "ArgMin": partial(_position, np.argmin),
    "Ceil": partial(_element_wise, np.ceil),
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Cos": partial(_element_wise, np.cos),
    "Equal": partial(_element_wise, np.equal),
    "Exp": partial(_element_wise, np.exp),
    "Floor": partial(_element_wise, np.floor),
    "Greater": partial(_element_wise, np.greater),
    "GreaterOrEqual": partial(_element_wise, np.greater_equal),
    "IsNaN": partial(_element_wise, np.isnan),
    "Less": partial(_element_wise, np.less),
    "LessOrEqual": partial(_element_wise, np.less_equal),
    "Log": partial(_element_wise, np.log),
    "Mod": _mod,
    "Not": partial(_element_wise, np.logical_not),
    "OneHot": _one_hot,
    "Or": partial(_element_wise, np.logical_or),
    "Pow": _pow,
    "Range": _range,
    "Reciprocal": partial(_element_wise, np.reciprocal),
    "Round": partial(_element_wise, np.rint),
    "Shape": _shape,
    "Sign": partial(_element_wise, np.sign),
    "Sin": partial(_element_wise, np.sin),
    "Size": lambda call: np.array(call.value(0).size, dtype=np.int64),
    "Sqrt": partial(_element_wise, np.sqrt),
}
