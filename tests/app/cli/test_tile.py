"""`tile`, and `show` and `open` on scenes and their results."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests import scenes
from tests.tilings import assert_same
from zonoscope.engine.tiler import result_file, run
from zonoscope.engine.tiler.storage import load_tiling

BARS = "mine.py:Bars --network bars.onnx"
SIMULATOR = "mine.py:Simulator --network simulator.onnx"


@pytest.fixture(autouse=True)
def files(folder):
    shutil.copy(scenes.__file__, folder / "mine.py")
    for name, weight in (("bars", np.eye(2)), ("simulator", [[1, 0]])):
        (folder / f"{name}.onnx").write_bytes(scenes.linear_network(weight).original.onnx)


@pytest.fixture
def served(monkeypatch):
    """What the command hands to the server, which does not start here."""
    calls = []
    monkeypatch.setattr(
        "zonoscope.app.server.serving.serve",
        lambda start, **keywords: calls.append(SimpleNamespace(**start.tiler._asdict(), **keywords)),
    )
    return calls


def test_a_shipped_scene_from_the_run_to_the_page(zonoscope, served):
    facts = zonoscope("tile road --cell 20,40 --enclosure correlated --out road.nc --json").json()
    assert (facts["tiles"], facts["enclosure"], facts["complete"]) == (12, "correlated", True)
    assert len(facts["upper"]) == 2 and (np.array(facts["lower"]) < facts["upper"]).all()
    assert zonoscope("show road.nc --json").json() == facts and facts["network"] == "road.onnx"
    assert f"road.onnx, SHA-256 {facts['network_sha256'][:12]}" in zonoscope("show road.nc").out
    line = next(line for line in zonoscope("show road.nc").out.splitlines() if "error in offset" in line)
    assert facts["upper"][0] <= float(line.split("at most ")[1].split()[0]) <= facts["upper"][0] * 1.0001

    assert zonoscope("road.nc --port 5011 --no-browser") == zonoscope("--scene road") == (0, "", "")
    opened, fresh = served
    assert (opened.scene.name, opened.result.tiles, opened.port, opened.browser) == ("road", 12, 5011, False)
    assert (fresh.scene.name, fresh.network.size(0), fresh.result) == ("road", 1024, None)


def test_classification_reports_shares_and_a_witness(zonoscope):
    facts = zonoscope(f"tile {BARS} --gap 0.005 --json").json()
    assert list(facts["shares"]) == ["verified", "undecided", "failed"] and facts["converged"]
    assert sum(facts["shares"].values()) == pytest.approx(1) and facts["shares"]["undecided"] <= 0.005
    assert "side = left" in zonoscope(f"tile {BARS} --cell 0.1").out


def test_a_sampled_map_says_that_it_is_not_certified(zonoscope):
    facts = zonoscope(f"tile {SIMULATOR} --cell 0.25 --out map.nc --json").json()
    assert (facts["upper"], facts["certified"]) == (None, False) and 0.09 < facts["lower"][0] < 0.101
    assert zonoscope("show map.nc").out.count("not certified") == 2


def test_a_result_imports_no_code_unless_its_scene_is_named(zonoscope, served):
    zonoscope(f"tile {BARS} --cell 0.2 --out map.nc")
    with Path("mine.py").open("a", encoding="utf-8") as source:
        source.write("\nPath('ran').touch()\n")
    assert zonoscope("show map.nc").status == zonoscope("open map.nc").status == 0
    assert served[0].scene is None and served[0].network is served[0].result.network
    assert not Path("ran").exists()
    assert zonoscope("open map.nc --scene mine.py:Bars").status == 0
    assert served[1].scene.name == "bars" and Path("ran").exists()
    assert "another scene" in zonoscope("open map.nc --scene road").refusal()


def test_out_never_loses_another_file(zonoscope):
    first = zonoscope(f"tile {BARS} --cell 0.2 --out map.nc --json").json()
    saved = Path("map.nc").read_bytes()
    assert zonoscope(f"tile {BARS} --cell 0.2 --out map.nc --json").json() == first
    for other in (f"{BARS} --cell 0.1", f"{BARS} --cell 0.2 --seed 1", f"{SIMULATOR} --cell 0.2"):
        assert "holds another run" in zonoscope(f"tile {other} --out map.nc").refusal()
    assert "a VNN-LIB property" in zonoscope(f"tile {BARS} --out true.vnnlib").refusal()
    assert Path("map.nc").read_bytes() == saved
    assert zonoscope(f"tile {BARS} --cell 0.1 --out map.nc --overwrite").status == 0
    assert load_tiling("map.nc").tiles == 64


def test_a_higher_limit_or_a_smaller_gap_goes_on_and_two_maps_open_together(zonoscope, served):
    first = zonoscope(f"tile {BARS} --cell 0.15 --gap 0.002 --max-tiles 40 --out map.nc --json").json()
    assert first["tiles"] <= 40 and not first["converged"] and "--max-tiles" in first["advice"]
    second = zonoscope(f"tile {BARS} --max-tiles 9000 --out map.nc --json").json()
    assert second["converged"] and (second["gap"], second["cell"]) == (0.002, first["cell"])
    shutil.copy("map.nc", "before.nc")
    for _ in range(2):
        words = zonoscope(f"tile {BARS} --gap 0.0001 --out map.nc --worst worst.npz").out
    assert "side = left, light 0.2 to 0.4" in words and "a wrong class leads by" in words
    third = load_tiling("map.nc")
    assert third.converged and third.plan.gap == 0.0001 and third.bounded > second["bounded"]
    with np.load("worst.npz") as worst:
        assert worst["inputs"][0].argmax() != worst["targets"][0]
    assert zonoscope("open before.nc map.nc").status == 0 and served[0].earlier[0] == "before.nc"
    zonoscope(f"tile {SIMULATOR} --out other.nc")
    assert "same scene" in zonoscope("open other.nc map.nc").refusal()


def test_a_file_that_appears_during_the_run_is_kept(zonoscope, monkeypatch):
    monkeypatch.setattr(run, "spot_check", lambda *_: Path("map.nc").write_bytes(b"theirs"))
    assert "during the run" in zonoscope(f"tile {BARS} --cell 0.2 --out map.nc").refusal()
    assert Path("map.nc").read_bytes() == b"theirs"


def test_ctrl_c_saves_and_the_same_command_goes_on(zonoscope, monkeypatch):
    def interrupt(self, tiling):
        if tiling.done:
            raise KeyboardInterrupt

    command = f"tile {BARS} --cell 0.02 --out"
    with monkeypatch.context() as patch:
        patch.setattr(result_file.ResultFile, "keep", interrupt)
        status, out, err = zonoscope(f"{command} map.nc")
    assert (status, out) == (130, "") and "has 256 tiles" in err
    facts = zonoscope("show map.nc --json").json()
    assert (facts["complete"], facts["done"], facts["tiles"], facts["upper"]) == (False, 256, 1600, [None])
    assert zonoscope(f"{command} map.nc").status == zonoscope(f"{command} whole.nc").status == 0
    assert_same(load_tiling("map.nc"), load_tiling("whole.nc"))


def test_a_killed_run_goes_on_from_its_last_save(zonoscope, monkeypatch):
    """A kill leaves the file as it is at that moment, so a copy taken during the run stands for one."""

    def keep_and_copy(self, tiling):
        keep(self, tiling)
        if tiling.done and not Path("map.nc").exists():
            shutil.copy("whole.nc", "map.nc")

    keep = result_file.ResultFile.keep
    monkeypatch.setattr(result_file.ResultFile, "keep", keep_and_copy)
    monkeypatch.setattr(result_file, "_WORK_A_SAVE", 0)
    command = f"tile {SIMULATOR} --cell 0.05 --save-every 0 --out"
    assert zonoscope(f"{command} whole.nc").status == 0
    assert 0 < load_tiling("map.nc").done < load_tiling("whole.nc").done
    assert zonoscope(f"{command} map.nc").status == 0
    assert_same(load_tiling("map.nc"), load_tiling("whole.nc"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tile nowhere", "road, lidar"),
        ("tile mine.py:Bars", "--network FILE"),
        ("tile road --network bars.onnx", "the network takes 2"),
        ("tile road --timeout 0", "above 0"),
        ("tile road --worst states.nc", "states.npz"),
        ("tile road --cell wide", "--cell is 'wide'"),
        ("tile road --cell -1", "above 0"),
        ("tile road --cell 1,2,3", "offset, angle"),
        ("tile road --cell 0.0001", "wider cells"),
        ("tile road --gap 0", "above 0"),
        ("tile road --enclosure ball", "--enclosure"),
        ("tile road --jobs 0", "--jobs"),
        ("tile road --cell 9 --max-tiles 5", "--gap"),
        ("tile road --overwrite", "--out"),
        ("tile road --out gone/map.nc", "folder does not exist"),
        (f"tile {BARS} --out mine.py --overwrite", "one of the inputs"),
        (f"tile {SIMULATOR} --gap 0.1", "can only observe"),
        ("show gone.nc", "file not found"),
        ("open gone.nc", "file not found"),
        ("open --network bars.onnx", "goes with --scene"),
        ("open map.nc --network bars.onnx", "its own network"),
        ("open net.onnx true.vnnlib --scene road", "its result"),
        ("open --scene road --sample classifier", "--sample is for the debugger"),
        ("open --scene road --network bars.onnx", "the network takes 2"),
    ],
)
def test_bad_input(zonoscope, served, command, cause):
    assert cause in zonoscope(command).refusal()
    assert not served
