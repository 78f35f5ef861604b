"""No setting passes between the person's own work, a lesson, a challenge and the playground."""

from tests.app.tabs import Driver, proved
from tests.challenges import FIRST
from tests.engine.traces.examples import QUICK
from tests.random_problems import worked_example
from zonoscope.app.learn.course import load_course
from zonoscope.engine import Options, Tactic, verify
from zonoscope.engine.traces import trace_bytes
from zonoscope.views.debug.models.node import HiddenHints

PLACES = {
    "own": ("show_page", "debug"),
    "lesson": ("start_lesson", "2-relu", 5),
    "challenge": ("start_challenge", FIRST),
    "other challenge": ("start_challenge", "3-the-pothole"),
    "playground": ("start_playground",),
}


def settings(page):
    view = page.store.debug.state
    return view.tactic, view.selection.intervals


def test_each_place_keeps_its_own_settings():
    with Driver(proved(), QUICK) as page:
        left = {}
        for place, strategy in zip(
            PLACES, ("deepz", "gradient", "random", "surgeon", "surgeon"), strict=True
        ):
            page(*PLACES[place])
            assert "challenge" not in place or settings(page) == (Tactic(), False)
            page("set_strategy", strategy)("set_k", len(left) % 3 + 1)
            left[place] = settings(page("toggle_intervals") if place in ("challenge", "playground") else page)
        assert len(set(left.values())) == len(PLACES)
        for place in ("challenge", "lesson", "playground", "own"):
            assert settings(page(*PLACES[place])) == left[place]
        assert list(page("show_page", "compare").store.compare.settings.offered.values())[-1] == Tactic(
            "auto"
        )


def test_a_problem_that_is_opened_in_a_lesson_has_the_persons_settings():
    with Driver(proved(), QUICK, Tactic("deepz")) as page:
        assert settings(page(*PLACES["lesson"])) == (Tactic(), True)
        assert settings(page("open_sample", "worked-example", {})) == (Tactic("deepz"), False)
        assert page.store.debug.state.hidden is HiddenHints.NONE
        assert settings(page("set_strategy", "random")("undo")) == (Tactic(), True)
        assert settings(page("redo")("show_page", "debug")) == (Tactic("random"), False)


def test_a_restored_attempt_keeps_its_strategy_to_itself(tmp_path):
    with Driver(proved(), QUICK, home=tmp_path) as page:
        page("start_challenge", FIRST)("set_strategy", "gradient")("step")
    with Driver(proved(), QUICK, home=tmp_path) as page:
        assert settings(page("start_challenge", FIRST))[0] == Tactic("gradient")
        assert settings(page("show_page", "debug"))[0] == Tactic()


def test_a_lessons_map_reaches_neither_another_lesson_nor_the_tiler_page(tmp_path, monkeypatch):
    monkeypatch.setattr("zonoscope.sample_models.scenes.road.Road.suggested_cell", (40.0, 40.0))
    monkeypatch.setattr("zonoscope.app.pages.tiler.session._COARSE_TO_FINE", (1,))
    for slow in ("detect", "advised_gap"):
        monkeypatch.setattr(f"zonoscope.app.pages.tiler.session.{slow}", lambda *_: None)
    (tmp_path / "lessons").mkdir()
    for name, table in (("a", "{ cell = 30 }"), ("b", "{}")):
        (tmp_path / "lessons" / f"{name}.toml").write_text(
            f'format = 1\ntitle = "A"\n[[step]]\ntitle = "B"\ntext = "{{cell}} wide"\ntiler = {table}',
            "utf-8",
        )
    with Driver(proved(), course=load_course(tmp_path)) as page:
        assert "30 wide" in page("start_lesson", "a")("set_tolerance", 1).text("tiler-guide")
        tiler = page.store.tiler()
        assert "40 wide" in page("start_lesson", "b").text("tiler-guide") and not tiler.state.tolerances
        assert page("show_page", "tiler")("choose_output", 1).store.tiler().state.label == "road"
        page("start_lesson", "a")("show_page", "learn")("show_page", "tiler")
        assert (tiler.state.label, tiler.state.output) == ("road", 1)


def test_a_trace_that_is_dropped_in_a_challenge_keeps_its_strategy_to_itself():
    options = Options(Tactic("gradient"), QUICK)
    data = trace_bytes(verify(worked_example(), options), options)
    with Driver(proved(), QUICK) as page:
        assert settings(page(*PLACES["challenge"]).drop(("run.zono", data)))[0] == Tactic("gradient")
        assert settings(page("undo"))[0] == Tactic()
