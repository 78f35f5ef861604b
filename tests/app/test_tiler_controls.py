"""The Tiler page's controls tell the truth about the map on screen."""

import re
import threading
import time

import pytest

from tests.app.tabs import Driver, proved
from tests.random_problems import QUICK
from tests.scenes import Bars, bars, bars_file  # noqa: F401
from zonoscope.app.pages.tiler import atlas
from zonoscope.app.pages.tiler import session as bench
from zonoscope.app.pages.tiler.state import TilerStart
from zonoscope.app.session.actions import handle
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.errors import InputError
from zonoscope.engine.tiler.forecast import Forecast
from zonoscope.engine.tiler.plan import Plan
from zonoscope.engine.tiler.run import run_tiles
from zonoscope.engine.tiler.tiles import Status
from zonoscope.sample_models.scenes import SCENES, shipped_network
from zonoscope.views.tiler.cost import cost
from zonoscope.views.tiler.sweep import Trial


def opened(scene, network, cell):
    *_, result = run_tiles(scene, network, Plan(cell))
    return Driver(proved(), QUICK, tiler=TilerStart(scene, network, result))


@pytest.fixture
def page(bars):  # noqa: F811
    with opened(*bars, (0.2,)) as driver:
        yield driver


@pytest.fixture
def held(monkeypatch):
    """No run gets as far as its first map. It is set once one has begun."""
    begun = threading.Event()

    def waiting(scene, network, plan, resume, check_cancelled):
        begun.set()
        while True:
            check_cancelled()
            time.sleep(0.002)

    monkeypatch.setattr(bench, "run_tiles", waiting)
    return begun


def picked(page):
    (value,) = re.findall(r'<option value(?:="([^"]*)")? selected', page.html["title"])
    return value


def fields(page):
    """The markup of each field. A browser leaves what was entered in one until this changes."""
    return re.findall(r"<(?:input|select)[^>]*>", page.html["title"] + page.html["controls"])


@pytest.mark.parametrize("ending", [("stop",), ("choose_scene", "bars (from the file)")])
def test_the_picker_goes_back_to_the_map_on_screen(held, page, ending):
    handle(page.store, "choose_scene", ["lidar"])
    assert held.wait(30) and page.look() and picked(page) == "lidar"
    assert picked(page(*ending)) == page.store.tiler().state.label == "bars (from the file)"


def test_with_no_map_the_picker_names_no_scene(held):
    with Driver(proved(), QUICK) as page:
        handle(page.store, "show_page", ["tiler"])
        assert page.look() and picked(page) == "road"
        assert picked(page("stop")) == ""


def test_every_field_is_reset_by_a_stop_an_error_or_a_file_and_by_nothing_else(page, monkeypatch):
    def unreadable(_):
        raise InputError("no such network")

    monkeypatch.setattr(page.store.tiler(), "_shipped_network", unreadable)
    saved = DOWNLOADS["tiling"](page.store)
    for action in (
        lambda: page("stop"),
        lambda: page("run_tiles", {"cell1": "small"}),
        lambda: page("run_tiles", {"cell1": "1e-12"}),
        lambda: page("set_probe", "noise", "-1"),
        lambda: page("choose_scene", "lidar"),
        lambda: page("choose_scene", "one that is gone"),
        lambda: page.drop(saved),
    ):
        before = fields(page)
        action()
        assert before and not set(before) & set(fields(page))
        assert picked(page) == page.store.tiler().state.label
    assert fields(page) == fields(page("jump_to_worst")("set_probe", "noise", "0.1"))


def test_the_end_of_the_tolerance_slider_trusts_the_whole_map():
    with opened(SCENES["road"], shipped_network(SCENES["road"]), (20, 20)) as page:
        greatest = page.store.tiler().state.tiling.upper
        assert any(float(f"{bound:.3g}") < bound for bound in greatest)  # To the nearest, one falls short.
        for output, bound in enumerate(greatest):
            end = re.search(r'max="([^"]*)"', page("choose_output", output).html["tolerance"])[1]
            assert "100% of all" in page("set_tolerance", end).text("trusted-heading")
            assert bound <= float(end) < 1.01 * bound


def test_refine_says_what_it_will_cost(bars, monkeypatch):  # noqa: F811
    monkeypatch.setattr(Bars, "suggested_cell", (1, 0.1, 0.1))
    with opened(*bars, (0.2,)) as page:
        said = re.search(r"gap of 0.01about ([\d,]+) tiles in \d+ s", page.text("advice"))[1]
        bounded = page("tighten_map").store.tiler().state.tiling.bounded
        assert int(said.replace(",", "")) == pytest.approx(bounded, rel=0.5)
        assert "already computed" in page("repeat_trial", 0).text("advice")


@pytest.mark.parametrize(
    ("forecast", "done", "words"),
    [
        (Forecast(61_234, 14.2, False), 0, "about 61,000 tiles in 14 s"),
        (Forecast(60_000, 600, False), 15_000, "about 45,000 more tiles in 8 min"),
        (Forecast(60_000, 600, False), 70_000, "already past its estimate"),
        (Forecast(5_300_000, 11_000, True), 0, "about 5,300,000 tiles in 3 h, to the limit on tiles"),
    ],
)
def test_a_cost_in_words(forecast, done, words):
    stopped = Trial(Plan(gap=1), done, 1.0, (), False, 0.5, done) if done else None
    assert f">{words}<" in str(cost(forecast, stopped))


def test_a_class_works_out_an_estimate_once(bars, monkeypatch):  # noqa: F811
    asked, (*_, earlier) = [], run_tiles(*bars, Plan((0.4,)))
    monkeypatch.setattr(atlas, "forecast", lambda *_: asked.append(1) or Forecast(1, 1, False))
    for shared, count in ((atlas.Atlas(bars[1]), 1), (atlas.Atlas(None), 3)):
        for _ in range(2):
            shared.forecast(bars[0], earlier, Plan(gap=0.1), never_cancel)
        assert len(asked) == count


def test_a_failed_tile_of_the_far_lidar_opens_in_the_debugger_with_a_real_state():
    scene = SCENES["lidar-far"]
    with opened(scene, shipped_network(scene), (10, 30)) as page:
        assert "Errors found" in page.text("verdict")
        assert page.store.tiler().painting.tile.status == Status.FAILED
        assert "A real state produces" in page("debug_tile", {}).text("why")
