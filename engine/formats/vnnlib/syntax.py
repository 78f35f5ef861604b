"""Splits VNN-LIB text of either version into S-expressions, here called forms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .limits import MAX_NESTING

_TOKEN = re.compile(
    r"""  \( (?P<words> [^()\[;"|]*+ ) (?: \( (?P<inner> [^()\[;"|]*+ ) \) \s*+ )? \)
        | (?P<open> \( )
        | (?P<close> \) )
        | (?P<comment> ;[^\r\n]* )
        | (?P<indices> \[ [^()\[\];]*+ \] )
        | (?P<word> "[^"]*+" | \|[^|]*+\| | [^\s()\[;"|]+ | \S )
    """,
    re.VERBOSE,
)
"""For speed, one token is a whole list of words, which may end in another: `(assert (<= X_0 1))`."""


class Fault(Exception):
    """An error at character `position` of the text, or in the file as a whole if that is None."""

    def __init__(self, position: int | None, message: str) -> None:
        super().__init__(message)
        self.position = position


@dataclass(slots=True)
class Form:
    """A bracketed list that opens at character `position`. Indices belong to the word before: `X[0,1]`."""

    position: int
    items: "list[Form | str]"
    meaning: Any = None
    """What it has been parsed as, for a form that is shared."""

    @property
    def head(self) -> str:
        """The command or operator."""
        if not self.items or not isinstance(self.items[0], str):
            raise Fault(self.position, "expected a command or an operator after the opening bracket")
        return self.items[0]


def forms(text: str, sharing: bool = False) -> Iterator[Form]:
    """The top-level forms of the text. Raises Fault if the brackets do not match.

    With `sharing`, a list of words that is written again is the same form, at its first position.
    """
    unclosed: list[Form] = []
    seen: dict[str, Form] = {}
    for token in _TOKEN.finditer(text, 1 if text.startswith("\ufeff") else 0):
        kind = token.lastgroup
        item: Form | str
        if kind == "words":
            if (known := seen.get(words := token[kind])) and unclosed:
                unclosed[-1].items.append(known)
                continue
            item = Form(token.start(), [*words.split()])
            if sharing and unclosed:
                seen[words] = item
        elif kind in ("open", "inner") and len(unclosed) + 1 >= MAX_NESTING:
            raise Fault(token.start(), f"brackets are nested more than {MAX_NESTING} deep, the limit")
        elif kind == "inner":
            inner = Form(token.end("words"), [*token[kind].split()])
            item = Form(token.start(), [*token["words"].split(), inner])
        elif kind == "open":
            unclosed.append(Form(token.start(), []))
            continue
        elif kind == "comment":
            continue
        elif not unclosed:
            raise Fault(token.start(), f"found {shown(token[0])} where a command such as (assert …) starts")
        elif kind == "close":
            item = unclosed.pop()
        elif kind == "indices":
            item = _indexed_word(unclosed[-1], token)
        else:
            item = token[0]
        if unclosed:
            unclosed[-1].items.append(item)
        elif isinstance(item, Form):
            yield item
    if unclosed:
        raise Fault(unclosed[0].position, "a bracket opened here is never closed; is the file cut short?")


def _indexed_word(form: Form, indices: re.Match[str]) -> str:
    word = form.items.pop() if form.items else None
    if not isinstance(word, str) or word.endswith("]"):
        raise Fault(indices.start(), f"found {shown(indices[0])} with no name before it; expected X[0,1]")
    return word + indices[0]


def line_at(text: str, position: int) -> int:
    """The number, from 1, of the line that holds a character, under any system's line ends."""
    return 1 + text.count("\n", 0, position) + text.count("\r", 0, position) - text.count("\r\n", 0, position)


def shown(item: Form | str) -> str:
    """An item as a message quotes it: short and printable."""
    if isinstance(item, Form):
        return "a bracketed list"
    return repr(item if len(item) <= 40 else item[:40] + "…")
