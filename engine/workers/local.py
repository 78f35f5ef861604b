"""Workers that are fresh processes of this machine. One that dies is replaced."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from ..checkpoint import carry_on
from .crew import WorkerLost, surplus
from .tasks import Supply, serve


class Processes:
    """A `Crew`. Its processes start when they are first asked for."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._processes: list[_Process] = []

    def workers(self) -> "list[_Process]":
        self._processes = [process for process in self._processes if not process.lost]
        while len(self._processes) < self._count:
            self._processes.append(_Process())
        return self._processes

    def close(self) -> None:
        for process in self._processes:
            process.end()


class _Process:
    """It has a pipe to itself, so its death breaks nothing that another process uses."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, its_end = context.Pipe()
        self._process = context.Process(target=_work, args=(its_end,), daemon=True)
        self._process.start()
        its_end.close()
        self._turn = threading.Lock()
        self._held: dict[bytes, int] = {}
        self.lost = False

    def call(self, request: bytes, supplies: Sequence[Supply]) -> bytes:
        with self._turn:
            new = {supply.key: supply for supply in supplies if supply.key not in self._held}
            dropped = surplus(self._held, supplies)
            try:
                self._pipe.send((request, [supply.key for supply in supplies], new, dropped))
                return self._pipe.recv_bytes()
            except (EOFError, OSError):
                self.lost = True
                raise WorkerLost from None

    def end(self) -> None:
        self._process.kill()
        self._process.join()


def _work(pipe: Connection) -> None:
    """Serve requests. Leave Ctrl-C to the parent, and end when it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    held: dict[bytes, Supply] = {}
    with suppress(EOFError, OSError):
        while True:
            request, keys, new, dropped = pipe.recv()
            held |= new
            for key in dropped:
                del held[key]
            pipe.send_bytes(serve(request, [held[key] for key in keys], carry_on))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
