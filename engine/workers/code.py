"""A user's own Python, as bytes for a worker that cannot see its files."""

import hashlib
import importlib
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..errors import InputError

_MODULES, _SCRIPT = "modules", "script"
"""The folders of the copy. Only the first is searched before the libraries, so a script hides none."""


class Code(NamedTuple):
    """The source that `module:Name` or `file.py:Name` needs. `files` holds (relative path, contents)."""

    reference: str
    files: tuple[tuple[str, bytes], ...]

    @property
    def digest(self) -> str:
        parts = [(name, hashlib.sha256(contents).hexdigest()) for name, contents in self.files]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def install(self) -> str:
        """In a worker: write the files in place of any earlier ones, and return the name to import."""
        if not self.files:
            return self.reference
        root = Path(_scratch().name).resolve()
        copy = root / self.digest[:16]
        for name, contents in self.files:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(contents)
        paths = [PurePosixPath(name) for name, _ in self.files]
        sent = {path.parts[1].removesuffix(".py") for path in paths if path.parts[0] == _MODULES}
        source, _, attribute = self.reference.rpartition(":")
        for name, file in _imported().items():
            if name.partition(".")[0] in sent or file.is_relative_to(root) or file == Path(source).absolute():
                del sys.modules[name]
        sys.path[:] = [str(copy / _MODULES), *(p for p in sys.path if not Path(p).is_relative_to(root))]
        importlib.invalidate_caches()
        for path in paths:
            if path.parts[0] == _SCRIPT:
                return f"{copy / path}:{attribute}"
        return self.reference


def gather_code(reference: str) -> Code:
    """The source files behind an already imported `module:Name` or `file.py:Name`. Other names have none.

    They are the named file, and each module that was imported from its folder, which for `module:Name` is the
    working directory. What is installed, or imported only later, is left out.
    """
    source, _, attribute = reference.rpartition(":")
    if not source:
        return Code(reference, ())
    script = Path(source).resolve() if source.endswith(".py") else None
    folder = script.parent if script else Path.cwd()
    files = {f"{_SCRIPT}/{script.name}": script} if script else {}
    for name, file in _imported().items():
        if name.partition(".")[0] not in ("zonoscope", "__main__"):
            for place in (f"{name.replace('.', '/')}{end}" for end in (".py", "/__init__.py")):
                if file == folder / place:
                    files[f"{_MODULES}/{place}"] = file
    try:
        contents = tuple((name, files[name].read_bytes()) for name in sorted(files))
    except OSError as error:
        raise InputError(f"{error.filename}: the file cannot be read: {error.strerror}") from None
    return Code(f"{script or source}:{attribute}", contents)


def code_of(references: Iterable[str]) -> Code:
    """The files behind several names. Each is imported by its own name once they are installed."""
    return Code("", tuple(file for name in references for file in gather_code(name).files))


def _imported() -> dict[str, Path]:
    """Each module's file, from its dictionary, as asking a lazy module for an attribute would import it."""
    files = {
        name: getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.copy().items()
    }
    return {name: Path(file).absolute() for name, file in files.items() if isinstance(file, str)}


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """A folder that goes when the process ends."""
    return tempfile.TemporaryDirectory(prefix="zonoscope-code-", ignore_cleanup_errors=True)
