"""Networks, properties and problems from files. Every error starts with the name of the file at fault."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..model.network import Network
from ..model.problem import Problem
from ..model.property import Property
from .files import AnyPath, read_bytes, read_text
from .onnx import read_onnx
from .vnnlib import read_vnnlib

__all__ = ["load_network", "load_problem", "load_property", "pose"]


def load_network(path: AnyPath) -> Network:
    """The network in an ONNX file, gzipped or not."""
    with _blaming(path):
        return read_onnx(read_bytes(path), Path(path).parent)


def load_property(path: AnyPath) -> Property:
    """The property in a VNN-LIB file, gzipped or not."""
    with _blaming(path):
        return read_vnnlib(read_text(path))


def pose(network: Network, property: Property, name: str = "") -> Problem:
    """The problem of proving `property` of `network`."""
    return Problem(network, property, name)


def load_problem(network_path: AnyPath, property_path: AnyPath) -> Problem:
    """The problem in two files, named after both."""
    network, property = load_network(network_path), load_property(property_path)
    with _blaming(property_path):
        return pose(network, property, f"{_stem(network_path)} · {_stem(property_path)}")


def _stem(path: AnyPath) -> str:
    return Path(Path(path).name.removesuffix(".gz")).stem


@contextmanager
def _blaming(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{Path(path).name or path}: {error}") from None
