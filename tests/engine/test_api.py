import doctest
import math
from pathlib import Path

import numpy as np
import pytest

from tests.random_problems import laborious, worked_example
from zonoscope import engine
from zonoscope.engine import Options, Run, Search, Tactic, check, load_trace, save_trace, verify

DOCS = Path(__file__).parents[2] / "docs"
WITH_EXAMPLES = sorted(page for page in DOCS.rglob("*.md") if "\n>>> " in page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, own_code):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZONOSCOPE_HOME", str(tmp_path))
    failed, tried = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("name", engine.__all__)
def test_each_public_name_exists_and_is_documented(name):
    assert getattr(engine, name).__name__ == name
    assert getattr(engine, name).__doc__
    assert f"\n::: zonoscope.engine.{name}\n" in (DOCS / "reference/api.md").read_text(encoding="utf-8")


def test_a_verdict_is_sought_by_auto_and_a_run_is_stepped_by_surgeon():
    assert verify(laborious(3), Options(max_fixes=1)).trace.decision(0).author.name == "auto"
    assert Run(worked_example()).tactic == Tactic() == Tactic("surgeon")


def test_a_check_that_runs_out_of_time_confirms_nothing():
    checked = check(verify(worked_example()).trace, timeout=0)
    assert (checked.verdict, checked.stood, checked.limit, checked.fixes) == ("timeout", False, "timeout", 0)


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


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda problem: Options("auto"), "the tactic is 'auto': expected an instance of Tactic"),
        (lambda problem: Options(Tactic(), 3), "the search is 3"),
        (lambda problem: Options(max_fixes=2.5), "the fix limit is 2.5"),
        (lambda problem: Options(max_fixes=math.nan), "the fix limit is nan"),
        (lambda problem: Tactic(k=1.5), "k is 1.5: expected a whole number"),
        (lambda problem: Search(steps=2.5), "steps is 2.5"),
        (lambda problem: verify(problem, Tactic("auto")), "instance of Options"),
        (lambda problem: verify(problem.network), "instance of Problem"),
        (lambda problem: Run(problem, "gradient").step(), "instance of Tactic"),
        (lambda problem: check(Run(problem).result), "instance of ProofTree"),
        (lambda problem: save_trace(Run(problem), "never.zono"), "instance of ProofTree"),
    ],
)
def test_a_mistaken_argument_is_named(act, cause):
    with pytest.raises(engine.InputError, match=cause):
        act(worked_example())


def test_saved_options_repeat_a_run_with_numpys_seed_and_infinite_limits(tmp_path):
    options = Options(Tactic("random"), Search(np.int64(1)), math.inf, math.inf, math.inf)
    result = verify(worked_example(), options)
    save_trace(result, tmp_path / "run.zono", options)
    saved = load_trace(tmp_path / "run.zono")
    assert saved.options == Options(Tactic("random"), Search(1), None, None, None)
    assert verify(saved.trace.problem, saved.options).trace.bound == result.trace.bound
