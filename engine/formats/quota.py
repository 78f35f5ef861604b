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
    """Of an ONNX file with its side files."""
    WEIGHTS = auto()
    """Numbers that it stores."""
    TENSOR = auto()
    """Elements of one tensor that it declares or makes."""
    ELEMENTS = auto()
    """That all its nodes together read or make, or that the windows of one convolution read."""
    VALUES = auto()
    """In its input and in the results of all operations, before any are merged."""
    NUMBERS = auto()
    """In the boxes and conditions of a property."""


class Allowance(NamedTuple):
    most: int
    refusal: str


_QUOTA: ContextVar[Mapping[Size, Allowance] | None] = ContextVar("quota", default=None)


@contextmanager
def quota(allowances: Mapping[Size, Allowance]) -> Iterator[None]:
    """They hold for what this thread reads meanwhile, inside a trace or a Tiler result too."""
    token = _QUOTA.set(allowances)
    try:
        yield
    finally:
        _QUOTA.reset(token)


def allowed(size: Size) -> int:
    return allowances[size].most if (allowances := _QUOTA.get()) else sys.maxsize


def demand(size: Size, amount: int) -> None:
    """Raises InputError if the quota does not allow so much."""
    if (allowances := _QUOTA.get()) and amount > allowances[size].most:
        raise InputError(allowances[size].refusal)
