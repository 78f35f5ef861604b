"""Files in and out. Both need the key of a tab, which only its own page knows."""

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import quote

from tornado.http1connection import HTTP1Connection
from tornado.web import Finish, RequestHandler, stream_request_body

from ...engine.errors import InputError, Interrupted
from ..downloads import DOWNLOADS, Download
from ..intake.vetting import vet_file
from ..quotas.turns import give_way, in_turn
from ..tab import Tab
from .door import Door


class _Transfer(RequestHandler):
    def initialize(self, door: Door) -> None:
        self._tabs, self._limits = door.tabs(self.request), door.limits

    def _tab(self) -> Tab:
        if (tab := self._tabs.get(self.get_query_argument("tab", ""))) is None:
            raise self._refusal("this page is no longer connected; reload it", 403)
        return tab

    def _refusal(self, cause: object, status: int = 400) -> Finish:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.set_header("X-Content-Type-Options", "nosniff")
        return Finish(self._tabs.discreet(str(cause)))


@stream_request_body
class UploadHandler(_Transfer):
    """The body goes straight to the disk. With `?size=`, it only asks whether such a file would be taken."""

    _file: BinaryIO | None = None
    _fault: OSError | None = None

    def prepare(self) -> None:
        length = self.request.headers.get("Content-Length", "")
        size = self.get_query_argument("size", length)
        if (
            self.request.method != "PUT"
            or not (size.isdecimal() and length.isdecimal())
            or int(length) > int(size)
        ):
            raise self._refusal("an upload is a PUT of known length")
        try:
            self._target = self._tab().uploads.admit(
                self.get_query_argument("name", "", strip=False), int(size)
            )
            if not self.get_query_argument("size", ""):
                self._file = self._target.with_name(f"{uuid.uuid4().hex}.part").open("wb")
                if self._limits:  # It counts against the limit from now, while others arrive beside it.
                    self._file.truncate(int(size))
        except (InputError, OSError) as error:
            raise self._refusal(error) from None
        cast(HTTP1Connection, self.request.connection).set_max_body_size(int(length))

    def data_received(self, chunk: bytes) -> None:
        try:
            if self._file and not self._fault:
                self._file.write(chunk)
        except OSError as error:
            self._fault = error

    async def put(self) -> None:
        try:
            if self._fault:
                raise self._fault
            if self._file:
                self._file.close()
                arrived = Path(self._file.name)
                if self._limits:
                    await asyncio.to_thread(vet_file, arrived, self._target.name, self._limits)
                arrived.replace(self._target)
        except InputError as error:
            raise self._refusal(f"{self._target.name}: {error}") from None
        except OSError as error:
            raise self._refusal(f"{self._target.name}: it cannot be stored: {error.strerror}") from None

    def on_finish(self) -> None:
        if self._file:
            self._file.close()
            with suppress(OSError):
                Path(self._file.name).unlink()

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self.on_finish()


class DownloadHandler(_Transfer):
    _awaited = True

    def on_connection_close(self) -> None:
        self._awaited = False

    async def get(self, what: str) -> None:
        make: Callable[[Tab], Download] | None = DOWNLOADS.get(what)
        if make is None:
            raise self._refusal("there is no such download", 404)

        def work(tab: Tab) -> Download:
            with in_turn(self._tabs.share, lambda: self._awaited):
                give_way()
                return make(tab)

        thread = ThreadPoolExecutor(1, "zonoscope download")  # In a pool, slow ones would hold up the rest.
        try:
            async with self._tabs.saving(what):
                name, data = await asyncio.wrap_future(thread.submit(work, self._tab()))
        except (InputError, Interrupted) as error:
            raise self._refusal(error) from None
        finally:
            thread.shutdown(wait=False)
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{quote(name, safe='')}")
        self.set_header("Cache-Control", "no-store")
        self.write(data)
