"""Runs the rows of a batch, here or in a worker. No fault of one row reaches the next."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...engine.cancellation import until
from ...engine.errors import InputError, Interrupted
from ...engine.formats.load import pose_files
from ...engine.formats.packed import Packed
from ...engine.formats.result_rows import with_fingerprint
from ...engine.graph.network import Network
from ...engine.interruptible import run_interruptibly
from ...engine.ops.registry import ORIGINS, register_operator
from ...engine.own_code import Origin
from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Options
from ...engine.search.verify import Result, verify
from ...engine.specs.problem import Problem
from ...engine.traces import trace_bytes
from ...engine.traces.problems import fingerprint
from ...engine.workers import Abandoned
from .console import finite_or_none, plain
from .loading import load_in_time, loading_was_cut

_GRACE = 5.0
"""Seconds past the time limit after which a user's strategy that has not returned is abandoned."""

Networks = tuple[tuple[str, Packed], ...]
"""Each file with its network's name, as in `Instance.network_paths`."""


class Settings(NamedTuple):
    """What all rows share."""

    variants: tuple[Options, ...]
    normalised: bool
    traces: bool
    operators: tuple[Origin, ...] = ()


class Order(NamedTuple):
    """One row's files and time limit. `spent` is the seconds of that limit which reading the files took.

    If reading was cut short, there are no networks.
    """

    networks: Networks
    property: Packed
    variant: int
    timeout: float | None
    spent: float


class Row(NamedTuple):
    result: str
    seconds: float
    fixes: int | None
    message: str
    bound: float | None = None


class Finished(NamedTuple):
    row: Row
    trace: bytes | None = None


def failure(message: str, seconds: float = 0.0) -> Finished:
    return Finished(Row("error", seconds, None, plain(message)))


def _out_of_time(message: str, started: float) -> Finished:
    return Finished(Row("timeout", time.monotonic() - started, None, message))


class RowRunner:
    """Keeps the last row's networks, since consecutive rows often share them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loaded: dict[Packed, Network] = {}

    def run(self, order: Order, progress: Callable[[ProofTree], None]) -> Finished:
        """The row's verdict, or `error`. Only Ctrl-C raises, and `Abandoned` from `progress`."""
        started = time.monotonic() - order.spent
        try:
            options = replace(self._settings.variants[order.variant], timeout=order.timeout)
            if (problem := self._load(order, started)) is None:
                return _out_of_time(loading_was_cut(order.timeout), started)
            if (result := _verify(problem, options, started, progress)) is None:
                stuck = f"the strategy did not return at the time limit of {order.timeout:g} s"
                return _out_of_time(stuck, started)
            if result.interrupted:
                raise KeyboardInterrupt
        except Abandoned:
            raise
        except InputError as error:
            return failure(str(error), time.monotonic() - started)
        except Exception as error:
            return failure(f"zonoscope failed on this row: {error!r}", time.monotonic() - started)
        row = Row(
            result.verdict.value, result.seconds, result.fixes, result.reason, finite_or_none(result.bound)
        )
        if not self._settings.traces:
            return Finished(row)
        try:
            trace = trace_bytes(result, options)
            return Finished(row._replace(message=with_fingerprint(row.message, fingerprint(trace))), trace)
        except Exception as error:  # The verdict stands without its trace.
            return Finished(row._replace(message=plain(f"{row.message}; the trace was not saved: {error}")))

    def _load(self, order: Order, started: float) -> Problem | None:
        """None if the time is up first."""

        def load() -> Problem:
            for operator in set(self._settings.operators) - set(ORIGINS):
                register_operator(operator)
            loaded = self._networks([file for _, file in order.networks])
            networks = [(name, file.name, loaded[file]) for name, file in order.networks]
            return pose_files(networks, order.property.property(), order.property.name)

        try:
            return load_in_time(load, started, order.timeout) if order.networks else None
        except Interrupted:
            return None

    def _networks(self, files: Sequence[Packed]) -> dict[Packed, Network]:
        self._loaded = loaded = {file: network for file, network in self._loaded.items() if file in files}
        for file in files:
            if file not in loaded:
                loaded[file] = file.network(self._settings.normalised)
        return loaded


def _verify(
    problem: Problem, options: Options, started: float, progress: Callable[[ProofTree], None]
) -> Result | None:
    """None if a user's code is stuck. It checks for no limit, and nobody is there to press Ctrl-C."""
    run = partial(verify, problem, options, cores=1, started=started, progress=progress)
    if (options.tactic.own is None and isinstance(options.domain, str)) or options.timeout is None:
        return run()
    try:
        return run_interruptibly(run, until(started + options.timeout + _GRACE))
    except Interrupted:
        return None
