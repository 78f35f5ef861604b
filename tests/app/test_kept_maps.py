"""No click and no restart discards a map, and each says which network and scene it is of."""

import hashlib
import io

import pytest
import xarray

from tests.app.tabs import Driver, proved
from tests.random_problems import QUICK
from tests.scenes import bars, bars_file  # noqa: F401
from zonoscope.app.pages.tiler import kept_maps as store
from zonoscope.app.pages.tiler import session as bench
from zonoscope.app.pages.tiler.state import TilerStart
from zonoscope.app.session.recovery import Recovery
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.errors import Interrupted
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.sample_models.scenes import find_scene, shipped_network


@pytest.fixture(scope="module")
def start(bars):  # noqa: F811
    *_, result = run_tiles(*bars, Plan((0.4,)))
    return TilerStart(*bars, result)


@pytest.fixture
def runs(monkeypatch):
    """The plan of each run, and how many tiles it started with."""
    started = []

    def counted(scene, network, plan, resume, check_cancelled):
        started.append((plan.cell, resume.done if resume else 0))
        return run_tiles(scene, network, plan, resume, check_cancelled)

    monkeypatch.setattr(bench, "run_tiles", counted)
    return started


@pytest.fixture
def page(start, runs, tmp_path):
    with Driver(proved(), QUICK, home=tmp_path, tiler=start) as driver:
        yield driver


def shown(page):
    return page.store.tiler().state.tiling


def cell(width):
    return {"cell1": str(width), "cell2": str(width)}


def test_a_row_or_run_shows_a_finished_map_and_computes_nothing(page, runs, start):
    fine = shown(page("run_tiles", cell(0.2)))
    assert shown(page("run_tiles", cell(0.2))) is fine and "is finished" in page.notices[-1]
    assert shown(page("repeat_trial", 0)) is start.result and "as recorded" in page.text("verdict")
    assert shown(page("repeat_trial", 1)) is fine and "as recorded" not in page.text("verdict")
    assert shown(page("repeat_trial", 0)("run_tiles", cell(0.2))) is fine
    assert len(runs) == 1


def test_run_proves_a_files_map_beside_it(page, start):
    assert "as recorded" not in page("run_tiles", cell(0.4)).text("verdict")
    assert shown(page("repeat_trial", 0)) is start.result


def test_a_map_that_has_left_the_memory_is_read_from_the_disk(page, runs):
    fine = shown(page("run_tiles", cell(0.2)))
    page("run_tiles", cell(0.3)).store.tiler()._store._held.clear()
    assert (shown(page("repeat_trial", 1)).bound == fine.bound).all() and len(runs) == 2


def test_a_stopped_map_has_a_row_and_goes_on_after_a_restart(page, start, runs, tmp_path, monkeypatch):
    def stopping(*arguments):
        for tiling in counted(*arguments):
            yield tiling
            if tiling.done:
                assert Recovery(tmp_path).kept()  # A server that is killed now loses nothing.
                raise Interrupted

    monkeypatch.setattr(store.KeptMaps, "interval", 0)
    counted = page.store.tiler()._run_tiles
    monkeypatch.setattr(page.store.tiler(), "_run_tiles", stopping)
    stopped = shown(page("run_tiles", cell(0.005)))
    assert "stopped at" in page("repeat_trial", 0).text("sweep")
    assert shown(page("repeat_trial", 1)) is stopped
    with Driver(proved(), QUICK, home=tmp_path, tiler=start) as again:
        assert "cell 0.005, unfinished" in again.text("offer")
        assert shown(again("restore", again.store.offer.work)("run_tiles", cell(0.005))).complete
    assert runs[-1] == ((1, 0.005, 0.005), stopped.done)


def test_maps_are_offered_after_a_restart_until_they_are_saved(page, start, tmp_path):
    coarse, fine = (shown(page("run_tiles", cell(width))) for width in (0.3, 0.2))
    with Driver(proved(), QUICK, home=tmp_path, tiler=start) as again:
        assert "An unsaved Tiler map was kept" in again.text("offer") and "cell 0.2" in again.text("offer")
        assert "cell 0.2" in again("show_page", "debug").text("offer")
        again("restore", again.store.offer.work)
        assert (shown(again).bound == fine.bound).all() and again.text("offer") == ""
        assert "as recorded" not in again.text("verdict") and "Debug this tile" in again.text("tile")
        DOWNLOADS["tiling"](again.store)
        (other,) = again.store.tiler().kept
        assert "cell 0.3" in again.text("title")
        assert (shown(again("choose_scene", other.work)).bound == coarse.bound).all()
        assert "Kept maps" not in again.html["title"]
    assert [kept.offer for kept in Recovery(tmp_path).kept()] == [False, True]


def test_the_oldest_maps_go_once_they_are_too_large_together(start, tmp_path):
    recovery = Recovery(tmp_path, map_bytes=1)
    for work in "ab":
        recovery.write_map(work, work, start.result, False)
    assert [kept.work for kept in recovery.kept()] == ["b"]


def test_a_map_and_its_report_name_their_network_and_two_of_one_name_both_stay(page, start, monkeypatch):
    monkeypatch.setattr(bench, "_COARSE_TO_FINE", (8,))
    first = start.network.original.onnx
    second = first + b"\x32\x01x"  # It has a doc string as well.
    mapped, link = shown(page.drop(("net.onnx", first))), page.address
    saved, digest = DOWNLOADS["tiling"](page.store), hashlib.sha256(first).hexdigest()
    attributes = xarray.load_dataset(io.BytesIO(saved.data), engine="scipy").attrs
    assert "'net.onnx'" in attributes["title"] and digest in attributes["network_file"]

    page.drop(("net.onnx", second), ("third.onnx", first))
    assert page.store.tiler().state.label == "bars · net.onnx (2)" and "not third.onnx" in page.notices[-1]
    assert shown(page("choose_scene", "bars · net.onnx")) is mapped
    assert "another network" in page("follow_link", link.replace(digest[:12], "0" * 12)).notices[-1]

    assert "How wrong can net.onnx be" in page.drop(saved).text("title") and saved.name == "bars-net.nc"
    assert (
        f"network net.onnx, SHA-256 {digest[:12]}" in DOWNLOADS["report"](page("export").store).data.decode()
    )


def test_a_correlated_tiles_trace_keeps_its_scene_and_network():
    scene = find_scene("road")
    *_, result = run_tiles(scene, shipped_network(scene), Plan((40, 60), correlated=True))
    with Driver(proved(), QUICK, tiler=TilerStart(scene, result.network, result)) as page:
        page("debug_tile", {"error": str(page.store.tiler().painting.tile.sampled[0] / 2)})
        title, why, saved = page.text("title"), page.text("why"), DOWNLOADS["trace"](page.store)
    assert "of the tile offset" in title and "A real state produces a violation" in why
    with Driver(proved(), QUICK) as page:
        tile = page.drop(saved)("check").store.debug.state.moment.tile
        assert (page.text("title"), page.text("why")) == (title, why)
        assert tile.network.original.onnx == result.network.original.onnx


def test_a_tiles_trace_needs_the_code_of_ones_own_scene_and_its_very_assertions(page):
    saved = DOWNLOADS["trace"](page("debug_tile", {}).store)
    assert "A real state produces" in page.drop(saved)("check").text("why")
    with Driver(proved(), QUICK) as other:
        assert "--scene" in other.drop(saved)("check").text("why") and "of the tile" in other.text("title")
        name, text = DOWNLOADS["property"](other.store)
        assert "of the tile" in other.drop((name, text)).text("title")
        changed = text.replace(b"(assert", b"(assert (<= X_0 9))\n(assert", 1)
        assert "of the tile" not in other.drop((name, changed)).text("title")
