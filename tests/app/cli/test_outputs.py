"""No output replaces a file of another kind, or has a name that promises another format."""

import shutil

import pytest

from zonoscope.app.export.document import document

COMMANDS = {
    "trace": "verify net.onnx true.vnnlib --trace",
    "verdict": "verify net.onnx false.vnnlib --result",
    "table": "batch list.csv --out",
    "report": "export run.zono --out",
    "tiling": "tile road --cell 40 --out",
}


@pytest.fixture(autouse=True)
def files(zonoscope, folder):
    """One of each kind, with no suffix to go by."""
    (folder / "list.csv").write_text("net.onnx,true.vnnlib", encoding="utf-8")
    for kind in ("trace", "verdict", "table"):
        assert zonoscope(f"{COMMANDS[kind]} {kind}").status == 0
    shutil.copy(folder / "trace", folder / "run.zono")
    shutil.copy(folder / "net.onnx", folder / "model")
    shutil.copy(folder / "list.csv", folder / "instances")
    (folder / "report").write_bytes(document("debug", "a <title>\n", None, {}, None))
    (folder / "tiling").write_bytes(b"CDF\x02")
    (folder / "page").write_bytes(b"<!doctype html><title>My page</title>")
    (folder / "notes").write_bytes(b"satisfactory so far\n")


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_file_of_another_kind_is_kept(zonoscope, folder, kind):
    for other in {*COMMANDS, "model", "instances", "page", "notes"} - {kind}:
        before = (folder / other).read_bytes()
        assert "would overwrite" in zonoscope(f"{COMMANDS[kind]} {other}").refusal()
        assert (folder / other).read_bytes() == before
    assert "overwrite an ONNX network" in zonoscope(f"{COMMANDS[kind]} model").refusal()


def test_an_earlier_output_or_an_empty_file_is_replaced(zonoscope, folder):
    (folder / "empty").touch()
    for command in ("trace trace", "verdict verdict", "verdict empty"):
        kind, name = command.split()
        assert zonoscope(f"{COMMANDS[kind]} {name}").status == 0
    assert (folder / "empty").read_bytes().startswith(b"sat\n")
    assert "gone.zono: file not found" in zonoscope("export gone.zono --out report").refusal()


def test_overwrite_is_for_a_map_and_no_model(zonoscope, folder):
    assert "an ONNX network" in zonoscope(f"{COMMANDS['tiling']} model --overwrite").refusal()
    assert (folder / "model").read_bytes() == (folder / "net.onnx").read_bytes()


def test_the_record_of_a_batch_replaces_no_other_file(zonoscope, folder):
    shutil.copy(folder / "notes", folder / "cv.resume")
    assert "would overwrite" in zonoscope("batch list.csv --out cv").refusal()


def test_a_suffix_must_not_promise_another_format(zonoscope, folder):
    for kind, name, usual in [
        ("report", "r.svg", "r.html"),
        ("report", "r.PDF", "r.html"),
        ("table", "r.xlsx", "r.csv"),
        ("table", "r.json", "r.csv"),
        ("tiling", "r.png", "r.nc"),
        ("trace", "r.json", "r.zono"),
        ("trace", "r.onnx", "r.zono"),
        ("verdict", "r.csv", "r.txt"),
    ]:
        assert zonoscope(f"{COMMANDS[kind]} {name}").refusal().endswith(f"name it {usual}")
    assert not list(folder.glob("r.*"))
    assert (
        zonoscope(f"{COMMANDS['trace']} eps0.5").status
        == zonoscope(f"{COMMANDS['verdict']} r.out").status
        == 0
    )


def test_an_output_that_fails_costs_no_other(zonoscope, folder, monkeypatch):
    (folder / "soon").mkdir()
    monkeypatch.setattr("zonoscope.app.cli.verify.limit_threads", (folder / "soon").rmdir)
    ran = zonoscope("verify net.onnx true.vnnlib --result soon/r.txt --trace t.zono")
    assert (ran.status, ran.out.split()[-1]) == (2, "unsat") and (folder / "t.zono").exists()
