import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.app.tabs import Driver
from tests.engine.tiler.test_own_scene import CANCELLING, Noisy
from tests.random_problems import QUICK, worked_example
from tests.scenes import bars, bars_file, linear_network, simulator, simulator_file  # noqa: F401
from tests.tilings import finish
from zonoscope.app.pages.tiler.frame import MAPS
from zonoscope.app.pages.tiler.state import TilerStart
from zonoscope.app.session.actions import handle
from zonoscope.app.session.pages import Page
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine import network_from_module
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.storage import tiling_bytes
from zonoscope.engine.tiler.tiles import Status
from zonoscope.sample_models.scenes import find_scene, shipped_network
from zonoscope.views.tiler.heatmap import Layer, heatmap
from zonoscope.views.tiler.window import Window

BRIGHTEST = [253, 231, 36, 255]


def tiler(*start):
    return Driver(worked_example(), QUICK, tiler=TilerStart(*start))


def pixels(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))


@pytest.fixture(scope="module")
def road_result():
    scene = find_scene("road")
    *_, result = run_tiles(scene, shipped_network(scene), Plan((8, 8)))
    return scene, result.network, result


@pytest.fixture
def road(road_result):
    with tiler(*road_result) as driver:
        yield driver


def test_the_map_is_brightest_where_the_worst_tile_is_at_any_size(road_result):
    *_, result = road_result
    worst = result.bound[:, 1].argmax()
    across, up = ((result.low[worst] + result.high[worst]) / 2 - [-40, -60]) / [80, 120]
    for size in (200, 3):
        window = replace(Window.whole(result.scene), size=(size, size))
        image = pixels(heatmap(result, Layer.BOUND, 1, window).raster.url())
        assert image[size - 1 - int(up * size), int(across * size)].tolist() == BRIGHTEST


def test_a_click_selects_the_tile_under_it_and_shows_its_numbers(road, road_result):
    *_, result = road_result
    tile = road("click_map", "map0", 13.0, -41.0).store.tiler().painting.tile
    assert (tile.low.tolist(), tile.high.tolist()) == ([8, -44], [16, -36])
    assert "offset 8 … 16 units, angle −44 … −36 degrees" in road.text("tile")
    assert road.html["tile"].count("<img") == 3
    assert road("jump_to_worst").store.tiler().painting.tile.bound[0] == result.upper[0]


def test_the_trusted_share_follows_the_tolerance(road, road_result):
    *_, result = road_result
    tolerance = float(f"{np.median(result.bound[:, 0]):.3g}")
    share = (result.bound[:, 0] <= tolerance).mean()
    road("set_tolerance", tolerance)
    assert float(
        road.text("trusted-heading").removeprefix("Trusted region").partition("%")[0]
    ) == pytest.approx(100 * share, abs=0.011)
    image = pixels(road.plots["trusted"]["image"])
    assert "bound ≤ 0.123above" in road("set_tolerance", 0.123).text("trusted-legend")
    assert (image[..., 3] == 255).mean() == pytest.approx(share, abs=0.06)


def test_the_detector_on_states_and_on_an_uploaded_image(road, road_result):
    assert "✓ Legal" in road.text("detector")
    assert "✕ Illegal" in road("set_probe", "noise", "0.1").text("detector")
    image = io.BytesIO()
    shades = np.rint(255 * road_result[0].observe(np.array([[-21.0, 33.0]])))
    Image.fromarray(shades.reshape(32, 32).astype(np.uint8)).save(image, "PNG")
    assert "✓ Legal" in road.drop(("view.png", image.getvalue())).text("detector")
    assert "the noise is -1" in road("set_probe", "noise", "-1").notices[-1]


def test_a_check_that_fails_leaves_no_earlier_finding(road):
    assert "✓ Legal" in road.text("detector")
    road.store.tiler().update(lambda state: replace(state, probe=replace(state.probe, upload=np.zeros(3))))
    assert "Legal" not in road.settle().text("detector")


def test_a_closed_tab_starts_no_map():
    with Driver(worked_example(), QUICK) as driver:
        pass
    assert not driver.store.tiler().busy


def test_a_tile_opens_on_the_debug_page_with_its_own_bound(road):
    tile = road.store.tiler().painting.tile
    error = 0.99 * tile.bound[0]
    road("debug_tile", {"error": str(error)})
    assert "road tile: offset error at most" in road.text("title")
    assert road.snapshot.bound == pytest.approx(error - tile.bound[0], rel=1e-2)


@pytest.mark.parametrize(
    ("share", "words"), [(0.5, "A real state produces"), (20, "Only the enclosure holds")]
)
def test_a_violation_is_told_real_or_only_in_the_enclosure(road, share, words):
    road("debug_tile", {"error": str(share * road.store.tiler().painting.tile.sampled[0])})
    assert road.snapshot.verdict is Verdict.SAT
    assert words in road.text("why")


def test_a_classifier_gets_a_status_map_that_can_be_sliced(bars):  # noqa: F811
    with tiler(*bars) as driver:
        assert "Errors found" in driver.text("verdict")
        assert "A wrong class wins at side = left" in driver.text("tile")
        red = [np.rint(255 * np.array([0.85, 0.22, 0.22, 1])).tolist()]
        for side, fails in (("all", True), ("0", True), ("1", False)):
            colours = pixels(driver("slice_map", 0, side).plots["map0"]["image"]).reshape(-1, 4)
            assert (colours == red).all(axis=1).any() == fails
        assert "side = right" in driver.text("tile")
        assert driver("choose_map_axis", 0, 0).plots["map0"]["ticks"][0] == ("left", "right")
        assert "A real state produces" in driver("slice_map", 0, "all")("debug_tile", {}).text("why")


def test_a_loose_map_says_so_and_another_scene_does_not_lose_it(road):
    assert "but loose" in road.text("verdict")
    assert "Refine to a gap" in road.text("advice")
    tiling = road("halve_cell").store.tiler().state.tiling
    assert tiling.plan.cell == (4, 4)
    assert "8†" in road.text("sweep") and "4†" not in road.text("sweep")
    assert "verified" in road("choose_scene", "lidar").text("verdict")
    assert road("choose_scene", "road (from the file)").store.tiler().state.tiling is tiling


def test_a_scene_that_only_observes_is_called_not_certified_everywhere(simulator):  # noqa: F811
    with tiler(*simulator) as driver:
        for part in ("verdict", "map0-heading", "distribution-heading", "trusted-heading", "sweep", "tile"):
            assert "not certified" in driver.text(part).lower()
        assert driver.plots["map1"] == {"hidden": True}
        assert "Debug this tile" not in driver.text("tile")


def test_a_stopped_run_keeps_its_tiles_and_goes_on_and_a_result_opens_without_its_scene(bars):  # noqa: F811
    with tiler(*bars) as driver:
        bench, form = driver.store.tiler(), {"cell1": "0.004", "cell2": "0,001"}
        handle(driver.store, "run_tiles", [form])
        while bench.state.tiling.tiles < 150_000 or not bench.state.tiling.done:
            driver.look()
        driver("stop")
        assert bench.state.tiling.done > 0
        assert not (driver("run_tiles", form).store.tiler().state.tiling.status == Status.PENDING).any()
        assert "width in light is 'small'" in driver("run_tiles", {"cell1": "small"}).notices[-1]
        saved = DOWNLOADS["tiling"](driver("repeat_trial", 0).store)
    with Driver(worked_example()) as other:
        assert "as recorded" in other.drop(saved).text("verdict")
        assert "--scene" in other.text("tile")
        assert "broken.nc" in other.drop(("broken.nc", saved.data[:99])).notices[-1]


def test_a_proof_goes_back_into_the_map_and_a_claim_alone_does_not():
    scene, network = Noisy(), network_from_module(CANCELLING, (1, 2))
    with tiler(scene, network) as driver:
        before = driver.store.tiler().state.tiling
        place = before.bound[:, 0].argmax()
        assert driver("debug_tile", {"error": "0.1"}).store.tiler().state.tiling is before
        assert driver("finish").snapshot.verdict is Verdict.UNSAT
        after = driver.store.tiler().state.tiling
        assert 0.05 <= after.bound[place, 0] <= 0.1 < before.bound[place, 0]
        assert np.array_equal(np.delete(after.bound, place), np.delete(before.bound, place))
        driver.store.turn_to(Page.TILER)
        halves = driver("halve_cell").store.tiler().state.tiling
        assert (halves.bound[:, 0] <= 0.1).nonzero()[0].tolist() == [2 * place, 2 * place + 1]


def test_the_worst_regions_are_named_and_saved_as_data(road, road_result):
    assert "real error" in road.text("regions") and "from the scene's enclosure" in road.text("regions")
    first = road.store.tiler().painting.regions[0]
    assert (
        road("show_region", 0).store.tiler().painting.tile.sampled[0] == first.seen == road_result[2].lower[0]
    )
    with np.load(io.BytesIO(DOWNLOADS["worst_states"](road.store).data)) as worst:
        assert worst["states"][0].tolist() == list(first.state) and worst["inputs"].dtype == np.float32


def test_two_maps_share_a_colour_scale():
    maps = [finish(Noisy(), linear_network([[weight, 0]]), Plan()) for weight in (1.5, 1.1)]
    with Driver(worked_example(), QUICK) as driver:
        driver.drop(*zip(("before.nc", "after.nc"), map(tiling_bytes, maps), strict=True))
        assert driver.text("map0-heading") == "before.ncat most 1.08" and "after.nc" in driver.text(
            "map1-heading"
        )
        assert driver.text("map0-legend") == driver.text("map1-legend")
        brightest = [
            (pixels(driver.plots[name]["image"]) == BRIGHTEST).all(axis=2).any() for name in MAPS[:2]
        ]
        assert brightest == [True, False]
        assert "up to 1" in driver("compare_layer", 1).text("map0-heading")
        assert "Bound on error" in driver("compare_maps", "").text("map0-heading")
