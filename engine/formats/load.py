"""Networks, properties and problems from files. Every error starts with the name of the file at fault."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, expect
from ..graph.network import Network
from ..specs.capacity import check_capacity
from ..specs.problem import Problem
from ..specs.property import Property, Spec
from ..threads import one_thread
from .files import AnyPath, decode, naming, read_bytes, stem
from .nnet import read_nnet
from .onnx import check_against_file, fitted, read_onnx
from .recognition import Kind, recognise
from .vnnlib import read_vnnlib, write_vnnlib

__all__ = [
    "load_network",
    "load_problem",
    "load_property",
    "pose",
    "pose_written",
    "read_network",
    "read_property",
]

_UNUSABLE = (Kind.ARCHIVE, Kind.LFS_POINTER, Kind.WEB_PAGE)


@one_thread()
def load_network(path: AnyPath, normalised: bool = False) -> Network:
    """The network in an ONNX or .nnet file, gzipped or not.

    A .nnet network works in raw units unless `normalised`, which has no bearing on ONNX.
    """
    with naming(path):
        return read_network(read_bytes(path), Path(path).name, Path(path).parent, normalised)


@one_thread()
def load_property(path: AnyPath) -> Property:
    """The property in a VNN-LIB file, gzipped or not."""
    with naming(path):
        return read_property(read_bytes(path), Path(path).name)


def read_network(data: bytes, name: str, folder: Path | None, normalised: bool) -> Network:
    """The network in the unpacked contents of the file `name`, whose side files are in `folder`."""
    match recognise(data, name):
        case Kind.ONNX | Kind.UNKNOWN:
            return read_onnx(data, folder)
        case Kind.NNET:
            return read_nnet(decode(data), normalised)
        case Kind.VNNLIB:
            raise InputError("this is a VNN-LIB property, but a network (ONNX or .nnet) was expected")
        case kind:
            raise InputError(f"this is {kind.value}")


def read_property(data: bytes, name: str) -> Property:
    """The property in the unpacked contents of the file `name`."""
    kind = recognise(data, name)
    if kind in _UNUSABLE:
        raise InputError(f"this is {kind.value}")
    if kind not in (Kind.VNNLIB, Kind.UNKNOWN):
        found = kind.value if kind in (Kind.ONNX, Kind.NNET) else "a saved network"
        raise InputError(f"this is {found}, but a property (VNN-LIB) was expected")
    return read_vnnlib(decode(data))


@one_thread()
def pose(network: Network | Sequence[Network], property: Spec, name: str = "") -> Problem:
    """The problem of proving `property` of a network, or of several for a `Spec` that relates them.

    The problem's network leaves out what cannot change the verdict, and says so in its `notes`: a final
    activation that keeps the order of values, and a clipping of the inputs that no box reaches. Its
    `original` is still the whole file, and posing it with another property brings back what that one needs.

    Raises:
        InputError: the two do not fit, are too large, or onnxruntime reads the file otherwise inside a box.
    """
    expect("the property", property, Spec)
    network, property = property.compile(*(network if isinstance(network, Sequence) else [network]))
    whole = Problem(network, property, name)  # This checks the sizes.
    check_capacity(network, property)
    check_against_file(network, property)
    return fitted(whole)


def pose_written(network: Network, property: Property, comments: Sequence[str], name: str) -> Problem:
    """`pose` for a property that no file states. It goes through VNN-LIB, so that it can be saved."""
    return pose(network, read_vnnlib(write_vnnlib(property, comments)), name)


def load_problem(network_path: AnyPath, property_path: AnyPath, normalised: bool = False) -> Problem:
    """The problem in two files, named after both."""
    network, property = load_network(network_path, normalised), load_property(property_path)
    with naming(property_path):
        return pose(network, property, f"{stem(network_path)} · {stem(property_path)}")
