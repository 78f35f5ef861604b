"""The zip around a trace: its header, its members, and the limits on their sizes once unpacked."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..formats.files import MAX_FILE_BYTES
from .fields import Fields, damaged, to_json

FORMAT = 3
"""The version that is written, and the newest that can be read."""

MAX_TRACE_BYTES = 2 * MAX_FILE_BYTES
"""All members together. One member may have MAX_FILE_BYTES, or less if it is JSON."""

_MAX_JSON_BYTES = 1 << 24
_SAMPLE_BYTES = 1 << 14
_HEADER = "zonoscope-trace.json"
ZIP_MAGIC = b"PK\x03\x04"
_FIRST_NAME_OFFSET = 30
_ELEMENT_TYPES = {"u8": "u1", "i32": "<i4", "f64": "<f8"}
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def is_trace(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a trace. The first 64 are enough."""
    return starts_with_member(head, _HEADER)


def starts_with_member(head: bytes, name: str) -> bool:
    return head.startswith(ZIP_MAGIC) and head.startswith(name.encode("ascii"), _FIRST_NAME_OFFSET)


def array_members(arrays: Mapping[str, ArrayLike]) -> dict[str, bytes]:
    """Each array as raw little-endian bytes, of the type that its name ends with: .u8, .i32 or .f64."""
    return {name: np.asarray(values).astype(_element_type(name)).tobytes() for name, values in arrays.items()}


def pack(members: Mapping[str, bytes], **header: object) -> bytes:
    """The zip of `members` after a JSON header. The same members always give the same bytes."""
    members = {_HEADER: to_json({"format": FORMAT, **header}), **members}
    _check_sizes((name, len(data)) for name, data in members.items())
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16  # Readable once unzipped on Unix.
            method = zipfile.ZIP_DEFLATED if _compresses(name, data) else zipfile.ZIP_STORED
            archive.writestr(entry, data, method, compresslevel=1)
    return stream.getvalue()


def _compresses(name: str, data: bytes) -> bool:
    """Whether a member is worth deflating, which is slow. Weights never are, and bounds seldom."""
    sample = data[len(data) // 2 : len(data) // 2 + _SAMPLE_BYTES]
    return not name.endswith(".onnx") and (
        len(sample) < _SAMPLE_BYTES or len(zlib.compress(sample, 1)) < 0.75 * _SAMPLE_BYTES
    )


class Archive:
    """Reads a trace's zip in memory. Raises InputError if it is damaged, too large or of a newer format."""

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_ERRORS:
            raise (
                damaged("it is cut short, or is no longer a zip") if is_trace(data) else _foreign()
            ) from None
        if _HEADER not in self:
            raise _foreign()
        _check_sizes([(_HEADER, self._zip.getinfo(_HEADER).file_size)])
        self.header = self.fields(_HEADER)
        self.version = version = self.header.index("format", 1 << 31)
        if version > FORMAT:
            raise InputError(
                f"the trace has format version {version}, but this zonoscope reads versions up to {FORMAT}: "
                "upgrade zonoscope to open it"
            )
        if version < 1:
            raise damaged(f"there is no format version {version}")
        _check_sizes((entry.filename, entry.file_size) for entry in self._zip.infolist())

    def __contains__(self, name: str) -> bool:
        return name in self._zip.namelist()

    def read(self, name: str) -> bytes:
        entry = self._entry(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged(f"{name} is neither stored nor deflated")
        try:
            with self._zip.open(entry) as member:
                data = member.read(entry.file_size + 1)  # With no count, zipfile unpacks past a false size.
        except ZIP_ERRORS:
            raise damaged(f"{name} cannot be unpacked, or fails its checksum") from None
        if len(data) != entry.file_size:
            raise damaged(f"{name} is cut short")
        return data

    def fields(self, name: str) -> Fields:
        return Fields.parse(name, self.read(name))

    def floats(self, name: str, count: int) -> NDArray[np.float64]:
        """A member as an array [count] without NaN."""
        values = self._array(name, count).astype(np.float64)
        if np.isnan(values).any():
            raise damaged(f"{name} holds NaN")
        return values

    def indices(self, name: str, count: int) -> NDArray[np.intp]:
        """A member as an array [count] of non-negative integers."""
        values = self._array(name, count).astype(np.intp)
        if (values < 0).any():
            raise damaged(f"{name} holds the negative number {values.min()}")
        return values

    def _array(self, name: str, count: int) -> NDArray[np.generic]:
        element, size = _element_type(name), self._entry(name).file_size
        if size != count * element.itemsize:
            raise damaged(f"{name} has {size:,} bytes: expected {count * element.itemsize:,}")
        return np.frombuffer(self.read(name), element)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._zip.getinfo(name)
        except KeyError:
            raise damaged(f"{name} is missing") from None


def _element_type(name: str) -> np.dtype[np.generic]:
    return np.dtype(_ELEMENT_TYPES[name.rpartition(".")[2]])


def _foreign() -> InputError:
    return InputError("this is not a zonoscope trace")


def _check_sizes(sizes: Iterable[tuple[str, int]]) -> None:
    total = 0
    for name, size in sizes:
        limit = _MAX_JSON_BYTES if name.endswith(".json") else MAX_FILE_BYTES
        if size > limit:
            raise InputError(f"the trace is too large: {name} has {size:,} bytes, and the limit is {limit:,}")
        total += size
    if total > MAX_TRACE_BYTES:
        raise InputError(f"the trace is too large: {total:,} bytes unpacked, past {MAX_TRACE_BYTES:,}")
