"""The bytes or text of a user's file: gzipped or not, in any usual encoding, and within size limits."""

import codecs
import gzip
import io
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ..errors import InputError

AnyPath = str | PathLike[str]

MAX_FILE_BYTES = 1 << 30
"""The limit on a file as it is stored, and again once it is unpacked."""

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 22
_BYTE_ORDER_MARKS = (  # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_bytes(path: AnyPath, limit: int = MAX_FILE_BYTES, unpacked: bool = True) -> bytes:
    """The contents of a file, by default gunzipped. Errors give the cause, and not the file's name."""
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError("this is a folder, but a file was expected")
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is a device or a pipe, but an ordinary file was expected")
        if status.st_size > limit:
            raise InputError(f"the file is too large: {status.st_size:,} bytes, and the limit is {limit:,}")
        data = Path(path).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError("file not found: no such file exists") from None
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror or error}") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"this is not a valid path: {error}") from None
    return unpack(data, limit) if unpacked else data


def read_head(path: Path, size: int) -> bytes:
    """The first `size` bytes of a file, gunzipped if possible. Raises OSError if it cannot be opened."""
    with path.open("rb") as file:
        head = file.read(size)
    try:
        with gzip.open(path) as unpacked:
            return unpacked.read(size)
    except (OSError, EOFError, zlib.error):
        return head


def stem(path: AnyPath) -> str:
    """A file's name without its suffix, gzipped or not."""
    return Path(Path(path).name.removesuffix(".gz")).stem


@contextmanager
def naming(path: AnyPath) -> Iterator[None]:
    """Put the file's name in front of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{Path(path).name or path}: {error}") from None


def read_text(path: AnyPath, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file, gzipped or not, with "\\n" between its lines."""
    return decode(read_bytes(path, limit))


def unpack(data: bytes, limit: int = MAX_FILE_BYTES) -> bytes:
    """`data`, gunzipped if it is gzip. Raises InputError if that is empty, damaged or over `limit` bytes."""
    if data.startswith(_GZIP_MAGIC):
        try:
            _check_unpacked_size(data, limit)
            with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
                data = stream.read()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"the gzip data is damaged or cut short: {error}") from None
    if not data:
        raise InputError("the file is empty")
    return data


def _check_unpacked_size(packed: bytes, limit: int) -> None:
    """Unpack without keeping anything, so that a file past the limit costs no memory."""
    with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
        size = 0
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            if size > limit:
                raise InputError(f"the file is too large: unpacked, it passes the limit of {limit:,} bytes")


def decode(data: bytes) -> str:
    """Text in UTF-8, UTF-16 or UTF-32, or failing those Windows-1252, with "\\n" between its lines."""
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8":
            raise InputError(f"the text is damaged: byte {error.start} is not valid {encoding}") from None
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError("this is a binary file, but text was expected")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:16:2], data[1:16:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    if odd and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8"
