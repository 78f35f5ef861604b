"""Going between lessons, challenges, the playground and the pages."""

import threading
from contextlib import contextmanager

import pytest

from tests.app.tabs import Driver
from tests.challenges import FIRST
from tests.engine.traces.examples import QUICK, sample
from zonoscope.app.learn.course import load_course
from zonoscope.app.session.actions import handle
from zonoscope.app.session.worker import Order
from zonoscope.views.debug.models.node import HiddenHints


@pytest.fixture
def page():
    with Driver(sample("worked-example"), QUICK) as driver:
        yield driver


@contextmanager
def held(page):
    """Requests are sent while the worker is held up, as on a busy server."""
    free = threading.Event()
    page.store.debug.worker.order(Order(lambda _: free.wait(30)))
    yield lambda name, *arguments: handle(page.store, name, arguments)
    free.set()
    page.settle()


def test_undo_stays_inside_a_step_whose_work_is_not_kept(page):
    bench = page("step").store.debug
    assert page("start_lesson", "2-relu", 5)("undo").store.debug.state.hidden is HiddenHints.DIAGNOSIS
    assert page("open_sample", "classifier", {}).store.debug.state.hidden is HiddenHints.NONE
    assert page("undo").store.debug.state.hidden is HiddenHints.DIAGNOSIS
    assert page("step").snapshot.fixes == 1 and len(page.store.recovery.kept()) == 1
    assert page("show_page", "debug").snapshot.fixes == 1
    assert page("undo").snapshot.fixes == 0
    assert (bench.state.hidden, bench.overseer) == (HiddenHints.NONE, None)


def test_no_way_out_of_a_challenge_gives_its_answer_away(page):
    own = page.snapshot.trace.problem
    page("start_challenge", "3-the-pothole")("start_challenge", FIRST)("undo")
    assert (page.snapshot.trace.problem.name, page.store.debug.state.hidden) == (
        "First cut",
        HiddenHints.DIAGNOSIS,
    )
    assert (
        page("start_challenge", "3-the-pothole")("show_page", "debug")("undo").snapshot.trace.problem is own
    )
    assert page("start_challenge", "3-the-pothole").snapshot.refutation is None


def test_a_restored_attempt_goes_on_inside_its_challenge(tmp_path):
    with Driver(own := sample("worked-example"), QUICK, home=tmp_path) as page:
        page("start_challenge", "3-the-pothole")("select_neuron", 0, 0)("apply")
        assert page.store.learning.session.own_state.moment.trace.problem is own
    with Driver(own, QUICK, home=tmp_path) as page:
        page("restore", page.store.recovery.kept()[0].work)
        assert (page.snapshot.fixes, page.snapshot.refutation) == (1, None)
        assert "1 fixpar 2" in page.text("debug-guide")
    with Driver(own, QUICK, home=tmp_path) as page:
        assert page("start_challenge", "3-the-pothole").snapshot.fixes == 1


def test_a_live_step_is_found_as_it_was_left_until_it_is_reset(page):
    page("start_lesson", "4-refinement", 1)("step")("step")("next_step", 1)
    assert page.snapshot.fixes == 0
    assert "Fixes so far: 2." in page("next_step", -1).text("debug-guide")
    assert page("undo")("step")("step").snapshot.trace.decision(2).author.name == "gradient"
    assert page("reset_step").snapshot.fixes == 0


def test_a_pad_is_found_as_it_was_left_until_it_is_reset(page):
    page("start_lesson", "2-relu")("move_in_lesson", "lower", -1)("next_step", 1)("next_step", -1)
    assert "from −1 to 4" in page.text("learn-guide") and "A zonotope cannot bend" in page.text("learn-guide")
    shown = page("move_in_lesson", "lower", 2).text("learn-guide")
    assert "Done before" in shown and "A zonotope cannot bend" not in shown
    assert "from 1 to 4" in page("reset_step").text("learn-guide") and "Try it" in page.text("learn-guide")


@pytest.mark.parametrize("onward", [("start_challenge", FIRST), ("open_sample", "worked-example", {})])
def test_a_lessons_strategy_ends_with_it(page, onward):
    page("set_strategy", "random")("start_lesson", "4-refinement", 1)(*onward)("show_page", "debug")
    assert page.store.debug.state.tactic.strategy == "random"


def test_work_comes_back_as_it_was_when_the_lesson_took_the_page(page):
    with held(page) as send:
        send("step")
        send("start_lesson", "2-relu", 1)
    page("turn_step", 4)
    with held(page) as send:
        send("show_page", "learn")
        send("start_lesson", "4-refinement", 1)
    assert page("show_page", "debug").snapshot.verdict == "unsat"
    assert page.store.debug.state.tactic.strategy == "surgeon"


@pytest.mark.parametrize("passed", [("start_lesson", "2-relu", 5), ("start_challenge", FIRST)])
def test_a_guide_that_is_left_before_it_opens_opens_nothing(page, passed):
    moment = page("start_playground")("step").store.debug.state.moment
    with held(page) as send:
        send(*passed)
        send("start_playground")
    view = page.store.debug.state
    assert (view.moment, view.hidden, view.moves) == (moment, HiddenHints.NONE, None)


def test_a_step_has_its_own_cell_after_another_map_was_shown(tmp_path):
    (tmp_path / "lessons").mkdir()
    (tmp_path / "lessons" / "map.toml").write_text(
        'format = 1\ntitle = "A"\n[[step]]\ntitle = "B"\ntext = "{cell} wide"\n'
        "tiler = { cell = 40, cells = [30] }",
        encoding="utf-8",
    )
    with Driver(sample("worked-example"), course=load_course(tmp_path)) as page:
        assert "30 wide" in page("start_lesson", "map")("move_in_lesson", "cell", 30).text("tiler-guide")
        tiler = page.store.tiler()
        tiler.show("other", lambda state=tiler.state: (state.scene, state.tiling))
        assert "40 wide" in page.settle()("reset_step").text("tiler-guide")
