"""Lessons and courses, without a browser."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.app.tabs import Driver
from zonoscope.app.learn.course import load_course, shipped_course
from zonoscope.app.learn.lessons import settings
from zonoscope.app.learn.lessons.answerable import obstacles
from zonoscope.app.learn.lessons.format import Demand
from zonoscope.engine import Run, save_trace
from zonoscope.engine.errors import InputError
from zonoscope.engine.sketches.relu import ReluSketch
from zonoscope.sample_models.catalogue import find_sample

ROOT = Path(__file__).parents[3]
HEAD = 'format = 1\ntitle = "Mine"\nsummary = "A lesson."\n[[step]]\ntitle = "One"\n'


@pytest.fixture(scope="module")
def problem():
    return find_sample("worked-example").problem()


def course_with(folder, text, encoding="utf-8"):
    (folder / "lessons").mkdir(exist_ok=True)
    (folder / "lessons" / "mine.toml").write_text(HEAD + text, encoding=encoding, newline="\r\n")
    return load_course(folder)


def test_each_shipped_lesson_has_a_task_and_a_question():
    lessons = shipped_course().lessons.values()
    assert len(lessons) == 5
    for lesson in lessons:
        assert all(step.task for step in lesson.steps)
        assert any(step.question for step in lesson.steps)


def test_the_lowest_parallelogram_on_offer_is_the_right_choice():
    choices = shipped_course().lessons["2-relu"].steps[1].question.choice
    heights = [ReluSketch(*map(float, it.text.replace("−", "-").split(" to "))).height for it in choices]
    assert [choice.right for choice in choices] == [height == min(heights) for height in heights]


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        (settings.Generators, "generators = {}"),
        (settings.Relu, "relu = {}"),
        (settings.Witness, 'witness = { sample = "worked-example" }'),
        (settings.Debug, 'debug = { sample = "worked-example" }'),
        (settings.Tiler, "tiler = { cell = 40 }"),
    ],
)
def test_every_fact_is_supplied_and_documented(tmp_path, problem, kind, table):
    text = " ".join(f"{name}={{{name}}}" for name in kind.facts)
    with Driver(problem, course=course_with(tmp_path, f'text = "{text}"\n{table}')) as tab:
        tab("start_lesson", "mine")
        shown = tab.text(f"{tab.store.page}-guide")
        walk = tab.store.learning.guide
        facts = walk.exhibit.facts()
    assert set(facts) == set(kind.facts)
    goal = {name: Demand(equals=fact) for name, fact in facts.items() if fact is not None}
    step = walk.lesson.steps[0].model_copy(update={"until": goal})
    assert obstacles(replace(walk.lesson, steps=(step,))) == []
    assert "…" not in shown
    manual = (ROOT / "docs/how-to/lessons.md").read_text(encoding="utf-8")
    assert [name for name in (*kind.facts, *kind.model_fields) if f"`{name}`" not in manual] == []
    if kind is settings.Debug:
        assert "root_bound=−1.94 interval_bound=2" in shown
        assert "critical=2 root_cause=1 witness_margin=−1" in shown
        assert "surgeon_fixes=1 gradient_fixes=4" in shown


def test_the_lesson_in_the_manual_works(tmp_path, problem):
    manual = (ROOT / "docs/how-to/lessons.md").read_text(encoding="utf-8")
    (tmp_path / "lessons").mkdir()
    (tmp_path / "lessons" / "first.toml").write_text(
        re.search(r"```toml\n(.*?)```", manual, re.S)[1], "utf-8"
    )
    with Driver(problem, course=load_course(tmp_path)) as tab:
        tab("start_lesson", "first")("answer_question", {"answer": "2"})
        assert tab.notices == ["no question has been asked yet"]
        tab("step")("answer_question", {"answer": "two"})
        assert "expected a number" in tab.notices[-1]
        assert "Not quite" in tab("answer_question", {"answer": "3"}).text("debug-guide")
        assert "Right" in tab("answer_question", {"answer": "2"}).text("debug-guide")
        assert tab.store.learning.progress("first")[0].complete


def test_a_teachers_folder_comes_first_with_its_files_and_bookmarks(tmp_path, problem):
    run = Run(problem)
    run.step()
    result = run.result
    result.trace.bookmark(2, "<img src=x> *both* {bound}")
    (tmp_path / "traces").mkdir()
    save_trace(result, tmp_path / "traces" / "demo.zono")
    (tmp_path / "traces" / "._demo.zono").write_bytes(b"macOS")
    for suffix in ("onnx", "vnnlib"):
        shutil.copy(ROOT / "sample_models" / "data" / f"worked_example.{suffix}", tmp_path / f"own.{suffix}")
    text = 'text = "<b>é</b> [a](http://x) **{bound}**"\n'
    course = course_with(
        tmp_path, text + 'debug = { network = "../own.onnx", property = "../own.vnnlib" }', "utf-16"
    )
    assert list(course.lessons)[:2] == ["mine", "1-zonotopes"]
    with Driver(problem, course=course) as tab:
        assert "Mine" in tab("show_page", "learn").text("learn")
        assert "<b>é</b> [a](http://x) −1.94" in tab("start_lesson", "mine").text("debug-guide")
        shown = tab("start_lesson", "demo.zono").text("debug-guide")
        assert "<img src=x> *both* {bound}" in shown
        assert tab.store.debug.state.selection.node == 2
        assert "unchecked" in tab.text("verdict")
    (tmp_path / "course.toml").write_text('format = 1\ntitle = "Week 3"\nshipped = false', encoding="utf-8")
    course = load_course(tmp_path)
    assert (course.title, list(course.lessons), course.challenges) == ("Week 3", ["mine"], {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('text = "a"', "step 1: expected exactly one of the tables"),
        ('txet = "a"\nrelu = {}', "step 1, txet: there is no such key"),
        ('text = "{hieght}"\nrelu = {}', "there is no fact 'hieght' here"),
        ('text = "a"\nrelu = { slope = 2 }', "step 1, relu, slope: expected less than or equal to 1"),
        ('text = "a"\nrelu = { lower = nan }', "step 1, relu, lower"),
        ('text = "a"\ntask = "b"\nrelu = {}', "task and until go together"),
        (
            'text = "a"\nrelu = {}\nquestion = { ask = "?", explanation = "!", choice = [{ text = "x" }] }',
            "no choice",
        ),
        ('text = "a"\ndebug = { sample = "nothing" }', "step 1: there is no sample 'nothing'"),
        ('text = "a"\ndebug = { network = "a.onnx", property = "b" }', "step 1: a.onnx: file not found"),
        ('text = "a"\ndebug = { sample = "classifier", layer = 9 }', "layer is 9: expected 0 to 5"),
        ('text = "a"\ndebug = { sample = "classifier", strategy = "os:system" }', "expected one of deepz"),
        ('text = "a"\ndebug = { sample = "classifier", tool = "shift" }', "needs an MNIST sample"),
        ('text = "a"\ntiler = { scene = "os:system" }', "there is no scene"),
        ('text = "a"\ntiler = { cells = [0.1] }', "the cell 0.1 makes 960,000 tiles"),
        (
            'text = "a"\ntask = "b"\nuntil = { verdict = "proved" }\ndebug = { sample = "classifier" }',
            "must be one of: verified, refuted, not proved",
        ),
        ('text = "a"\ntask = "b"\nuntil = { height = {} }\nrelu = {}', "expected a value, or a range"),
        ('text = "a\n', "it is not valid TOML"),
    ],
)
def test_a_slip_in_a_lesson_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=r"^mine\.toml: .*" + re.escape(message)):
        course_with(tmp_path, text)


def test_a_folder_with_no_course_is_refused(tmp_path):
    with pytest.raises(InputError, match="it holds no course"):
        load_course(tmp_path)


def test_an_earlier_proof_does_not_do_a_later_task_and_progress_is_kept(problem):
    with Driver(problem) as tab:
        tab("step")("start_lesson", "4-refinement", 2)
        assert "Try it" in tab.text("debug-guide")
        tab("select_neuron", 3, 1)("apply")
        assert "Try it" in tab.text("debug-guide")
        tab("reset_step")("select_neuron", 1, 0)("apply")("answer_question", 1)
        assert "no longer shows this step" in tab("open_sample", "classifier", {}).text("debug-guide")
        assert "1 of 4 done" in tab("show_page", "learn").text("learn")
        assert "Spiral" in tab("show_page", "debug").text("title")


def test_a_task_is_not_done_by_means_that_would_make_its_words_untrue(problem):
    with Driver(problem) as tab:
        tab("start_lesson", "1-zonotopes", 3)("move_in_lesson", "generator0", 0.5, 2)
        assert tab.store.learning.guide.look()["waste"] > 2 and "Try it" in tab.text("learn-guide")
        tab("start_lesson", "4-refinement", 1)("set_strategy", "surgeon")("step")
        assert tab.snapshot.verdict == "unsat" and "Try it" in tab.text("debug-guide")
        tab("start_lesson", "2-relu", 5)("step")("select_layer", 5)
        assert "DeepZ bounds the margin by −1.94" in tab.text("debug-guide")


def test_handles_stay_on_the_board_whatever_is_sent(problem):
    with Driver(problem) as tab:
        tab("start_lesson", "1-zonotopes", 2)
        for name in ("generator0", "generator1", "generator2", "centre"):
            tab("move_in_lesson", name, 1e308, -1e308)
        assert tab.notices == []
        assert tab.store.learning.guide.exhibit.facts()["area"] == 0
        tab("move_in_lesson", "generator9", 0, 0)("move_in_lesson", "centre", "nan", 0)
        assert len(tab.notices) == 2
