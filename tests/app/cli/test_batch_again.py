"""Running a batch again loses no result, and a row opens no trace but its own."""

import shutil

import pytest

from zonoscope.app.cli import orders, rows
from zonoscope.app.pages.compare.files import open_tables
from zonoscope.engine import InputError

BATCH = "batch list.csv --out out.csv --traces"


@pytest.fixture(autouse=True)
def finished(zonoscope, folder, no_intervals):
    shutil.copy(folder / "true.vnnlib", folder / "twin.vnnlib")
    lines = "net.onnx,gone.vnnlib\nnet.onnx,true.vnnlib\nnet.onnx,false.vnnlib\nnet.onnx,twin.vnnlib"
    (folder / "list.csv").write_text(lines, encoding="utf-8")
    assert zonoscope(BATCH).status == 0
    return contents(folder)


def contents(place):
    files = [*place.glob("out.csv*"), *place.glob("out.traces/*")]
    return {file.relative_to(place).as_posix(): file.read_bytes() for file in files}


def table(file):
    return open_tables([file], in_place=True)[0]


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_the_same_command_runs_nothing_and_changes_nothing(zonoscope, folder, finished, monkeypatch):
    monkeypatch.setattr(rows, "verify", interrupt)
    ran = zonoscope(BATCH)
    assert ran.status == 0 and "3 of the 4 rows are done already" in ran.err
    assert contents(folder) == finished and not (folder / "out.earlier").exists()


def test_other_options_keep_each_earlier_batch_whole(zonoscope, folder, finished):
    assert "are kept in out.earlier" in zonoscope(f"{BATCH} --strategy deepz").err
    second = contents(folder)
    assert zonoscope("batch list.csv --out out.csv --fresh").status == 0
    assert [contents(folder / "out.earlier" / name) for name in "12"] == [finished, second]
    assert table(folder / "out.earlier/1/out.csv").trace(2).result.verdict == "unsat"
    assert not list(folder.glob("out.traces/*"))


def test_a_changed_file_runs_its_own_rows_again(zonoscope, folder, finished):
    shutil.copy(folder / "false.vnnlib", folder / "true.vnnlib")
    assert "2 of the 4 rows are done" in zonoscope(BATCH).err
    now = table(folder / "out.csv")
    assert [now.trace(number).result.verdict for number in (2, 3, 4)] == ["sat", "sat", "unsat"]
    assert contents(folder / "out.earlier/1") == finished


def test_another_zonoscope_takes_no_verdict_over(zonoscope, monkeypatch):
    monkeypatch.setattr(orders, "_engine_digest", lambda: "with a fault mended")
    assert "resuming" not in zonoscope(BATCH).err


def test_a_table_with_notes_is_kept(zonoscope, folder):
    noted = (folder / "out.csv").read_bytes().replace(b"\r\n", b",my note\r\n")
    (folder / "out.csv").write_bytes(noted)
    zonoscope(BATCH)
    assert (folder / "out.earlier/1/out.csv").read_bytes() == noted


@pytest.mark.parametrize("spoil", [lambda file: file.unlink(), lambda file: file.write_bytes(b"damaged")])
def test_a_batch_whose_every_row_fails_changes_nothing(zonoscope, folder, finished, spoil):
    spoil(folder / "net.onnx")
    assert "every row failed, so out.csv keeps its earlier results" in zonoscope(BATCH).refusal()
    assert contents(folder) == finished


@pytest.mark.parametrize("options", ["", "--seed 1"])
def test_an_interrupted_second_run_leaves_the_table(zonoscope, folder, finished, monkeypatch, options):
    """The first row's file has turned up, so it is run before any of the finished rows could be written."""
    shutil.copy(folder / "true.vnnlib", folder / "gone.vnnlib")
    monkeypatch.setattr(rows, "verify", interrupt)
    ran = zonoscope(f"{BATCH} {options}")
    assert ran.status == 130 and "out.csv is as it was" in ran.err
    assert contents(folder) == finished


def test_a_row_refuses_the_trace_of_a_file_that_has_changed_since(zonoscope, folder):
    """The names, the verdict and the fixes are all the same."""
    shutil.copy(folder / "out.csv", folder / "first.csv")
    with (folder / "true.vnnlib").open("a", encoding="utf-8") as file:
        file.write("(assert (<= X_0 0.999))")
    zonoscope(BATCH)
    shutil.copytree(folder / "out.traces", folder / "first.traces")
    first, second = table(folder / "first.csv"), table(folder / "out.csv")
    assert (first.rows[1].result, first.rows[1].fixes) == (second.rows[1].result, second.rows[1].fixes)
    with pytest.raises(
        InputError, match=r"not the trace of row 2 of first\.csv: it is of another network or"
    ):
        first.trace(2)
    assert second.trace(2).trace.fixes == first.trace(4).trace.fixes == 1


def test_a_table_without_fingerprints_opens_its_own_traces_alone(folder):
    """The first release wrote none."""
    lines = (folder / "out.csv").read_text(encoding="utf-8").splitlines()
    lines = [line.partition(" [problem")[0].replace("net.onnx", "nets\\net.onnx.gz") for line in lines]
    (folder / "out.csv").write_text("\n".join(lines), encoding="utf-8")
    assert [table(folder / "out.csv").trace(number).trace.fixes for number in (2, 3, 4)] == [1, 0, 1]
    shutil.copy(folder / "out.traces/4.zono", folder / "out.traces/2.zono")
    with pytest.raises(InputError, match=r"another problem \(net · twin\)"):
        table(folder / "out.csv").trace(2)
    lines[4] = "net.onnx,twin.vnnlib,unsat,77.125,1,"
    (folder / "out.csv").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(InputError, match="from another run"):
        table(folder / "out.csv").trace(4)
