"""Parses an ONNX file into a self-contained model, and its tensors into numpy arrays."""

import os
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import AttributeProto, ModelProto, TensorProto, helper, numpy_helper

from ...errors import InputError
from ..files import MAX_FILE_BYTES
from ..quota import Size, demand
from .wire import check_field_count

Array = NDArray[Any]

_MOST_AXES = 64
"""numpy's limit. Multiplying far more sizes would be slow."""


def _by_code(names: str) -> dict[int, np.dtype[Any]]:
    return {helper.np_dtype_to_tensor_dtype(dtype): dtype for dtype in map(np.dtype, names.split())}


FLOAT_TYPES = _by_code("float16 float32 float64")
NUMBER_TYPES = FLOAT_TYPES | _by_code("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64")


def parse(data: bytes, folder: Path | None) -> ModelProto:
    """The model in `data`, with the weights of any side file in `folder` moved into it."""
    model = ModelProto()
    try:
        check_field_count(data)
        model.ParseFromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise InputError("this is not a valid onnx file: it is damaged, cut short or not ONNX") from None
    if not model.graph.output:
        raise InputError("this is not a valid onnx file: it holds no graph with an output")
    del model.functions[:]  # A node that calls one is refused, so none is ever used.
    demand(Size.WEIGHTS, sum(abs(prod(tensor.dims[:_MOST_AXES])) for tensor in _tensors(model)))
    room = MAX_FILE_BYTES - len(data)
    for tensor in _tensors(model):
        if tensor.data_location == TensorProto.EXTERNAL:
            tensor.raw_data = weights = _read_side_file(tensor, folder, room)
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")
            room -= len(weights)
    return model


def type_name(code: int) -> str:
    return TensorProto.DataType.Name(code).lower() if code in TensorProto.DataType.values() else str(code)


def to_array(tensor: TensorProto) -> Array:
    """The tensor as an array of its own shape and type. Raises InputError if it is damaged or holds NaN."""
    if tensor.data_type not in NUMBER_TYPES:
        raise InputError(f"the tensor {tensor.name!r} has the unsupported type {type_name(tensor.data_type)}")
    try:
        if min(tensor.dims, default=0) < 0 or tensor.data_location == TensorProto.EXTERNAL:
            raise ValueError
        array = numpy_helper.to_array(tensor)
    except (ValueError, TypeError, OverflowError):
        raise InputError(
            f"the data of the tensor {tensor.name!r} does not fit its shape {list(tensor.dims)}"
        ) from None
    if np.isnan(array).any():
        raise InputError(f"the tensor {tensor.name!r} holds NaN: every weight must be a finite number")
    return array


def _tensors(model: ModelProto) -> Iterator[TensorProto]:
    yield from model.graph.initializer
    for node in model.graph.node:
        yield from (item.t for item in node.attribute if item.type == AttributeProto.TENSOR)


def _read_side_file(tensor: TensorProto, folder: Path | None, room: int) -> bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    subject = f"the side file {location!r}, which holds the weights {tensor.name!r},"
    if folder is None:
        raise InputError(f"{subject} is missing: it must come with the model")
    try:
        # On Windows, even resolving the name of a share would call on another machine.
        path = None if Path(location).anchor else Path(os.path.realpath(folder / location))
        if path is None or not path.is_relative_to(os.path.realpath(folder)):
            raise InputError(f"{subject} lies outside the model's folder")
        if not path.is_file():
            raise InputError(f"{subject} is missing: it must be in the model's folder, or be dropped with it")
        size = path.stat().st_size
        offset = int(entries.get("offset") or 0)
        length = int(entries.get("length") or size - offset)
        if not 0 <= offset <= offset + length <= size:
            raise InputError(f"{subject} is cut short: it has {size:,} bytes, not {offset + length:,}")
        if length > room:
            raise InputError(f"{subject} makes the model too large: the limit is {MAX_FILE_BYTES:,} bytes")
        demand(Size.BYTES, MAX_FILE_BYTES - room + length)
        with path.open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{subject} cannot be read: {error}") from None
