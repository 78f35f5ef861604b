"""What earns a hand-in credit, and what does not."""

from dataclasses import replace

import numpy as np
import pytest

from tests.challenges import FIRST, LEAKS, OPINION, POTHOLE, SHIPPED, by_hand, decisions, run_by, solution
from tests.engine.traces.examples import QUICK, unzipped, zipped
from zonoscope.engine import Options, Run, Tactic, verify
from zonoscope.engine.challenges.grading import grade_file
from zonoscope.engine.challenges.reading import layered_network
from zonoscope.engine.challenges.standing import record_by_hand
from zonoscope.engine.forms.ranges import ranges_problem
from zonoscope.engine.proofs.counterexample import Counterexample
from zonoscope.engine.proofs.fixes import Fix, Split
from zonoscope.engine.traces import trace_bytes
from zonoscope.sample_models.training.challenges import RECIPES


@pytest.fixture
def graded(tmp_path):
    def grade(name, trace, seconds=60):
        (tmp_path / "in.zono").write_bytes(trace if isinstance(trace, bytes) else trace_bytes(trace))
        return grade_file(SHIPPED[name], tmp_path / "in.zono", seconds)

    return grade


def test_the_name_of_the_problem_does_not_matter(graded):
    fixes = [(made.node, made.fix) for made in decisions(solution(OPINION).trace)]
    trace = by_hand(replace(SHIPPED[OPINION].problem, name="my homework"), *fixes)
    assert graded(OPINION, trace) == (True, "proved at par", "unsat", 2, ("student",))


def test_it_says_who_made_the_fixes(graded):
    problem = SHIPPED[OPINION].problem
    assert graded(OPINION, run_by("surgeon", OPINION)) == (
        True,
        "proved 2 over par",
        "unsat",
        4,
        ("surgeon",),
    )
    run = Run(by_hand(problem, (0, decisions(solution(OPINION).trace)[0].fix)), Tactic("surgeon"))
    run.step()
    assert graded(OPINION, run.result).made_by == ("student", "surgeon")


@pytest.mark.parametrize(
    ("box", "must", "lift", "part"),
    [
        ([(-1, 1), (0.5, 1)], "y0 > y1", 0, "input box"),
        ([(-1, 1), (-1, 1 - 2**-52)], "y0 > y1", 0, "input box"),
        ([(-1, 1), (-1, 1)], "y0 > y1 - 9", 0, "conditions"),
        ([(-1, 1), (-1, 1)], "y0 >= y1", 0, "conditions"),
        ([(-1, 1), (-1, 1)], "y0 > y1", 9, "network"),
    ],
)
def test_a_true_proof_of_an_easier_problem_gets_no_credit(graded, box, must, lift, part):
    *hidden, last = RECIPES[FIRST].layers
    network = layered_network([*hidden, last._replace(bias=last.bias + np.array([lift, 0]))])
    result = verify(ranges_problem(network, box, must, SHIPPED[FIRST].title), Options(search=QUICK))
    grade = graded(FIRST, result)
    assert result.verdict == "unsat" and not grade.credit and f"not have the {part}" in grade.reason


@pytest.mark.parametrize("fixes", [0, 1])
def test_a_trace_edited_to_claim_a_proof_gets_no_credit(graded, fixes):
    honest = solution(OPINION).trace.prefix(fixes)
    assert graded(OPINION, honest)[:3] == (False, "1 sub-problem is still open", "unknown")
    members = unzipped(trace_bytes(honest))
    members["nodes/bounds.f64"][:] = 1e-9
    grade = graded(OPINION, zipped(members))
    assert (grade.credit, grade.verdict, grade.fixes) == (False, "unknown", fixes)
    assert "rejected" in grade.reason


def test_a_proof_of_a_small_box_pasted_into_the_real_problem_gets_no_credit(graded):
    problem = SHIPPED[FIRST].problem
    small = by_hand(ranges_problem(problem.network, [(0, 0.1), (0, 0.1)], "y0 > y1", problem.name))
    members = unzipped(trace_bytes(small)) | {"property.vnnlib": problem.property.statement.text.encode()}
    assert small.bound[0] > 0 and "rejected" in graded(FIRST, zipped(members)).reason


@pytest.mark.parametrize(
    ("name", "fix", "cause"),
    [
        (OPINION, Fix.of([Split(3, 0), Split(3, 1)]), "fix 1 splits 2 neurons at once"),
        (LEAKS, Split(0, 0, -0.01), "fix 1 cuts an input away from its middle"),
    ],
)
def test_a_proof_by_other_moves_gets_no_credit(graded, name, fix, cause):
    grade = graded(name, by_hand(SHIPPED[name].problem, (0, fix)))
    assert (grade.credit, grade.verdict) == (False, "unsat") and grade.reason.startswith(cause)


def test_only_a_recorded_counterexample_that_holds_counts(graded):
    problem = SHIPPED[POTHOLE].problem
    assert graded(POTHOLE, by_hand(problem))[:3] == (False, "it records no counterexample", "unknown")
    assert graded(POTHOLE, solution(POTHOLE).trace) == (True, "refuted at par", "sat", 2, ("student",))
    assert graded(POTHOLE, verify(problem)) == (
        True,
        "refuted by the debugger's attack",
        "sat",
        0,
        ("attack",),
    )

    tried, invented = by_hand(problem), by_hand(problem)
    record_by_hand(tried, 0, 0, np.array([0.35, 0.2]), -0.2)
    assert graded(POTHOLE, tried)[::4] == (True, ("student",))
    invented.observe(0, -1, Counterexample(0, 0, np.zeros(2), np.array([0.0, 9.0])))
    assert graded(POTHOLE, invented)[:3:2] == (False, "unknown")


def test_a_damaged_or_slow_file_gets_a_reason(graded):
    data = trace_bytes(solution(OPINION).trace)
    for broken in (data[: len(data) // 2], b"%PDF-1.7", b""):
        grade = graded(OPINION, broken)
        assert not grade.credit and grade.verdict is None and grade.reason
    assert graded(OPINION, data, seconds=1e-9)[:2] == (False, "it was not checked within 1e-09 s")
