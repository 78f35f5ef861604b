import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from zonoscope.app.quotas import turns
from zonoscope.app.quotas.limits import MEGABYTE, Limits
from zonoscope.app.quotas.turns import FairScheduler, Share, give_way, in_turn, rest
from zonoscope.engine.errors import OverBudget


@pytest.fixture
def patient(monkeypatch):
    """No turn is lost because the machine is slow, and each ends at its first checkpoint."""
    monkeypatch.setattr(turns, "_OVERDUE", 600)
    monkeypatch.setattr(turns, "_SLICE", -1)


def test_one_runs_at_a_time_and_who_has_had_least_goes_first(patient):
    scheduler, order = FairScheduler(), []

    def work(used):
        (share := Share(scheduler, Limits())).charge(used)
        with in_turn(share):
            order.append(used)

    with ThreadPoolExecutor(3) as pool, in_turn(Share(scheduler, Limits())):
        for used in (1e6, 0, 1e3):
            pool.submit(work, used)
        while scheduler.queue < 3:
            threading.Event().wait(0.001)
        assert order == []
    assert order == [0, 1e3, 1e6]


def test_work_without_checkpoints_loses_its_turn():
    scheduler = FairScheduler()

    def work():
        with in_turn(Share(scheduler, Limits())):
            return len(scheduler.overdue)

    with ThreadPoolExecutor(1) as pool, in_turn(Share(scheduler, Limits())):
        assert pool.submit(work).result(timeout=60) == 1
    assert not scheduler.overdue


def test_memory_counts_against_the_job_that_took_it(patient):
    scheduler, limits, kept = FairScheduler(), Limits(job_bytes=40 * MEGABYTE), []

    def greedy():
        with in_turn(Share(scheduler, limits)):
            while len(kept) < 10:
                kept.append(np.ones(48 * MEGABYTE, np.uint8))
                give_way()

    with ThreadPoolExecutor(1) as pool, in_turn(Share(scheduler, limits)):
        other = pool.submit(greedy)
        while not other.done():
            rest(0.01)
        give_way()
    with pytest.raises(OverBudget, match="40 MB of memory"):
        other.result()
