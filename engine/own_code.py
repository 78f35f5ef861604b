"""A user's own code, named as `module:Name` or `file.py:Name`: importing it, and saying where it fails."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from .errors import InputError, Interrupted, RunFailed

T = TypeVar("T")

_LIBRARIES = ("importlib", "numpy", "torch", __package__)


class UserCodeError(RunFailed):
    """A user's strategy or domain has raised, or has returned something that cannot be used."""


def class_name(instance: object) -> str:
    """The name `module:Name` of an object's class."""
    return f"{type(instance).__module__}:{type(instance).__name__}"


def names_code(name: str) -> bool:
    """Whether the name has the form `module:Name` or `file.py:Name`."""
    source, _, attribute = name.rpartition(":")
    return bool(source) and attribute.isidentifier()


@dataclass(frozen=True)
class Origin:
    """Where a user's object is defined. It holds a file's contents, so another machine needs no copy."""

    source: str
    attribute: str
    folder: str
    contents: bytes | None = field(default=None, repr=False)

    @staticmethod
    def named(name: str, noun: str) -> "Origin":
        """Find `module:Name` or `file.py:Name`, and run nothing. `noun` is its kind, for messages."""
        if not names_code(name):
            raise InputError(f"the {noun} is {name!r}: expected module:Name or path/to/file.py:Name")
        source, _, attribute = name.rpartition(":")
        if not source.endswith(".py"):
            return Origin(source, attribute, str(Path.cwd()))
        with reporting_failure(f"reading {source}"):
            path = Path(source).resolve()
            contents = path.read_bytes() if path.is_file() else None
        if contents is None:
            raise InputError(f"the {noun}'s file {source} does not exist")
        return Origin(str(path), attribute, str(path.parent), contents)

    @property
    def name(self) -> str:
        """What a trace records: the name without a file's folder."""
        return f"{self.source if self.contents is None else Path(self.source).name}:{self.attribute}"

    def load(self, kind: type[T]) -> T:
        """Run the code. The name is that of a `kind`, or of a subclass that takes no arguments."""
        if self.folder not in sys.path:
            sys.path.append(self.folder)  # Last, so that a user's file never hides a library.
        importlib.invalidate_caches()
        with reporting_failure(f"importing {self.source}"):
            if self.contents is None:
                module = importlib.import_module(self.source)
            else:
                module = _run_file(Path(self.source), self.contents)
        if not hasattr(module, self.attribute):
            raise InputError(f"{self.source} defines nothing named {self.attribute}")
        found = getattr(module, self.attribute)
        if isinstance(found, type) and issubclass(found, kind):
            with reporting_failure(f"{self.attribute}()"):
                found = found()
        if not isinstance(found, kind):
            article = "an" if kind.__name__[0] in "AEIOU" else "a"
            raise InputError(
                f"{self.attribute} in {self.source} is not {article} {kind.__name__.lower()}: "
                f"expected {article} {kind.__name__} or a subclass of it"
            )
        return found


@contextmanager
def reporting_failure(subject: str, fault: type[InputError] = InputError) -> Iterator[None]:
    """Turn whatever a user's code raises into an InputError that names `subject` and the line at fault."""
    try:
        yield
    except Interrupted:
        raise
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        places = [
            f" ({Path(frame.f_code.co_filename).name}, line {line})"
            for frame, line in list(traceback.walk_tb(error.__traceback__))[2:]
            if not frame.f_code.co_filename.startswith("<")
            and not _in_library(str(frame.f_globals.get("__name__")))
        ]
        raise fault(f"{subject} failed{''.join(places[-1:])}: {cause}") from error


def _in_library(module: str) -> bool:
    return any(f"{module}.".startswith(f"{library}.") for library in _LIBRARIES)


def _run_file(path: Path, code: bytes) -> ModuleType:
    """The file as a module, which is run again only if its contents have changed."""
    name = f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path) + code).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(code, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
