"""One line of progress on standard error, shown only on a terminal and gone once the work ends."""

import math
import sys
import time
from contextlib import suppress
from typing import Self

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Options
from ...engine.search.verify import prepare
from .console import plain

_SECONDS_BETWEEN_UPDATES = 0.25


class ProgressLine:
    def __init__(self) -> None:
        self._display = Progress(
            SpinnerColumn("line"),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            refresh_per_second=1 / _SECONDS_BETWEEN_UPDATES,
        )
        self._task = self._display.add_task("", total=None)
        self._visible = sys.stderr.isatty()
        self._heading = ""
        self._due = -math.inf

    def __enter__(self) -> Self:
        if self._visible:
            self._display.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._visible:
            with suppress(OSError):  # The terminal has been closed, and the work is still to be saved.
                self._display.stop()

    def begin(self, heading: str) -> None:
        """Name the work that starts now."""
        self._heading = plain(heading)
        self._display.update(self._task, description=self._heading)

    def prepare(self, options: Options) -> None:
        heading = self._heading
        self.begin("starting (the first run on a machine compiles, which takes a while)")
        prepare(options)
        self.begin(heading)

    def follow(self, trace: ProofTree) -> None:
        """Show how a run stands. It may be called after every fix."""
        if self._visible and (now := time.monotonic()) > self._due:
            snapshot = TreeSnapshot.latest(trace)
            state = f"fixes {snapshot.fixes:,}, open {len(snapshot.open_nodes):,}, bound {snapshot.bound:.6g}"
            self._display.update(self._task, description=f"{self._heading}: {state}")
            # Counting a large trace takes a while, and must not take the time of the run.
            self._due = now + max(_SECONDS_BETWEEN_UPDATES, 50 * (time.monotonic() - now))
