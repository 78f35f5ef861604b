"""Answers, who found what, and the progress that outlasts a tab."""

import base64
import gzip
import re

import pytest

from tests.app.learn.test_lessons import course_with
from tests.app.tabs import Driver, proved
from tests.challenges import FIRST, LEAKS, OPINION, POTHOLE, SHIPPED, decisions, solution
from tests.random_problems import QUICK
from zonoscope.app.learn.course import load_course
from zonoscope.app.learn.lessons.answers import matches
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.challenges.grading import grade
from zonoscope.engine.traces import read_trace
from zonoscope.sample_models.course import FOLDER


def tab(home=None, course=None):
    return Driver(proved(), QUICK, home=home, course=course)


def asking(fact, exhibit, text="It is {FACT}."):
    question = f'question = {{ ask = "What?", answer = "{fact}", explanation = "So: {{{fact}}}." }}'
    return f'text = "{text.replace("FACT", fact)}"\n{exhibit}\n{question}\n'


def wide(half):
    return f"generators = {{ generators = [[{half}, 0], [0, 1]], reach = 100 }}"


@pytest.mark.parametrize(
    ("fact", "exhibit", "right", "wrong"),
    [
        ("area", wide(93.485), ["373.9", "373,9", "373.94", "374"], ["373.8", "370"]),
        ("lower0", wide(12.344), ["−12.34", "-12.3"], ["12.34", "-12"]),
        ("area", wide(937.56), ["3750", "3,750"], ["3751", "3.75"]),
        ("undecided", "relu = {}", ["yes", "1"], ["0"]),
    ],
)
def test_a_number_is_right_as_it_is_displayed(tmp_path, fact, exhibit, right, wrong):
    with tab(course=course_with(tmp_path, asking(fact, exhibit))) as page:
        assert f"It is {right[0]}." in page("start_lesson", "mine").text("learn-guide")
        for typed in right + wrong:
            reply = page("reset_step")("answer_question", {"answer": typed}).text("learn-guide")
            assert ("✓ Right" in reply, "Not quite" in reply) == (typed in right, typed in wrong), typed


def test_a_count_is_right_with_its_commas_and_never_rounded():
    assert [matches(it, 3754, 0) for it in ("3,754", "3754", "3750", "3.754")] == [True, True, False, False]
    assert matches("1,234,567", 1234567, 0) and matches("1.2e6", 1234567.8, 0.01)


def test_an_abstraction_is_right_by_its_name():
    assert [matches(it, 6, 0) for it in ("a₆", "a6", "a_6", "a₅")] == [True, True, True, False]


def made_by(page):
    return grade(SHIPPED[POTHOLE], read_trace(DOWNLOADS["trace"](page.store).data).trace).made_by


def test_who_found_a_counterexample_does_not_hang_on_a_note():
    with tab() as page:
        page("start_challenge", POTHOLE)("bookmark", 0, {"note": "mine"})("drag_input", 0.675, 0.6)
        assert page.snapshot.trace.bookmarks == {0: "mine"}
        assert made_by(page("bookmark", 0, {"note": "edited"})) == ("student",)
        page.drop(DOWNLOADS["trace"](page("remove_bookmark", 0).store))("check")
        assert made_by(page) == ("student",) and "Found by hand" in page.text("debug-guide")

        node, found = page("restart_challenge")("step").snapshot.refutation
        note = f"Tried by hand: ({', '.join(f'{value:.6g}' for value in found.inputs)})"
        assert made_by(page("bookmark", node, {"note": note})) == ("attack",)


def report_data(page):
    packed = re.search(rb'id="data"[^>]*>([^<]*)', DOWNLOADS["report"](page("export").store).data)[1]
    return gzip.decompress(base64.b64decode(packed)).decode()


def test_a_report_shows_only_the_hints_that_were_taken():
    with tab() as page:
        page("start_challenge", OPINION)
        for shown in ([False, False], [True, False], [True, True]):
            data = report_data(page)
            assert ["critical" in data, "influence" in data] == shown
            page("take_hint")
        assert "A real input" not in report_data(page("start_challenge", POTHOLE))


def course_of(folder, **files):
    """Each is a shipped challenge, under another title."""
    (folder / "challenges").mkdir(parents=True)
    (folder / "course.toml").write_text("format = 1\nshipped = false", encoding="utf-8")
    for name, (shipped, title) in files.items():
        text = (FOLDER / "challenges" / f"{shipped}.toml").read_text(encoding="utf-8")
        text = text.replace(f'title = "{SHIPPED[shipped].title}"', f'title = "{title}"')
        (folder / "challenges" / f"{name}.toml").write_text(text, encoding="utf-8")
    return load_course(folder)


def test_an_attempt_goes_by_its_problem_and_not_by_its_title(tmp_path):
    home = tmp_path / "home"
    with tab(home, course_of(tmp_path / "old", a=(OPINION, "Homework"))) as page:
        work = page("start_challenge", "a")("step").store.debug.state.moment.work
    course = course_of(tmp_path / "new", a=(LEAKS, "Homework"), b=(OPINION, "Renamed"))
    with tab(home, course) as page:
        assert page("start_challenge", "a").snapshot.fixes == 0
        assert page("start_challenge", "b").snapshot.fixes == 1
    with tab(home, course) as page:
        assert page("restore", work).store.learning.guide.name == "b" and "critical" not in page.text("why")


def test_ticks_answers_and_best_scores_outlast_the_tab(tmp_path):
    home, step = tmp_path / "home", asking("upper", "relu = {}")
    task = '[[step]]\ntitle = "Two"\ntext = "Go."\ntask = "Drag."\nuntil = { upper = 3 }\nrelu = {}\n'
    course = course_with(tmp_path, step + task)
    with tab(home, course) as page, tab(home, course) as beside:
        page("start_lesson", "mine")("answer_question", {"answer": "4"})
        beside("start_lesson", "mine", 2)("move_in_lesson", "upper", 3)
        (made,) = decisions(solution(FIRST).trace)
        page("start_challenge", FIRST)("select_neuron", *made.fix.neurons[0])("apply")
    with tab(home, course) as page:
        assert "2 of 2 done" in page.text("learn") and "your best: 1" in page.text("learn")
        assert "✓ RightSo: 4." in page("start_lesson", "mine").text("learn-guide")
        page("reset_step")
    with tab(home, course) as page:
        assert "1 of 2 done" in page.text("learn")
    with tab(home, course_with(tmp_path, step + task.replace("= 3", "= 2"))) as page:
        assert "done" not in page.text("learn").partition("Intervals")[0]


@pytest.mark.parametrize("damage", ["{", '{"entries": 3}', None])
def test_damaged_progress_is_passed_over(tmp_path, damage):
    course = course_with(tmp_path, asking("upper", "relu = {}"))
    with tab(tmp_path, course) as page:
        page("start_lesson", "mine")("answer_question", {"answer": "4"})
    file = tmp_path / "progress.json"
    file.write_text(damage or file.read_text(encoding="ascii").replace('"upper"', '"x"'), encoding="ascii")
    with tab(tmp_path, course) as page:
        assert "✓" not in page("start_lesson", "mine").text("learn-guide")
