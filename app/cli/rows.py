"""Runs the rows of a batch. No fault of one row reaches the next."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...engine.debugging.options import Options
from ...engine.debugging.trace import Trace
from ...engine.debugging.verify import verify
from ...engine.errors import InputError
from ...engine.formats.instances import Instance
from ...engine.formats.load import load_network, load_property, pose
from ...engine.model.network import Network
from .console import plain


class Row(NamedTuple):
    result: str
    seconds: float
    fixes: int | None
    message: str


class RowRunner:
    """Keeps the last network, since consecutive rows often share one."""

    def __init__(self, normalised: bool, progress: Callable[[Trace], None]) -> None:
        self._normalised, self._progress = normalised, progress
        self._loaded: dict[Path, Network] = {}

    def run(self, instance: Instance, options: Options) -> Row:
        """The row's verdict, or `error`. Only Ctrl-C raises."""
        started = time.monotonic()
        try:
            if instance.fault:
                raise InputError(instance.fault)
            problem = pose(self._network(instance.network_path), load_property(instance.property_path))
            result = verify(problem, options, started=started, progress=self._progress)
        except InputError as error:
            message = str(error)
        except Exception as error:
            message = f"zonoscope failed on this row: {error!r}"
        else:
            if result.interrupted:
                raise KeyboardInterrupt
            return Row(result.verdict.value, result.seconds, result.fixes, result.reason)
        return Row("error", time.monotonic() - started, None, plain(message))

    def _network(self, path: Path) -> Network:
        if path not in self._loaded:
            self._loaded.clear()
            self._loaded[path] = load_network(path, self._normalised)
        return self._loaded[path]
