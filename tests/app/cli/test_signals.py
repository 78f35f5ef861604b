"""SIGTERM, which Slurm and Docker send, loses no more than Ctrl-C does."""

import csv
import json
import shutil
import signal
import webbrowser

import numpy as np
import pytest

from tests import scenes
from zonoscope.app.cli import progress
from zonoscope.app.server.registry import StoreRegistry
from zonoscope.engine import load_trace, traces
from zonoscope.engine.search.auto import run
from zonoscope.engine.tiler import result_file
from zonoscope.engine.tiler.storage import load_tiling

pytestmark = pytest.mark.usefixtures("no_intervals")


def terminate(*_, number=signal.SIGTERM):
    assert signal.getsignal(number) != signal.SIG_DFL, "the signal would kill this process"
    signal.raise_signal(number)


@pytest.mark.parametrize("name", [name for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)])
def test_verify_saves_its_fixes_also_if_the_signal_comes_twice(zonoscope, folder, monkeypatch, name):
    number, save_trace = getattr(signal, name), traces.save_trace
    before = signal.signal(number, signal.SIG_DFL)  # The tests may be run under nohup.
    monkeypatch.setattr(
        progress.ProgressLine, "follow", lambda _, t: t.fixes == 2 and terminate(number=number)
    )
    monkeypatch.setattr(traces, "save_trace", lambda *given: terminate(number=number) or save_trace(*given))
    facts = zonoscope(
        "verify net.onnx true.vnnlib --strategy gradient --json --trace t.zono --result r"
    ).json()
    assert signal.signal(number, before) == signal.SIG_DFL
    assert (facts["result"], facts["reason"], facts["fixes"]) == ("unknown", "the run was interrupted", 2)
    assert (load_trace("t.zono").trace.fixes, (folder / "r").read_bytes()) == (2, b"unknown\n")


def test_a_verdict_is_saved_if_the_signal_comes_meanwhile(zonoscope, monkeypatch):
    save_trace = traces.save_trace
    monkeypatch.setattr(traces, "save_trace", lambda *given: terminate() or save_trace(*given))
    assert zonoscope("verify net.onnx true.vnnlib --json --trace t.zono").json()["result"] == "unsat"
    assert load_trace("t.zono").result.verdict == "unsat"


def test_batch_keeps_its_rows_and_says_so(zonoscope, folder, monkeypatch):
    (folder / "list.csv").write_text("net.onnx,false.vnnlib\nnet.onnx,true.vnnlib", encoding="utf-8")
    monkeypatch.setattr(run, "decide", terminate)
    ran = zonoscope("batch list.csv --out out.csv")
    assert ran.status == 143 and "1 of the 2 rows, and the same command goes on" in ran.err
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        assert [row["result"] for row in csv.DictReader(file)] == ["sat"]


def test_radius_prints_what_it_has_found(zonoscope, folder, monkeypatch):
    np.save(folder / "x.npy", np.zeros((2, 2)))
    monkeypatch.setattr(run, "decide", terminate)
    ran = zonoscope("radius net.onnx x.npy --clip -1 1 --step 0.5 --strategy auto --json")
    found = json.loads(ran.out)
    assert (ran.status, found["reason"]) == (143, "the search was interrupted")
    assert [each["verified"] for each in found["inputs"]] == [0.5]


def test_tile_saves_its_tiles(zonoscope, folder, monkeypatch):
    shutil.copy(scenes.__file__, folder / "mine.py")
    (folder / "bars.onnx").write_bytes(scenes.linear_network(np.eye(2)).original.onnx)
    monkeypatch.setattr(result_file.ResultFile, "keep", lambda _, tiling: tiling.done and terminate())
    assert zonoscope("tile mine.py:Bars --network bars.onnx --cell 0.02 --out map.nc").status == 143
    assert load_tiling("map.nc").done == 256


def test_open_closes_its_tabs(zonoscope, folder, monkeypatch):
    """Closing them is what writes their last work to the disk, and removes their uploads."""
    sent, closed = [], []

    def stop(_):
        sent.append(signal.SIGINT if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL else signal.SIGTERM)
        signal.raise_signal(sent[0])

    monkeypatch.setenv("ZONOSCOPE_HOME", str(folder))
    monkeypatch.setattr(webbrowser, "open", stop)
    monkeypatch.setattr(StoreRegistry, "close", lambda tabs: closed.append(tabs))
    assert (zonoscope("open --port 0").status, sent, len(closed)) == (0, [signal.SIGTERM], 1)
