import doctest
from pathlib import Path

import pytest

from zonoscope import engine

PAGE = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.mark.parametrize("page", ["api.md", "own-strategy.md", "notebooks.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZONOSCOPE_HOME", str(tmp_path))
    failed, tried = doctest.testfile(str(PAGE.with_name(page)), module_relative=False, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("name", engine.__all__)
def test_each_public_name_exists_and_is_documented(name):
    assert getattr(engine, name).__name__ == name
    assert f"\n| `{name}" in PAGE.read_text(encoding="utf-8")


def test_other_names_do_not_exist():
    assert not hasattr(engine, "refine")


@pytest.mark.parametrize(
    ("lower", "upper", "classes", "cause"),
    [
        ([0, 0], [1], 2, "2 lower bounds and 1 upper"),
        ([0, 2], [1, 1], 2, "input 1 has the range 2.0 to 1.0"),
        ([0], [float("nan")], 2, "input 0"),
        ([0], [1], 1, "at least 2"),
    ],
)
def test_class_wins_refuses_a_bad_box(lower, upper, classes, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.class_wins(lower, upper, 0, classes)
