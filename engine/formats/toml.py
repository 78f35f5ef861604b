"""Reads TOML files into pydantic models, with errors that name the key at fault."""

import posixpath
import reprlib
import tomllib
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ..errors import InputError
from .files import decode, naming, read_bytes

Model = TypeVar("Model", bound=BaseModel)


class Table(BaseModel):
    """A TOML table. An unknown key is most likely misspelt, so it is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Versioned(Table):
    """A whole TOML file, whose `format` must be from 1 to `newest`."""

    newest: ClassVar[int]

    format: int

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, table: dict[str, Any]) -> dict[str, Any]:
        """It comes first, since a later format may have any keys."""
        found = table.get("format", cls.newest)
        if type(found) is not int or found < 1:
            raise ValueError(f"it has the format {found!r:.20}: expected format = {cls.newest}")
        if found > cls.newest:
            raise ValueError(
                f"it has the format {found!r:.20}, but this zonoscope reads format {cls.newest}: "
                "it needs a newer release"
            )
        return table


def named_file(folder: Path, name: str, start: str = "") -> Path:
    """The path `folder / start / name`, where `name` comes from a TOML file and has slashes of either kind.

    Such files are passed around, so a path outside `folder` raises InputError.
    """
    written = PureWindowsPath(name)
    inside = posixpath.normpath(posixpath.join(start, *written.parts))
    if written.anchor or inside.split("/")[0] == ".." or PureWindowsPath(inside).anchor:
        raise InputError(
            f"it names the file {name[:100]!r}: expected a path inside the folder {folder.resolve().name}"
        )
    return folder / inside


def read_toml(path: Path, model: type[Model], limit: int) -> Model:
    """The file, of at most `limit` bytes, as a `model`. Raises InputError, naming the file and the key."""
    with naming(path):
        try:
            return model.model_validate(tomllib.loads(decode(read_bytes(path, limit))))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"it is not valid TOML: {error}") from None
        except ValidationError as error:
            raise InputError(_fault(error, model)) from None


def _fault(error: ValidationError, model: type[BaseModel]) -> str:
    """The first fault, but an unknown key before a missing one. Items of a list are counted from 1."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in fault["loc"])[2:]
    if fault["type"] == "extra_forbidden":
        astray = len(fault["loc"]) > 1 and fault["loc"][-1] in model.model_fields
        return f"{place}: there is no such key" + " here; move it above the first [table]" * astray
    if fault["type"] == "missing":
        return f"{place}: it is missing"
    if fault["type"] == "value_error":
        return ": ".join(filter(None, (place, fault["msg"].removeprefix("Value error, "))))
    expected = fault["msg"].replace("Input should be", "expected")
    return f"{place}: {expected[0].lower()}{expected[1:]}, but found {reprlib.repr(fault['input'])}"
