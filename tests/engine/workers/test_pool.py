"""The pool and the sending of code. tests/app/cli/test_workers.py has the commands on a real cluster."""

import importlib
import sys
import time
from contextlib import closing

import pytest

from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.errors import InputError
from zonoscope.engine.workers import KILLED, Pool, Supply, Task, backend
from zonoscope.engine.workers.code import gather_code
from zonoscope.engine.workers.local import Processes
from zonoscope.engine.workers.tasks import serve


def divide(numerator, denominator, _):
    if denominator < 0:
        raise InputError("negative")
    return numerator / denominator


class Fragile:
    """A backend of one worker in this process, which is lost at the given calls."""

    heartbeat = None

    def __init__(self, *fatal):
        self.fatal, self.calls = fatal, 0

    def workers(self):
        return [self]

    def call(self, request, supplies):
        self.calls += 1
        if self.calls in self.fatal:
            raise backend.WorkerLost
        return serve(request, supplies, never_cancel)


def shares(worker, *denominators):
    return dict(Pool(worker).run(Task(divide, (Supply.of(int, 6),), number) for number in denominators))


@pytest.fixture
def importing(tmp_path, monkeypatch):
    """Write modules in the working directory, and import the first."""

    def write(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source, encoding="utf-8")
            sys.modules.pop(name, None)
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module(next(iter(sources)))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return write


def test_a_task_gets_three_workers_and_the_rest_go_on():
    assert shares(Fragile(1, 2, 4, 5, 6), 1, 2, 3) == {0: 6, 1: KILLED, 2: 2}


def test_time_for_which_this_process_was_suspended_is_no_silence(monkeypatch):
    timer, clock = backend.HeartbeatTimer(), time.monotonic
    timer.look("beat")
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)
    assert 0 < timer.look("beat") < 5
    assert timer.look("another") == 0


def test_what_a_task_raises_comes_back():
    with pytest.raises(InputError, match="negative"):
        shares(Fragile(), -1)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        shares(Fragile(), 0)


def test_as_many_processes_start_as_are_asked_for_and_all_end():
    with closing(Processes(2)) as processes:
        started = [worker._process for worker in processes.workers()]
        assert [process.is_alive() for process in started] == [True, True]
    assert not any(process.is_alive() for process in started)


def test_a_full_worker_keeps_only_what_it_needs(monkeypatch):
    monkeypatch.setattr(backend, "MOST_HELD_BYTES", 4)
    held, (a, b, c) = {}, (Supply(text) for text in (b"aa", b"bb", b"cc"))
    assert backend.evict(held, [a, b]) == []
    assert (backend.evict(held, [a, c]), list(held)) == ([b.key], [a.key, c.key])


def test_newer_code_replaces_what_a_worker_was_sent(importing, tmp_path):
    sent = []
    for value in (1, 2):
        importing(sent_main="from sent_part import VALUE", sent_part=f"VALUE = {value}")
        sent.append(gather_code("sent_main:VALUE"))
    assert [name for name, _ in sent[0].files] == ["modules/sent_main.py", "modules/sent_part.py"]
    assert sent[0].digest != sent[1].digest
    for file in tmp_path.glob("*.py"):
        file.unlink()
    for value, code in enumerate(sent, start=1):
        assert code.install() == "sent_main:VALUE"
        assert value == importlib.import_module("sent_main").VALUE
