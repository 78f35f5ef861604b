"""Writes a file so that a crash or a full disk leaves the old contents or the new, and never a part."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .files import AnyPath


def is_device(path: Path) -> bool:
    """Whether an output that is no folder is a device or a pipe, which cannot be replaced or read back."""
    return path.exists() and not path.is_file()


def write_atomically(path: AnyPath, data: bytes) -> None:
    """Write beside `path`, flush to the disk, and rename. A device or a pipe is written to directly.

    Raises:
        InputError: if the file cannot be written.
    """
    try:
        if is_device(Path(path)):
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: the file cannot be written: {cause}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # A new file has no permissions to keep.
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
