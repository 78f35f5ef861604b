"""Which kind of saved file a command was given."""

import gzip
import zlib
from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 64


def holds_tiling(file: Path) -> bool:
    """Whether the file is meant as a Tiler result. Its name counts only if its first bytes do not tell."""
    from ...engine.tiler.storage import SUFFIX, is_tiling
    from ...engine.traces import is_trace

    head = b""
    with suppress(OSError, ValueError, EOFError, zlib.error):  # Its reader will say what is wrong.
        if file.is_file():
            with file.open("rb") as stream:
                head = stream.read(_HEAD_BYTES)
            with gzip.open(file) as unpacked:
                head = unpacked.read(_HEAD_BYTES)
    return is_tiling(head) or (file.suffix.lower() == SUFFIX and not is_trace(head))
