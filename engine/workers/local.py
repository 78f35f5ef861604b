"""Workers that are fresh processes of this machine. One that dies or is dismissed is replaced."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import count, takewhile
from multiprocessing.connection import Connection

from ..cancellation import never_cancel
from .backend import WorkerLost, evict
from .tasks import Supply, serve

_SECONDS_A_HEARTBEAT = 0.5
_SECONDS_TO_DIE = 5.0
"""A process that waits for a lost disk may outlast its kill."""


class Processes:
    """A `WorkerBackend` of `count` local processes, which start when they are first asked for."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._processes: list[_Process] = []

    def workers(self) -> "list[_Process]":
        for process in self._processes:
            process.listen()
        self._processes = [process for process in self._processes if not process.lost]
        while len(self._processes) < self._count:
            self._processes.append(_Process())
        return self._processes

    def close(self) -> None:
        for process in self._processes:
            process.end()


class _Process:
    """One worker process. It has a pipe to itself, so its death breaks nothing that another one uses."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, its_end = context.Pipe()
        self._beats, its_beats = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(its_end, its_beats), daemon=True)
        self._process.start()
        its_end.close()
        its_beats.close()
        self.name = f"process {self._process.pid}"
        self.heartbeat: object = None
        self._lock = threading.Lock()
        self._held: dict[bytes, int] = {}
        self.lost = False

    def call(self, request: bytes, supplies: Sequence[Supply]) -> bytes:
        with self._lock:
            new = {supply.key: supply for supply in supplies if supply.key not in self._held}
            dropped = evict(self._held, supplies)
            try:
                self._pipe.send((request, [supply.key for supply in supplies], new, dropped))
                return self._pipe.recv_bytes()
            except (EOFError, OSError):
                self.lost = True
                raise WorkerLost from None

    def listen(self) -> None:
        try:
            while self._beats.poll():
                self.heartbeat = self._beats.recv()
        except (EOFError, OSError):
            self.lost = True

    def dismiss(self) -> None:
        self.lost = True
        self.end()

    def end(self) -> None:
        self._process.kill()
        self._process.join(_SECONDS_TO_DIE)


def _work(pipe: Connection, beats: Connection) -> None:
    """Serve requests. Leave Ctrl-C to the parent, and end when it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_beat, args=(beats,), daemon=True).start()
    held: dict[bytes, Supply] = {}
    with suppress(EOFError, OSError):
        while True:
            request, keys, new, dropped = pipe.recv()
            held |= new
            for key in dropped:
                del held[key]
            pipe.send_bytes(serve(request, [held[key] for key in keys], never_cancel))


def _beat(beats: Connection) -> None:
    """Send heartbeats while the parent lives, and then end this process."""
    if parent := multiprocessing.parent_process():
        with suppress(OSError):
            for beat in takewhile(lambda _: parent.is_alive(), count()):
                beats.send(beat)
                parent.join(_SECONDS_A_HEARTBEAT)
        os._exit(1)
