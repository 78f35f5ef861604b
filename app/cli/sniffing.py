"""Which kind of saved file a command was given."""

from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 64


def holds_tiling(file: Path) -> bool:
    """Whether the file is meant as a Tiler result. Its name counts only if its first bytes do not tell."""
    from ...engine.formats.files import read_head
    from ...engine.tiler.storage import SUFFIX, is_tiling
    from ...engine.traces import is_trace

    head = b""
    with suppress(OSError, ValueError):  # Its reader will say what is wrong.
        if file.is_file():
            head = read_head(file, _HEAD_BYTES)
    return is_tiling(head) or (file.suffix.lower() == SUFFIX and not is_trace(head))
