"""A person's progress in a course, kept on disk so that it outlasts the session.

A step or a challenge goes by its contents. So one that a teacher has changed starts afresh, and renaming a
file or adding a step loses nothing.
"""

import hashlib
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...engine.errors import InputError
from ...engine.formats.atomic import write_atomically
from ..session.recovery import make_private

_FILE, _FORMAT = "progress.json", 1
_WRITING = threading.Lock()
"""Tabs share the file, and each changes only its own entries."""


def content_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=sorted).encode("ascii")).hexdigest()[:32]


class Record:
    def __init__(self, folder: Path, complain: Callable[[str], None]) -> None:
        self._file, self._complain = folder / _FILE, complain
        self._warned = False

    def read(self) -> dict[str, Any]:
        """The entries, whose forms are not checked. A damaged file has none."""
        with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
            return dict(json.loads(self._file.read_bytes())["entries"])
        return {}

    def write(self, key: str, value: object) -> None:
        """A failure is reported once, and the lesson goes on."""
        try:
            with _WRITING:
                if (entries := self.read()).get(key) != value:
                    text = json.dumps({"format": _FORMAT, "entries": entries | {key: value}})
                    make_private(self._file.parent)
                    write_atomically(self._file, text.encode("ascii"))
        except InputError as error:
            if not self._warned:
                self._complain(f"Your progress cannot be kept beyond this tab. {error}")
            self._warned = True
