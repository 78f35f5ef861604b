"""The files of a course: format 1 opens for good, and a newer one says that it is."""

import shutil
from pathlib import Path

import pytest

from tests.app.tabs import Driver
from zonoscope.app.learn.course import load_course
from zonoscope.engine.challenges.sameness import difference
from zonoscope.engine.errors import InputError
from zonoscope.sample_models.catalogue import find_sample

FOLDER = Path(__file__).with_name("format-1")


def test_format_1_opens_and_means_what_it_did():
    course, problem = load_course(FOLDER), find_sample("worked-example").problem()
    assert (course.title, list(course.lessons), list(course.tours)) == ("Format 1", ["all"], ["proof.zono"])
    assert [difference(each.problem, problem) for each in course.challenges.values()] == [None] * 3
    with Driver(problem, course=course) as tab:
        assert "The set {x} has the area 8." in tab("start_lesson", "all").text("learn-guide")
        tab("move_in_lesson", "angle", 45)("answer_question", {"answer": "8.05"})
        assert "The height is 1.5." in tab("next_step", 1)("answer_question", 0).text("learn-guide")
        assert "It is verified." in tab("next_step", 1)("next_step", 1).text("debug-guide")
        assert [step.complete for step in tab.store.learning.progress("all")] == [True] * 4 + [False] * 2
        assert tab.notices == []


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        *(
            (name, "format = 1", "format = 2\nnew = 1", "it has the format 2, .* a newer release")
            for name in ("course.toml", "lessons/all.toml", "challenges/listed.toml")
        ),
        ("course.toml", "format = 1", "format = true", "expected format = 1"),
        ("course.toml", "*key*", "{key}", "a summary has no facts"),
        ("lessons/all.toml", "../challenges/net", "../../net", "expected a path inside the folder week"),
        ("lessons/all.toml", "../challenges/net", "C:/net", "expected a path inside the folder week"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(tmp_path, name, old, new, cause):
    path = shutil.copytree(FOLDER, tmp_path / "week") / name
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"^{path.name}: .*{cause}"):
        load_course(tmp_path / "week")
