import doctest
from pathlib import Path

import pytest

from zonoscope import engine

PAGE = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("name", engine.__all__)
def test_each_public_name_exists_and_is_documented(name):
    assert getattr(engine, name).__name__ == name
    assert f"\n| `{name}" in PAGE.read_text(encoding="utf-8")


def test_other_names_do_not_exist():
    assert not hasattr(engine, "refine")
