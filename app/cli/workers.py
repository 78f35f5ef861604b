"""The options that spread a command's work over processes or machines."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import typer

from ...engine.errors import InputError
from ...engine.workers import Pool, open_pool
from .console import complain

_MOST_JOBS = 256

Jobs = Annotated[
    int, typer.Option(metavar="N", min=1, max=_MOST_JOBS, help="Processes to use on this machine.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler instead.")
]


def check_workers(jobs: int, scheduler: str | None) -> None:
    if jobs > 1 and scheduler is not None:
        raise InputError("--jobs asks for this machine and --scheduler for a cluster: expected one of them")


@contextmanager
def hired(jobs: int, scheduler: str | None) -> Iterator[Pool | None]:
    """The workers, or None if this process is to do the work."""
    if jobs <= 1 and scheduler is None:
        yield None
    else:
        with closing(open_pool(jobs, scheduler, complain)) as pool:
            yield pool
