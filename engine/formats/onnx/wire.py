"""Counts a file's protobuf fields before parsing: two bytes can become a message of hundreds in memory."""

from typing import Any

from google.protobuf.message import DecodeError
from onnx import ModelProto

from ...errors import InputError
from ..quota import Size, allowed, demand
from .limits import MAX_FIELDS

_VARINT, _FIXED_64, _DELIMITED, _FIXED_32 = 0, 1, 2, 5
_WIDTHS = {_FIXED_64: 8, _FIXED_32: 4}
_SMALLEST_FIELD_BYTES = 2
_LONGEST_VARINT_BYTES = 10


def check_field_count(data: bytes) -> None:
    """Raise InputError if `data` has too many fields, and DecodeError if it is not protobuf.

    A packed array of weights counts as one field.
    """
    most = min(MAX_FIELDS, allowed(Size.FIELDS))
    if len(data) <= most * _SMALLEST_FIELD_BYTES:
        return
    open_messages: list[tuple[Any, int]] = [(ModelProto.DESCRIPTOR, len(data))]
    position = 0
    for _ in range(most):
        while position >= open_messages[-1][1]:
            open_messages.pop()
            if not open_messages:
                return
        key, position = _varint(data, position)
        if key >> 32:
            raise DecodeError
        number, kind = divmod(key, 8)
        if kind == _VARINT:
            _, position = _varint(data, position)
        elif kind in _WIDTHS:
            position += _WIDTHS[kind]
        elif kind == _DELIMITED:
            length, position = _varint(data, position)
            field = open_messages[-1][0].fields_by_number.get(number)
            if field is not None and field.message_type is not None:
                open_messages.append((field.message_type, position + length))
            else:
                position += length
        else:
            raise DecodeError
    demand(Size.FIELDS, most + 1)
    raise InputError(f"the network is too large: its onnx file has more than {MAX_FIELDS:,} fields")


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The number at `position`, and the position after it."""
    number = 0
    for count, byte in enumerate(data[position : position + _LONGEST_VARINT_BYTES]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise DecodeError
