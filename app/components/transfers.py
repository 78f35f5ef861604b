"""Files in and out, over the display's own connection, so that a notebook needs no other.

The page asks with a number, and the answer has that number and a value or an error. An upload comes in
chunks, each after the answer to the last, and goes straight to the disk.
"""

import asyncio
import base64
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ...engine.errors import InputError, Interrupted
from ..quotas.turns import acting_for, give_way, in_turn
from ..session.actions import DOWNLOADS
from ..session.faults import bug_report
from ..session.fields import whole_number
from ..session.store import SessionStore
from ..session.vetting import vet_file

CHUNK_BYTES = 1 << 20


class _Upload(NamedTuple):
    file: BinaryIO
    target: Path
    size: int


class Transfers:
    NAMES = "upload", "chunk", "download"

    def __init__(self, store: SessionStore, answer: Callable[[dict[str, Any]], None]) -> None:
        self._store, self._share, self._answer = store, store.share, answer
        self._loop = asyncio.get_running_loop()
        self._upload: _Upload | None = None
        self._open = True

    def receive(self, name: str, arguments: list[object]) -> None:
        match name, *arguments:
            case "upload", int(number), str(file_name), size:
                self._reply(
                    number, lambda: self._begin(file_name, whole_number(size, "the size", 0, 1 << 60))
                )
            case "chunk", int(number), str(text):
                self._take(number, base64.b64decode(text))
            case "download", int(number), str(what):
                self._download(number, what)
            case _:
                raise InputError(f"the request {name!r} is not understood; reload the page")

    def close(self) -> None:
        self._open = False
        self._discard()

    def _begin(self, name: str, size: int) -> int:
        """The size of the chunks. A file past the limits is refused here, before any of it is sent."""
        self._discard()
        target = self._store.uploads.admit(name, size)
        file = target.with_name(f"{uuid.uuid4().hex}.part").open("wb")
        self._upload = _Upload(file, target, size)
        if self._share:  # It counts against the limit from now, while others arrive beside it.
            file.truncate(size)
        return CHUNK_BYTES

    def _take(self, number: int, data: bytes) -> None:
        upload = self._upload

        def write() -> None:
            if upload is None or upload.file.tell() + len(data) > upload.size:
                raise InputError("the file changed while it was sent: drop it again")
            upload.file.write(data)

        def finish() -> None:
            assert upload is not None
            arrived = Path(upload.file.name)
            try:
                with upload.file:
                    write()
                if self._share:
                    vet_file(arrived, upload.target.name, self._share.limits)
                arrived.replace(upload.target)
            except InputError as error:
                raise InputError(f"{upload.target.name}: {error}") from None
            finally:
                arrived.unlink(missing_ok=True)

        if upload and upload.file.tell() + len(data) >= upload.size:
            self._upload = None
            self._in_background(number, finish)
        else:
            self._reply(number, write)

    def _discard(self) -> None:
        if upload := self._upload:
            self._upload = None
            with suppress(OSError):
                upload.file.close()
            with suppress(OSError):
                Path(upload.file.name).unlink()

    def _download(self, number: int, what: str) -> None:
        """A visitor makes one file at a time. A report has been made already, so it is always given."""
        share = self._share if what != "report" else None

        def refuse() -> None:
            raise InputError("your last file is still being made: wait for it")

        def make() -> dict[str, object]:
            try:
                if what not in DOWNLOADS:
                    raise InputError("there is no such download")
                with in_turn(self._share, lambda: self._open):
                    give_way()
                    return DOWNLOADS[what](self._store)._asdict()
            finally:
                if share:
                    share.saving = False

        if share and share.saving:
            self._reply(number, refuse)
            return
        if share:
            share.saving = True
        self._in_background(number, make)

    def _in_background(self, number: int, work: Callable[[], object]) -> None:
        """Not in a pool, where slow work would hold up the rest."""
        threading.Thread(
            target=self._reply, args=(number, work), name="zonoscope transfer", daemon=True
        ).start()

    def _reply(self, number: int, work: Callable[[], object]) -> None:
        answer: dict[str, Any] = {"number": number}
        with acting_for(self._share):
            try:
                answer["value"] = work()
            except (InputError, Interrupted) as error:
                answer["error"] = str(error)
            except OSError as error:
                answer["error"] = f"the file cannot be stored: {error.strerror}"
            except Exception as error:
                answer["error"] = bug_report(error)
        if self._share and "error" in answer:
            answer["error"] = self._share.discreet(answer["error"])
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(self._send, answer)

    def _send(self, answer: dict[str, Any]) -> None:
        if self._open:
            self._answer(answer)
