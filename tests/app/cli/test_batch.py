import csv

import pytest

from zonoscope.app.cli import rows
from zonoscope.engine.debugging.auto import run

TRUE, FALSE = "net.onnx,true.vnnlib,60", "net.onnx,false.vnnlib,60"


@pytest.fixture
def batch(zonoscope, folder):
    def run(*lines, options=""):
        (folder / "list.csv").write_text("\n".join(lines), encoding="utf-8")
        ran = zonoscope(f"batch list.csv --out out.csv {options}")
        with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
            return ran, list(csv.DictReader(file))

    return run


def results(table):
    return [row["result"] for row in table]


def test_bad_rows_are_errors_and_the_rest_go_on(batch):
    ran, table = batch(TRUE, "gone.onnx,true.vnnlib,60", "net.onnx,net.onnx,60", "./" + FALSE)
    assert (ran.status, ran.err) == (0, "")
    assert list(table[0]) == ["network", "property", "result", "seconds", "fixes", "message"]
    assert results(table) == ["unsat", "error", "error", "sat"]
    assert (table[0]["fixes"], table[3]["network"]) == ("1", "./net.onnx")
    assert "gone.onnx" in table[1]["message"]


def test_timeout_overrides_the_limits_of_the_rows(batch):
    lines = "net.onnx,true.vnnlib,1e-9", "net.onnx,true.vnnlib"
    assert results(batch(*lines)[1]) == ["timeout", "unsat"]
    assert results(batch(*lines, options="--timeout none")[1]) == ["unsat", "unsat"]
    assert results(batch(*lines, options="--timeout 0")[1]) == ["timeout", "timeout"]


def test_consecutive_rows_share_their_network(batch, monkeypatch):
    loads, load_network = [], rows.load_network
    monkeypatch.setattr(rows, "load_network", lambda *a, **k: loads.append(a) or load_network(*a, **k))
    assert results(batch(TRUE, FALSE, TRUE)[1]) == ["unsat", "sat", "unsat"]
    assert len(loads) == 1


def raise_in_refinement(monkeypatch, error):
    """The false property is settled by the first attack, so only the true one gets this far."""

    def decide(*_):
        raise error

    monkeypatch.setattr(run, "decide", decide)


def test_a_crash_spoils_only_its_row(batch, monkeypatch):
    raise_in_refinement(monkeypatch, ZeroDivisionError("oops"))
    ran, table = batch(TRUE, FALSE)
    assert (ran.status, results(table)) == (0, ["error", "sat"])
    assert "ZeroDivisionError" in table[0]["message"]


def test_ctrl_c_stops_the_batch_and_keeps_its_rows(batch, monkeypatch):
    raise_in_refinement(monkeypatch, KeyboardInterrupt())
    ran, table = batch(FALSE, TRUE, FALSE)
    assert (ran.status, results(table)) == (130, ["sat"])
    assert "1 of the 3 rows" in ran.err


@pytest.mark.parametrize("name", ["list.csv", "net.onnx", "true.vnnlib"])
def test_no_input_is_overwritten(zonoscope, folder, name):
    (folder / "list.csv").write_text(TRUE, encoding="utf-8")
    before = (folder / name).read_bytes()
    assert "overwrite" in zonoscope(f"batch list.csv --out {name}").refusal()
    assert (folder / name).read_bytes() == before


def test_a_missing_list_leaves_no_table(zonoscope, folder):
    assert "gone.csv" in zonoscope("batch gone.csv --out out.csv").refusal()
    assert not (folder / "out.csv").exists()
