"""What the commands print. Text may come from any file, so it is never markup or an escape sequence."""

import io
import json
import math
import sys
from collections.abc import Iterable, Mapping


def tolerate_any_encoding() -> None:
    """A character that the console cannot show becomes an escape such as \\xb7, and not an error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def plain(text: str) -> str:
    """The text on one line, with its control characters written out."""
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in " ".join(filter(None, map(str.strip, text.splitlines())))
    )


def say(line: str) -> None:
    print(plain(line), flush=True)


def say_labelled(lines: Iterable[tuple[str, str]]) -> None:
    """Each label, and its text in a second column."""
    for label, text in lines:
        say(f"{label + ':':<21} {text}")


def say_table(text: str) -> None:
    """For a `Summary`, whose cells have no control characters."""
    print(text, flush=True)


def finite_or_none(number: float) -> float | None:
    """Strict JSON has no infinity and no NaN."""
    return number if math.isfinite(number) else None


def say_json(facts: Mapping[str, object]) -> None:
    """One object of strict JSON, in ASCII."""
    print(json.dumps(facts, allow_nan=False), flush=True)


def complain(message: str) -> None:
    print(f"zonoscope: {plain(message)}", file=sys.stderr, flush=True)
