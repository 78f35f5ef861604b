"""Lets a caller refuse a file as it is read, by tighter limits than the readers' own.

A reader reports each size before it spends the memory. Without a quota, that does nothing.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from typing import NamedTuple

from ..errors import InputError


class Size(Enum):
    FIELDS = auto()
    """Protobuf fields in an ONNX file."""
    BYTES = auto()
    """Bytes of an ONNX file with its side files."""
    WEIGHTS = auto()
    """Numbers stored in an ONNX file."""
    TENSOR = auto()
    """Elements of one tensor, declared or computed."""
    ELEMENTS = auto()
    """Elements that all nodes together read or make, or that the windows of one convolution read."""
    VALUES = auto()
    """Elements of the input and of the results of all operations, before any are merged."""
    NUMBERS = auto()
    """Numbers in the boxes and conditions of a property."""


class Allowance(NamedTuple):
    """The largest amount of a `Size` that is allowed, and the error message for more."""

    most: int
    refusal: str


_QUOTA: ContextVar[Mapping[Size, Allowance] | None] = ContextVar("quota", default=None)


@contextmanager
def quota(allowances: Mapping[Size, Allowance]) -> Iterator[None]:
    """Apply the limits to all that this thread reads meanwhile, inside a trace or a Tiler result too."""
    token = _QUOTA.set(allowances)
    try:
        yield
    finally:
        _QUOTA.reset(token)


def allowed(size: Size) -> int:
    return allowances[size].most if (allowances := _QUOTA.get()) else sys.maxsize


def demand(size: Size, amount: int) -> None:
    """Raise InputError if `amount` is over the current quota for `size`."""
    if (allowances := _QUOTA.get()) and amount > allowances[size].most:
        raise InputError(allowances[size].refusal)
