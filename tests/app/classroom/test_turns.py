import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from zonoscope.app.quotas import turns
from zonoscope.app.quotas.limits import MEGABYTE, Limits
from zonoscope.app.quotas.turns import Rota, Share, give_way, in_turn, rest
from zonoscope.engine.errors import OverBudget


@pytest.fixture
def patient(monkeypatch):
    """No turn is lost because the machine is slow, and each ends at its first checkpoint."""
    monkeypatch.setattr(turns, "_OVERDUE", 600)
    monkeypatch.setattr(turns, "_SLICE", -1)


def test_one_runs_at_a_time_and_who_has_had_least_goes_first(patient):
    rota, order = Rota(), []

    def work(used):
        (share := Share(rota, Limits())).charge(used)
        with in_turn(share):
            order.append(used)

    with ThreadPoolExecutor(3) as pool, in_turn(Share(rota, Limits())):
        for used in (1e6, 0, 1e3):
            pool.submit(work, used)
        while rota.queue < 3:
            threading.Event().wait(0.001)
        assert order == []
    assert order == [0, 1e3, 1e6]


def test_work_without_checkpoints_loses_its_turn():
    rota = Rota()

    def work():
        with in_turn(Share(rota, Limits())):
            return len(rota.overdue)

    with ThreadPoolExecutor(1) as pool, in_turn(Share(rota, Limits())):
        assert pool.submit(work).result(timeout=60) == 1
    assert not rota.overdue


def test_memory_counts_against_the_job_that_took_it(patient):
    rota, limits, kept = Rota(), Limits(job_bytes=40 * MEGABYTE), []

    def greedy():
        with in_turn(Share(rota, limits)):
            while len(kept) < 10:
                kept.append(np.ones(48 * MEGABYTE, np.uint8))
                give_way()

    with ThreadPoolExecutor(1) as pool, in_turn(Share(rota, limits)):
        other = pool.submit(greedy)
        while not other.done():
            rest(0.01)
        give_way()
    with pytest.raises(OverBudget, match="40 MB of memory"):
        other.result()
