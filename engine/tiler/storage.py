"""Result files: classic netCDF, which holds only arrays and attributes, and no links to other files."""

import io
import warnings

from ..errors import InputError
from ..formats.atomic import write_atomically
from ..formats.files import MAX_FILE_BYTES, AnyPath, naming, read_bytes
from .grid import MOST_BYTES
from .header import damaged
from .tiling import Tiling

SUFFIX = ".nc"
_MAGIC = b"CDF\x01", b"CDF\x02"


class _ReadOnce(io.BytesIO):
    """Limits the bytes read: variables that all point at the same ones could take any amount of memory."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._left = 2 * len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self._left -= len(data)
        if self._left < 0:
            raise BufferError
        return data


def is_tiling(head: bytes) -> bool:
    """Whether a file that starts with these bytes, four or more, is classic netCDF and may be a result."""
    return head.startswith(_MAGIC)


def save_tiling(tiling: Tiling, path: AnyPath) -> None:
    """Write one self-contained file, atomically. Raises InputError if it cannot be written."""
    write_atomically(path, tiling_bytes(tiling))


def load_tiling(path: AnyPath) -> Tiling:
    """Read a result file. Raises InputError if it is no result, is damaged, or has a newer format."""
    with naming(path):
        return read_tiling(read_bytes(path, 2 * MOST_BYTES + MAX_FILE_BYTES))


def tiling_bytes(tiling: Tiling) -> bytes:
    from .dataset import to_dataset  # xarray is slow to import, and a run may need no file.

    return bytes(to_dataset(tiling).to_netcdf(engine="scipy", format="NETCDF3_64BIT"))


def read_tiling(data: bytes) -> Tiling:
    import xarray

    from .dataset import from_dataset

    if not is_tiling(data):
        raise InputError("this is not a Tiler result, which is a classic netCDF file")
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = xarray.load_dataset(_ReadOnce(data), engine="scipy", decode_cf=False)
    except Exception as error:  # The parser's errors share no narrower base class.
        raise damaged(f"it is cut short or is not netCDF ({type(error).__name__})") from None
    del data
    return from_dataset(dataset)
