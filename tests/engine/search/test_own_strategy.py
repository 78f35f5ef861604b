"""A user's strategy chooses among sound fixes, and nothing that it does costs a bound or the trace."""

import math
import pickle
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from tests import reference
from tests.random_problems import QUICK, for_seeds, random_problem, worked_example
from tests.strategies import FAILURE, LOOK_AHEAD, write_fragile
from zonoscope.engine import (
    InputError,
    Options,
    Run,
    Strategy,
    Tactic,
    Verdict,
    check,
    load_strategy,
    load_trace,
    save_trace,
    verify,
)

WORKER = """
import pickle, sys
from zonoscope.engine import load_problem, verify
result = verify(load_problem("worked_example.onnx", "worked_example.vnnlib"), pickle.load(sys.stdin.buffer))
print(result.verdict, result.fixes)
"""


class Scoring(Strategy):
    def __init__(self, function):
        self.function = function

    def score(self, node):
        return self.function(node)


@pytest.fixture(scope="module")
def problem():
    return worked_example()


def with_scores(problem, function, **limits):
    return verify(problem, Options(Tactic(Scoring(function)), QUICK, **limits))


@for_seeds(4)
def test_spoiling_what_it_is_shown_changes_no_bound(seed):
    problem = random_problem(np.random.default_rng(seed))

    def draw(node):
        return np.random.default_rng([seed, len(node.fixes)]).random(len(node.fixes))

    def spoil(node):
        scores, diagnosis = draw(node), node.diagnosis()
        arrays = [diagnosis.margins, *(diagnosis.witness or ()), node.preview(node.fixes[0])]
        for layer in range(node.layers):
            arrays += vars(node.zonotope(layer)).values()
        for array in arrays:
            array[...] = 1e9
        node.fixes = ()
        return scores

    clean, spoilt = (with_scores(problem, function, max_fixes=4) for function in (draw, spoil))
    assert not spoilt.failed
    assert list(spoilt.trace.bound) == list(clean.trace.bound)
    for node in range(len(spoilt.trace.bound))[-2:]:
        least = min(reference.true_margins(problem, spoilt.trace.subproblem(node)))
        assert spoilt.trace.bound[node] <= least + 1e-6


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda node: None, "returned None"),
        (lambda node: node.fixes[0], "expected one number for each fix"),
        (lambda node: ["1"] * 5, "expected one number for each fix"),
        (lambda node: np.ones((5, 1)), "expected one number for each fix"),
        (lambda node: [1], "1 scores for 5 fixes"),
        (lambda node: [0, 1, math.nan, 3, 4], "NaN for node.fixes[2]"),
        (lambda node: (1 / 0 for _ in node.fixes), "(test_own_strategy.py, line"),
        (lambda node: sys.exit(3), "SystemExit: 3"),
        (lambda node: node.zonotope(99), "the layer is 99"),
    ],
)
def test_nonsense_ends_the_run_as_unknown(problem, function, cause):
    result = with_scores(problem, function)
    assert (result.verdict, result.failed) == (Verdict.UNKNOWN, True)
    assert "Scoring failed" in result.reason and cause in result.reason


def test_it_can_tighten_or_rule_everything_out(problem):
    tightened = with_scores(problem, lambda node: [fix.kind == "tighten" for fix in node.fixes])
    assert tightened.verdict is Verdict.UNSAT and Run(tightened).tree().nodes[0]["fix"] == "tighten"
    idle = with_scores(problem, lambda node: [-math.inf] * len(node.fixes))
    assert (idle.fixes, idle.failed, idle.reason) == (0, False, "the strategy rules out every fix")


def test_a_time_limit_inside_it_is_no_failure(problem):
    def dawdle(node):
        while True:
            node.zonotope()
            time.sleep(0.01)

    assert with_scores(problem, dawdle, timeout=0.3).verdict is Verdict.TIMEOUT


def test_a_run_goes_on_once_the_strategy_is_mended(problem):
    strategy = Scoring(lambda node: {}["key"])
    run = Run(problem, Tactic(strategy), QUICK)
    with pytest.raises(InputError) as raised:
        run.step()
    assert isinstance(raised.value.__cause__, KeyError)
    strategy.function = lambda node: [-position for position in range(len(node.fixes))]
    assert run.step() == (1, 2)


def test_a_file_that_names_it_never_imports_it(problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = Options(Tactic(load_strategy(write_fragile(tmp_path))), QUICK)
    result = verify(problem, options)
    assert (result.verdict, result.fixes, result.reason) == (Verdict.UNKNOWN, 1, FAILURE)
    save_trace(result, "run.zono", options)
    (tmp_path / "imported").unlink()
    with (tmp_path / "fragile.py").open("a", encoding="utf-8") as file:
        file.write("# Changed, so that any import would run it again.\n")

    saved = load_trace("run.zono")
    assert (saved.options.tactic.strategy, saved.result.reason) == ("fragile.py:Fragile", FAILURE)
    saved.trace.bound[1] = saved.trace.bound[2] = 1.0  # A false claim makes `check` refine.
    assert check(saved.trace).verdict is Verdict.UNSAT
    again = verify(problem, replace(saved.options, tactic=replace(saved.options.tactic, k=2)))
    assert again.fixes == 0 and "only named by a file" in again.reason
    with pytest.raises(InputError, match="unknown strategy"):
        Tactic("fragile.py:Fragile")
    assert not (tmp_path / "imported").exists()


def test_a_fresh_process_needs_only_the_options(tmp_path):
    copy = tmp_path / "mine.py"
    copy.write_bytes(LOOK_AHEAD.read_bytes())
    options = Options(Tactic(load_strategy(f"{copy}:LookAhead")))
    copy.unlink()
    worker = subprocess.run(
        [sys.executable, "-c", WORKER],
        input=pickle.dumps(options),
        cwd=LOOK_AHEAD.parents[1] / "sample_models" / "data",
        capture_output=True,
        check=True,
    )
    assert worker.stdout.split() == [b"unsat", b"1"]
