"""Whole runs: their verdicts against an exact MILP, and their limits."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from tests import reference
from tests.random_problems import QUICK, random_problem, shifted, worked_example
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.proofs.snapshot import TreeSnapshot, Verdict
from zonoscope.engine.search.options import STRATEGIES, Options, Tactic
from zonoscope.engine.search.ranking import Obstacle
from zonoscope.engine.search.verify import verify
from zonoscope.engine.specs.problem import Problem


@cache
def close_call(seed: int) -> tuple[Problem, float]:
    """A random problem and its true margin: just above 0 for even seeds and just below for odd ones."""
    problem = random_problem(np.random.default_rng(seed))
    roots = map(SubProblem, range(len(problem.property.regions)))
    margin = -0.002 if seed % 2 else 0.01
    return shifted(problem, margin - min(min(reference.true_margins(problem, sub)) for sub in roots)), margin


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_verdicts_agree_with_an_exact_milp(strategy):
    verdicts, refined = Counter(), 0
    limit = 4 if strategy == "surgeon" else 16  # Its fixes are the slowest, and it needs the fewest.
    for seed in range(18):
        problem, margin = close_call(seed)
        result = verify(problem, Options(Tactic(strategy), QUICK, max_fixes=limit, timeout=None))
        verdicts[result.verdict] += 1
        refined += result.verdict is Verdict.UNSAT and result.fixes > 0
        assert result.verdict in (Verdict.UNKNOWN, Verdict.UNSAT if margin > 0 else Verdict.SAT)
        assert result.bound - 1e-4 <= margin <= TreeSnapshot.latest(result.trace).seen + 1e-4
        if found := result.counterexample:
            layers = reference.run(problem.network, found.inputs[None])
            assert reference.belongs(problem, SubProblem(found.region), layers)[0]
            goal = problem.property.regions[found.region].conditions[found.condition]
            assert reference.margins(goal, layers[-1])[0] <= 1e-12
    assert verdicts[Verdict.SAT] >= 6
    assert verdicts[Verdict.UNSAT] >= 2
    assert refined == 0 if strategy == "deepz" else refined >= 3


@pytest.mark.parametrize("limit", range(6))
def test_the_fix_limit_is_never_exceeded(limit):
    progress = []
    options = Options(Tactic("gradient"), max_fixes=limit)
    result = verify(worked_example(), options, progress=lambda trace: progress.append(trace.fixes))
    assert progress == list(range(1, min(limit, 4) + 1))
    assert result.fixes == min(limit, 4)
    assert result.verdict is (Verdict.UNKNOWN if limit < 4 else Verdict.UNSAT)
    assert (f"limit of {limit} fixes" in result.reason) == (result.limit == "max_fixes") == (limit < 4)


def test_surgeon_diagnoses_even_when_it_may_make_no_fix():
    result = verify(worked_example(), Options(Tactic("surgeon"), max_fixes=0))
    assert (result.verdict, result.fixes, result.critical) == (Verdict.UNKNOWN, 0, 2)


def test_a_real_counterexample_makes_the_input_critical():
    result = verify(shifted(worked_example(), -2.5), Options(Tactic("surgeon")))
    assert (result.verdict, result.fixes, result.critical) == (Verdict.SAT, 0, 0)


def test_a_strategy_that_is_stuck_says_why():
    assert verify(worked_example(), Options(Tactic("deepz"))).reason == Obstacle.NEVER_REFINES.value


def test_a_deadline_that_has_passed_gives_no_bound():
    result = verify(worked_example(), Options(timeout=1), started=-1e9)
    assert (result.verdict, result.bound) == (Verdict.TIMEOUT, -np.inf)


def test_ctrl_c_keeps_the_partial_trace():
    def press(trace):
        if trace.fixes == 2:
            raise KeyboardInterrupt

    result = verify(worked_example(), Options(Tactic("gradient")), progress=press)
    assert (result.verdict, result.fixes) == (Verdict.UNKNOWN, 2)
