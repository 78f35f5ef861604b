"""Networks, properties and problems from files. Every error starts with the name of the file at fault."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import InputError, expect
from ..graph.network import Network
from ..specs.joining import sources_of
from ..specs.problem import Problem
from ..specs.property import Property, Spec
from ..threads import one_thread
from .files import AnyPath, decode, naming, read_bytes
from .network_lists import network_paths, problem_name
from .nnet import read_nnet
from .onnx import read_onnx
from .posing import Posing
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

    A .nnet network works in raw units unless `normalised`, which has no bearing on ONNX. The result's
    `tensor_graph` is a networkx `DiGraph` of tensor numbers, each with its `shape` and its node's `name` and
    `op`.
    """
    with naming(path):
        return read_network(read_bytes(path), Path(path).name, Path(path).parent, normalised)


@one_thread()
def load_property(path: AnyPath) -> Property:
    """The property in a VNN-LIB file, gzipped or not.

    Its `networks` are the names that need a file. Its `input_names` and `output_names` are the problem's, or
    empty for x₀, … and y₀, …. `declared(inputs, outputs)` turns a counterexample's values into those of the
    file's variables, where the two differ.
    """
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
def pose(
    network: Network | Sequence[Network] | Mapping[str, Network], property: Spec, name: str = ""
) -> Problem:
    """The problem of proving `property` of a network, or of several, in order or by their declared names.

    The problem's network leaves out what cannot change the verdict, and says so in its `notes`: a final
    activation that keeps the order of values, and a clipping of the inputs that no box reaches. Its
    `original` is still the whole file, and posing it with another property brings back what that one needs.
    The problem also has the `property`, and `networks`, one for each file.

    Raises:
        InputError: the two do not fit, are too large, or onnxruntime reads the file otherwise inside a box.
    """
    expect("the property", property, Spec)
    networks = sources_of(network) if isinstance(network, Network) else network
    if not isinstance(property, Property):
        compiled, property = property.compile(
            *(networks.values() if isinstance(networks, Mapping) else networks)
        )
        networks = sources_of(compiled)
    posing = Posing(networks, property, name)
    posing.check_against_files()
    return posing.fitted()


def pose_written(network: Network, property: Property, comments: Sequence[str], name: str) -> Problem:
    """`pose` for a property that no file states. It goes through VNN-LIB, so that it can be saved."""
    return pose(network, read_vnnlib(write_vnnlib(property, comments)), name)


def load_problem(
    network_path: AnyPath | Sequence[AnyPath] | Mapping[str, AnyPath],
    property_path: AnyPath,
    normalised: bool = False,
) -> Problem:
    """The problem in these files, named after them.

    Several networks are a list, a mapping from their declared names, or text as in VNN-COMP's lists.
    """
    paths = network_paths(network_path) if isinstance(network_path, str) else network_path
    listed = paths if isinstance(paths, Sequence | Mapping) else [paths]
    files = list(listed.items()) if isinstance(listed, Mapping) else [("", file) for file in listed]
    loaded = {file: load_network(file, normalised) for file in dict.fromkeys(file for _, file in files)}
    property = load_property(property_path)
    with naming(property_path):
        return pose_files([(name, file, loaded[file]) for name, file in files], property, property_path)


def pose_files(
    networks: Sequence[tuple[str, AnyPath, Network]], property: Property, path: AnyPath
) -> Problem:
    """`pose`, named after the files. Each network comes after its name, which may be "", and its file."""
    places = {name: place for place, name in enumerate(property.networks)}
    files = [file for _, file, _ in sorted(networks, key=lambda each: places.get(each[0], len(places)))]
    named = {name: network for name, _, network in networks}
    return pose(
        [each for *_, each in networks] if "" in named else named, property, problem_name(files, path)
    )
