"""Runs the rows of a batch, here or in a worker. No fault of one row reaches the next."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ...engine.debugging.options import Options
from ...engine.debugging.trace import Trace
from ...engine.debugging.verify import verify
from ...engine.errors import InputError
from ...engine.formats.files import stem
from ...engine.formats.load import pose
from ...engine.formats.packed import Packed
from ...engine.model.network import Network
from ...engine.traces import trace_bytes
from ...engine.workers import Abandoned
from .console import plain


class Settings(NamedTuple):
    """What all rows share."""

    options: Options
    normalised: bool
    traces: bool


class Order(NamedTuple):
    """One row's files and time limit. `spent` is the seconds of that limit which reading the files took."""

    network: Packed
    property: Packed
    timeout: float | None
    spent: float


class Row(NamedTuple):
    result: str
    seconds: float
    fixes: int | None
    message: str


class Finished(NamedTuple):
    row: Row
    trace: bytes | None = None


def failure(message: str, seconds: float = 0.0) -> Finished:
    return Finished(Row("error", seconds, None, plain(message)))


class RowRunner:
    """Keeps the last network, since consecutive rows often share one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[Packed, Network] = {}

    def run(self, order: Order, progress: Callable[[Trace], None]) -> Finished:
        """The row's verdict, or `error`. Only Ctrl-C raises, and `Abandoned` from `progress`."""
        started = time.monotonic() - order.spent
        try:
            options = replace(self._settings.options, timeout=order.timeout)
            name = f"{stem(order.network.name)} · {stem(order.property.name)}"
            problem = pose(self._network(order.network), order.property.property(), name)
            result = verify(problem, options, started=started, progress=progress)
            if result.interrupted:
                raise KeyboardInterrupt
        except Abandoned:
            raise
        except InputError as error:
            return failure(str(error), time.monotonic() - started)
        except Exception as error:
            return failure(f"zonoscope failed on this row: {error!r}", time.monotonic() - started)
        row = Row(result.verdict.value, result.seconds, result.fixes, result.reason)
        try:
            return Finished(row, trace_bytes(result, options) if self._settings.traces else None)
        except Exception as error:  # The verdict stands without its trace.
            return Finished(row._replace(message=plain(f"{row.message}; the trace was not saved: {error}")))

    def _network(self, file: Packed) -> Network:
        if file not in self._loaded:
            self._loaded.clear()
            self._loaded[file] = file.network(self._settings.normalised)
        return self._loaded[file]
