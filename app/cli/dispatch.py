"""Runs the rows of a batch in this process, or on a pool of workers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from ...engine.cancellation import CancelCheck
from ...engine.formats.packed import Packed
from ...engine.search.verify import prepare
from ...engine.workers import KILLED, Pool, Supply, Task
from ...engine.workers.code import Code
from .orders import Orders
from .progress import ProgressLine
from .rows import Finished, Networks, Order, RowRunner, Settings, failure


def run_here(
    orders: Orders, numbers: Sequence[int], settings: Settings, line: ProgressLine
) -> Iterator[tuple[int, Finished]]:
    """Each row's number and what became of it."""
    for options in settings.variants:
        line.prepare(options)
    runner = RowRunner(settings)
    for number in numbers:
        line.begin(f"row {number} of {len(orders)}")
        yield number, runner.run(orders.read(number), line.follow)


def run_on_pool(
    pool: Pool,
    orders: Orders,
    numbers: Sequence[int],
    settings: Settings,
    line: ProgressLine,
    code: Code | None,
) -> Iterator[tuple[int, Finished]]:
    """The same, in the order in which they finish. `code` is the strategy's, if the workers cannot see it."""
    runner = Supply.of(_runner, settings, code)
    networks, property = (lru_cache(1)(partial(Supply.of, make)) for make in (tuple, Packed._make))
    tasks = (
        Task(_run, (runner, networks(order.networks), property(order.property)), order[2:])
        for order in map(orders.read, numbers)
    )
    finishing = pool.run(tasks)
    for done in range(len(orders) - len(numbers), len(orders)):
        line.begin(f"{done} of {len(orders)} rows done")
        index, finished = next(finishing)
        yield numbers[index], failure(str(KILLED)) if finished is KILLED else finished


def _runner(settings: Settings, code: Code | None) -> RowRunner:
    """In a worker, before any row's clock starts."""
    if code is not None:
        code.install()
    for options in settings.variants:
        prepare(options)
    return RowRunner(settings)


def _run(
    runner: RowRunner,
    networks: Networks,
    property: Packed,
    rest: tuple[int, float | None, float],
    check_cancelled: CancelCheck,
) -> Finished:
    return runner.run(Order(networks, property, *rest), lambda _: check_cancelled())
