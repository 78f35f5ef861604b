import csv
import shutil

import onnx
import pytest

from zonoscope.app.cli import rows
from zonoscope.engine import load_trace
from zonoscope.engine.formats import packed
from zonoscope.engine.search.auto import run

pytestmark = pytest.mark.usefixtures("no_intervals")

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
    assert list(table[0]) == [
        *("network", "property", "result", "seconds", "fixes", "message"),
        *("bound", "strategy", "domain", "seed"),
    ]
    assert results(table) == ["unsat", "error", "error", "sat"]
    assert (table[0]["fixes"], table[3]["network"]) == ("1", "./net.onnx")
    assert "gone.onnx" in table[1]["message"]


def test_a_title_is_no_row(batch):
    assert results(batch("My benchmark, May", "", TRUE)[1]) == ["unsat"]


def test_timeout_overrides_the_limits_of_the_rows(batch):
    lines = "net.onnx,true.vnnlib,1e-9", "net.onnx,true.vnnlib"
    assert results(batch(*lines)[1]) == ["timeout", "unsat"]
    assert results(batch(*lines, options="--timeout none")[1]) == ["unsat", "unsat"]
    assert results(batch(*lines, options="--timeout 0")[1]) == ["timeout", "timeout"]


def test_consecutive_rows_share_their_network(batch, monkeypatch):
    loads, read_network = [], packed.read_network
    monkeypatch.setattr(packed, "read_network", lambda *a: loads.append(a) or read_network(*a))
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


@pytest.fixture
def interrupted(batch, monkeypatch):
    """Ctrl-C comes in the last of three rows."""

    def run_until_then(options=""):
        with monkeypatch.context() as patch:
            raise_in_refinement(patch, KeyboardInterrupt())
            ran, table = batch(FALSE, FALSE, TRUE, options=options)
        assert (ran.status, results(table)) == (130, ["sat", "sat"])
        return table

    return run_until_then


@pytest.fixture
def runs(monkeypatch):
    """The names of the problems that are verified."""
    names, verify = [], rows.verify
    monkeypatch.setattr(rows, "verify", lambda p, *a, **k: names.append(p.name) or verify(p, *a, **k))
    return names


def traces(folder):
    return {file.name: load_trace(file).trace.problem.name for file in folder.glob("out.traces/*.zono")}


def test_the_same_command_goes_on(batch, interrupted, runs, folder):
    before = interrupted()
    runs.clear()
    ran, table = batch(FALSE, FALSE, TRUE)
    assert (table[:2], results(table), runs) == (before, ["sat", "sat", "unsat"], ["net · true"])
    assert "resuming: 2 of the 3 rows" in ran.err and "2 sat, 1 unsat" in ran.out
    assert sorted(file.name for file in folder.glob("out*")) == ["out.csv", "out.csv.resume"]


@pytest.mark.parametrize(
    "options", ["--fresh", "--seed 1", "--timeout 50", "--normalised", "--max-fixes 9", "--traces"]
)
def test_other_options_reuse_no_row(batch, interrupted, runs, options):
    interrupted()
    runs.clear()
    assert "resuming" not in batch(FALSE, FALSE, TRUE, options=options)[0].err and len(runs) == 3


def test_other_contents_and_other_rows_are_run_again(batch, interrupted, folder):
    interrupted()
    ran, table = batch(FALSE, TRUE)
    assert results(table) == ["sat", "unsat"] and "1 of the 2 rows" in ran.err
    interrupted()
    shutil.copy(folder / "true.vnnlib", folder / "false.vnnlib")
    assert results(batch(FALSE, FALSE, TRUE)[1]) == ["unsat"] * 3


def test_other_weights_in_a_side_file_are_run_again(batch, interrupted, runs, folder):
    model = onnx.load(folder / "net.onnx")
    onnx.save(model, folder / "net.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    interrupted()
    (folder / "weights").write_bytes(bytes((folder / "weights").stat().st_size))
    runs.clear()
    assert "resuming" not in batch(FALSE, FALSE, TRUE)[0].err and len(runs) == 3


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b'"sat', b'"unsat', 1)])
def test_a_damaged_line_of_the_record_costs_only_its_row(batch, interrupted, folder, damage):
    interrupted()
    record = folder / "out.csv.resume"
    record.write_bytes(damage(record.read_bytes()))
    ran, table = batch(FALSE, FALSE, TRUE)
    assert results(table) == ["sat", "sat", "unsat"] and "1 of the 3 rows" in ran.err


def test_each_row_has_its_own_trace_and_no_older_one(batch, folder):
    batch(TRUE, FALSE, TRUE, options="--traces")
    assert traces(folder) == {"1.zono": "net · true", "2.zono": "net · false", "3.zono": "net · true"}
    (folder / "out.traces" / "notes.txt").touch()
    batch(FALSE, "gone.onnx,true.vnnlib", options="--traces")
    assert traces(folder) == {"1.zono": "net · false"}
    batch(TRUE)
    left = {file.relative_to(folder / "out.traces").as_posix() for file in folder.glob("out.traces/**/*.*")}
    assert left == {"notes.txt"}


def test_a_row_whose_trace_has_gone_is_run_again(batch, interrupted, folder):
    interrupted("--traces")
    (folder / "out.traces" / "1.zono").write_bytes(b"other")
    assert "1 of the 3 rows" in batch(FALSE, FALSE, TRUE, options="--traces")[0].err
    assert traces(folder) == {"1.zono": "net · false", "2.zono": "net · false", "3.zono": "net · true"}


def test_a_file_in_the_place_of_the_traces_is_refused(zonoscope, folder):
    (folder / "list.csv").write_text(TRUE, encoding="utf-8")
    (folder / "out.traces").touch()
    assert "out.traces" in zonoscope("batch list.csv --out out.csv --traces").refusal()
