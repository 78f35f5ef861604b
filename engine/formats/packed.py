"""A network or property file as one self-contained value, to send to another machine."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..graph.network import Network
from ..specs.property import Property
from .files import naming, read_bytes
from .load import read_network, read_property
from .onnx.parsing import parse
from .recognition import Kind, recognise


class Packed(NamedTuple):
    """A file's name, unpacked contents and SHA-256. If it was unreadable, the methods raise `fault`."""

    name: str
    data: bytes
    digest: str
    fault: str | None = None

    def network(self, normalised: bool) -> Network:
        with naming(self.name):
            return read_network(self._contents(), self.name, None, normalised)

    def property(self) -> Property:
        with naming(self.name):
            return read_property(self._contents(), self.name)

    def _contents(self) -> bytes:
        if self.fault is not None:
            raise InputError(self.fault)
        return self.data


def pack_network(path: Path) -> Packed:
    """The network file, with the weights of any side files inlined. An error becomes its `fault`."""
    return _pack(path, _self_contained)


def pack_property(path: Path) -> Packed:
    return _pack(path, read_bytes)


def _pack(path: Path, read: Callable[[Path], bytes]) -> Packed:
    try:
        data = read(path)
    except InputError as error:
        return Packed(path.name, b"", "", str(error))
    except Exception as error:  # Such as a lack of memory, which must spoil only the rows of this file.
        return Packed(path.name, b"", "", f"the file cannot be read: {error!r}")
    return Packed(path.name, data, hashlib.sha256(data).hexdigest())


def _self_contained(path: Path) -> bytes:
    data = read_bytes(path)
    if recognise(data, path.name) in (Kind.ONNX, Kind.UNKNOWN):
        data = parse(data, path.parent).SerializeToString(deterministic=True)
    return data
