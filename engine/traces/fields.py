"""JSON objects whose fields are checked as they are taken out."""

import json
import reprlib
import sys
from collections.abc import Mapping
from typing import Any, TypeVar

from ..errors import InputError

T = TypeVar("T")

_KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    list: "a list",
    dict: "an object",
}


def damaged(fault: str) -> InputError:
    return InputError(f"the trace is damaged: {fault}")


def to_json(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields, allow_nan=False).encode("ascii")


class Fields:
    """A JSON object, which `place` names in messages. Fields that nobody asks for are ignored."""

    def __init__(self, place: str, value: object) -> None:
        self._place = place
        self._fields = _typed(place, value, dict)

    @staticmethod
    def parse(place: str, data: bytes) -> "Fields":
        try:
            value = json.loads(data.decode("utf-8"))
        except (ValueError, RecursionError):
            raise damaged(f"{place} is not JSON") from None
        return Fields(place, value)

    def has(self, key: str) -> bool:
        """Whether the field is there, and is not null."""
        return self._fields.get(key) is not None

    def get(self, key: str, kind: type[T]) -> T:
        """The field's value. Raises InputError unless it has the type `kind`."""
        return _typed(self._named(key), self._fields.get(key), kind)

    def text(self, key: str) -> str:
        """A string field, with lone surrogates replaced: they could not be printed or sent to a browser."""
        return self.get(key, str).encode("utf-8", "replace").decode("utf-8")

    def index(self, key: str, count: int) -> int:
        """A whole number from 0 to `count` - 1."""
        value = self.get(key, int)
        if not 0 <= value < count:
            raise damaged(f"{self._named(key)} is {reprlib.repr(value)}: expected 0 to {count - 1}")
        return value

    def object(self, key: str) -> "Fields":
        return Fields(self._named(key), self._fields.get(key))

    def objects(self, key: str) -> list["Fields"]:
        return [Fields(self._named(key), value) for value in self.get(key, list)]

    def _named(self, key: str) -> str:
        return f"{key} in {self._place}"


def _typed(place: str, value: Any, kind: type[T]) -> T:
    if kind is float and type(value) in (int, float):
        value = float(value) if abs(value) <= sys.float_info.max else None
    if type(value) is not kind:
        raise damaged(f"expected {_KINDS[kind]} for {place}, but found {reprlib.repr(value)}")
    return value
