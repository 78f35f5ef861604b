"""Every run ends by itself, also while it loads, and says how to go on."""

import csv
import threading
import time
import weakref

import numpy as np
import pytest

from zonoscope.app.cli import rows
from zonoscope.engine.formats import load
from zonoscope.engine.search.auto import run

pytestmark = pytest.mark.usefixtures("no_intervals")

LONGER = "run it again with a larger --timeout, or with --timeout none"


@pytest.fixture
def skip_ahead(monkeypatch):
    """Call it to move the clock on by so many seconds."""
    clock, skipped = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(skipped))
    return skipped.append


@pytest.fixture
def hard(monkeypatch, skip_ahead):
    """`auto` settles nothing that needs a fix. It works for a day, with a checkpoint each second."""

    def decide(cache, *_):
        for _ in range(86_400):
            skip_ahead(1)
            cache.check_cancelled()
        raise AssertionError("the run has no time limit")

    monkeypatch.setattr(run, "decide", decide)


@pytest.fixture
def huge(monkeypatch, folder, skip_ahead):
    """`huge.vnnlib` and `huge.onnx` take an hour to read. Gives weak references to their memory."""
    held = []

    def slowly(read):
        def reading(data, *more):
            if len(data) == 7:
                held.append(weakref.ref(memory := np.zeros(1)))
                skip_ahead(3600)
                for _ in range(1000):
                    time.sleep(0.01)
                raise AssertionError(f"the loading went on, with {memory}")
            return read(data, *more)

        return reading

    for name in ("huge.vnnlib", "huge.onnx"):
        (folder / name).write_bytes(b"1234567")
    for reader in ("read_vnnlib", "read_onnx"):
        monkeypatch.setattr(load, reader, slowly(getattr(load, reader)))
    return held


def table(folder):
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        return [(row["result"], row["message"]) for row in csv.DictReader(file)]


def test_a_default_verify_ends_after_two_minutes(zonoscope, hard):
    facts = zonoscope("verify net.onnx true.vnnlib --json").json()
    assert (facts["result"], facts["advice"]) == ("timeout", LONGER)
    assert facts["reason"] == "the time limit of 120 s was reached"
    assert zonoscope("verify net.onnx true.vnnlib").out.splitlines()[-2:] == [
        f"{'to go on:':<22}{LONGER}",
        "timeout",
    ]


def test_the_advice_names_the_limit_that_was_reached(zonoscope):
    assert (
        "larger --max-fixes" in zonoscope("verify net.onnx true.vnnlib --max-fixes 0 --json").json()["advice"]
    )
    assert zonoscope("verify net.onnx true.vnnlib --strategy deepz --json").json()["advice"] is None


def test_a_row_without_a_limit_ends_after_two_minutes(zonoscope, folder, hard):
    (folder / "list.csv").write_text("net.onnx,true.vnnlib", encoding="utf-8")
    assert LONGER in zonoscope("batch list.csv --out out.csv").out
    assert table(folder) == [("timeout", "the time limit of 120 s was reached")]


@pytest.mark.parametrize(("inputs", "seconds"), [(1, 120), (6, 600)])
def test_a_default_radius_ends_as_a_whole(zonoscope, folder, hard, inputs, seconds):
    np.save(folder / "x.npy", np.zeros((inputs, 2)))
    started = time.monotonic()
    found = zonoscope("radius net.onnx x.npy --clip -1 1 --step 0.5 --json").json()
    assert time.monotonic() - started < seconds
    assert (found["strategy"], len(found["inputs"])) == ("auto", inputs)
    assert all(
        each["verified"] == each["deepz"] == 0.5 and each["limit"] == "timeout" for each in found["inputs"]
    )
    assert "larger --total-timeout" in found["advice"]


def test_radius_says_which_inputs_it_did_not_reach(zonoscope, folder, hard):
    np.save(folder / "x.npy", np.zeros((50, 2)))
    ran = zonoscope("radius net.onnx x.npy --clip -1 1 --step 0.5 --total-timeout 4")
    reached = len(ran.out.splitlines()) - 1
    assert ran.status == 0 and 0 < reached < 50
    assert (
        f"after {reached} of the 50 inputs. To go on, run it again with a larger --total-timeout" in ran.err
    )


def test_a_default_check_ends_and_rejects_nothing(zonoscope, monkeypatch, skip_ahead):
    zonoscope("verify net.onnx true.vnnlib --strategy gradient --trace run.zono")
    monkeypatch.setattr("zonoscope.engine.search.check.examine_roots", lambda *_, **__: None)
    monkeypatch.setattr("zonoscope.engine.search.check.replay", lambda _, __, cache: an_hour(cache))

    def an_hour(cache):
        skip_ahead(3600)
        cache.check_cancelled()
        raise KeyboardInterrupt

    facts = zonoscope("check run.zono --json").json()
    assert (facts["result"], facts["claim"], facts["advice"]) == ("timeout", "unchecked", LONGER)
    assert facts["reason"] == "the time limit of 300 s was reached after 0 of 4 fixes"
    assert zonoscope("check run.zono --timeout none").status == 130


def test_verify_cuts_loading_short(zonoscope, folder, huge):
    facts = zonoscope("verify net.onnx huge.vnnlib --json --result r.txt --trace t.zono").json()
    assert facts.keys() == zonoscope("verify net.onnx true.vnnlib --json").json().keys()
    assert (facts["result"], facts["problem"], facts["advice"]) == ("timeout", "net · huge", LONGER)
    assert "while the files were loading, so there is no trace" in facts["reason"]
    assert (folder / "r.txt").read_bytes() == b"timeout\n" and not (folder / "t.zono").exists()


def test_radius_cuts_loading_short(zonoscope, folder, huge):
    np.save(folder / "x.npy", np.zeros(2))
    found = zonoscope("radius huge.onnx x.npy --timeout 5 --json").json()
    assert (found["inputs"], found["advice"]) == ([], LONGER) and "loading" in found["reason"]


def test_a_rows_loading_has_ended_and_holds_no_memory_when_the_next_row_runs(
    zonoscope, folder, huge, monkeypatch
):
    verify, left_over = rows.verify, []
    monkeypatch.setattr(rows, "verify", lambda *a, **k: left_over.append(huge[0]()) or verify(*a, **k))
    (folder / "list.csv").write_text("net.onnx,huge.vnnlib,5\nnet.onnx,true.vnnlib,60", encoding="utf-8")
    assert zonoscope("batch list.csv --out out.csv --traces").status == 0
    (first, second) = table(folder)
    assert first == ("timeout", "the time limit of 5 s was reached while the files were loading")
    assert (second[0], left_over) == ("unsat", [None])


def test_a_row_does_not_wait_for_a_disk_that_never_answers(zonoscope, folder, monkeypatch, skip_ahead):
    read_bytes, answer, answered = type(folder).read_bytes, threading.Event(), []

    def from_a_lost_disk(path):
        if path.name == "false.vnnlib":
            skip_ahead(3600)
            answered.append(answer.wait(20))
        return read_bytes(path)

    monkeypatch.setattr(type(folder), "read_bytes", from_a_lost_disk)
    (folder / "list.csv").write_text("net.onnx,false.vnnlib,5\nnet.onnx,true.vnnlib,60", encoding="utf-8")
    zonoscope("batch list.csv --out out.csv")
    assert ([result for result, _ in table(folder)], answered) == (["timeout", "unsat"], [])
    answer.set()


def test_a_strategy_that_never_returns_costs_only_its_row(zonoscope, folder, monkeypatch):
    source = (
        "import time\n"
        "from zonoscope.engine import Strategy\n"
        "class Stuck(Strategy):\n"
        "    def score(self, node):\n"
        "        for _ in range(2000):\n"
        "            time.sleep(0.01)\n"
    )
    (folder / "stuck.py").write_text(source, encoding="utf-8")
    (folder / "list.csv").write_text("net.onnx,true.vnnlib,0.5\nnet.onnx,false.vnnlib,60", encoding="utf-8")
    monkeypatch.setattr(rows, "_GRACE", 0.1, raising=False)
    zonoscope("batch list.csv --out out.csv --strategy stuck.py:Stuck")
    assert [result for result, _ in table(folder)] == ["timeout", "sat"]
