"""A bar on standard error, shown only on a terminal and gone once the work ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich import progress
from rich.console import Console

from .running import Follower, Progress

_FIRST = " (the first run on a machine compiles)"


@contextmanager
def progress_bar() -> Iterator[Follower]:
    columns = (
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    console, hidden = Console(stderr=True, force_jupyter=False), not sys.stderr.isatty()
    bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=hidden)
    task = bar.add_task("loading", total=None)

    def follow(now: Progress) -> None:
        words = "".join(filter(str.isprintable, str(now))) + _FIRST * (not now.done)
        bar.update(task, description=words, completed=now.done, total=now.total + 1e-9)

    bar.start()
    try:
        yield follow
    finally:
        with suppress(OSError):  # The terminal has been closed, and the work is still to be saved.
            bar.live.stop()
