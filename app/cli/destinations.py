"""Output paths are checked before a run starts, so that no result is lost to a typing mistake."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...engine.errors import InputError
from ...engine.formats.atomic import is_device
from .output_kinds import Output


class Destination(NamedTuple):
    """An option's file. With `overwrite`, the user has agreed to lose a file of no known kind."""

    option: str
    path: Path | None
    kind: Output
    overwrite: bool = False


def check_destinations(destinations: Iterable[Destination], inputs: Iterable[Path]) -> None:
    """Raise InputError unless each file can be written, and is no input, other output or other kind."""
    taken = {_identity(path): "one of the inputs" for path in inputs}
    for option, path, kind, overwrite in destinations:
        if path is not None:
            if _identity(path) in taken:
                raise InputError(f"{option} {path}: this would overwrite {taken[_identity(path)]}")
            if fault := _fault(path) or _wrong_kind(path, kind, overwrite):
                raise InputError(f"{option} {path}: {fault}")
            taken[_identity(path)] = f"the file of {option}"


def network_files(network: Path) -> tuple[Path, Path]:
    """A network's file, and the side file in which torch's exporter puts its weights."""
    return network, network.parent / f"{network.name}.data"


def code_files(*names: str) -> list[Path]:
    """The file of each of the names that is `file.py:Name` or `module:Name`."""
    sources = filter(None, (name.rpartition(":")[0] for name in names))
    return [
        Path(source if source.endswith(".py") else f"{source.replace('.', '/')}.py") for source in sources
    ]


def _identity(path: Path) -> tuple[int, int] | str:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return os.path.normcase(path) if "\0" in str(path) else os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _wrong_kind(path: Path, kind: Output, overwrite: bool) -> str | None:
    try:
        return (kind.clash(path, overwrite) if path.is_file() else None) or kind.misnaming(path)
    except OSError as error:
        return f"the file cannot be read, so it is not replaced: {error.strerror}"


def _fault(path: Path) -> str | None:
    try:
        if path.is_dir():
            return "this is a folder, but the name of a file was expected"
        if path.exists() and not os.access(path, os.W_OK):
            return "the file cannot be written"
        if is_device(path):
            return None
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            return "its folder does not exist"
        return None if os.access(folder, os.W_OK | os.X_OK) else "its folder cannot be written"
    except (OSError, ValueError) as error:
        return f"this is not a valid path: {getattr(error, 'strerror', error)}"
