import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.traces.examples import assert_same, sample, unzipped, worked_by, worked_margin, zipped
from zonoscope.engine.cancellation import until
from zonoscope.engine.errors import InputError, Interrupted
from zonoscope.engine.formats.vnnlib import write_vnnlib
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.snapshot import TreeSnapshot, Verdict
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.check import check
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.traces import read_trace, trace_bytes

BOX = [-1, -1], [1, 1]


def claiming(trace: ProofTree, bound: float) -> ProofTree:
    """The trace after an edit of its file, which raises every bound and drops any counterexample."""
    members = unzipped(trace_bytes(trace))
    members["nodes/bounds.f64"] = np.maximum(members["nodes/bounds.f64"], bound)
    members["tree.json"]["counterexample"] = None
    edited = read_trace(zipped(members)).trace
    assert TreeSnapshot.latest(edited).verdict is Verdict.UNSAT
    return edited


@pytest.mark.parametrize("strategy", ["surgeon", "gradient", "deepz"])
def test_an_honest_trace_is_reproduced(strategy):
    result, steps = verify(sample("worked-example"), Options(Tactic(strategy))), []
    checked = check(result.trace, progress=lambda trace: steps.append(trace.fixes))
    assert (checked.verdict, checked.stood) == (result.verdict, True)
    assert steps == list(range(1, result.fixes + 1))
    assert_same(result.trace, checked.trace)


@settings(max_examples=20)
@given(
    st.sampled_from([2, 2.001, 2.5]),
    st.lists(st.sampled_from(["split", "bisect", "tighten", "auto"]), max_size=4),
    st.sampled_from([1e-12, 1.0, math.inf]),
    st.integers(0, 99),
)
def test_a_false_property_is_never_proved(threshold, moves, bound, seed):
    forged = claiming(worked_by(worked_margin((*BOX, [0, threshold])), moves, seed), bound)
    checked = check(forged)
    assert (checked.verdict, checked.stood) == (Verdict.SAT, False)
    assert "rejected" in checked.reason


def test_a_claim_too_small_to_look_inflated_is_not_believed():
    """At the origin y_0 - y_1 is exactly 5."""
    forged = claiming(worked_by(worked_margin(([0, 0], [0, 0], [5])), []), 1e-12)
    checked = check(forged)
    assert (checked.verdict, checked.stood) == (Verdict.SAT, False)
    assert abs(checked.bound) < 1e-9


def test_a_proof_does_not_carry_over_to_another_property():
    members = unzipped(trace_bytes(verify(sample("worked-example"))))
    members["property.vnnlib"] = write_vnnlib(worked_margin((*BOX, [3])).property).encode("ascii")
    checked = check(read_trace(zipped(members)).trace)
    assert (checked.verdict, checked.stood) == (Verdict.SAT, False)


@pytest.mark.parametrize(("bound", "claim"), [(1.0, "with the bound 1,"), (math.inf, "as empty")])
def test_an_inflated_bound_is_rejected_though_the_property_is_true(bound, claim):
    forged = claiming(worked_by(sample("worked-example"), []), bound)
    checked = check(forged)
    assert (checked.verdict, checked.stood, checked.fixes, forged.fixes) == (Verdict.UNSAT, False, 1, 0)
    assert claim in checked.reason and "-1.9375" in checked.reason
    assert check(forged, max_fixes=0).verdict is Verdict.UNKNOWN


def test_a_leaf_that_rounding_reopens_is_refined_and_other_leaves_are_not():
    problem = worked_margin((*BOX, [-1.9375]), ([-2, -2], [2, 1], [1]))
    members = unzipped(trace_bytes(worked_by(problem, [])))
    members["nodes/bounds.f64"][0] = 1e-9
    claimed = read_trace(zipped(members)).trace
    checked = check(claimed)
    assert (checked.verdict, checked.stood, checked.fixes) == (Verdict.UNKNOWN, True, 1)
    assert TreeSnapshot.latest(checked.trace).open_nodes == [1]
    assert not check(claimed, max_fixes=0).stood


@pytest.mark.parametrize(
    ("member", "value", "cause"),
    [
        ("inputs", [-0.15, 0.5], "does not violate"),
        ("inputs", [-9, 9], "does not violate"),
        ("outputs", [0, 0, 9], "recorded outputs"),
    ],
)
def test_an_edited_counterexample_is_rejected(member, value, cause):
    members = unzipped(trace_bytes(verify(sample("classifier-counterexample"))))
    members[f"counterexample/{member}.f64"][:] = value
    checked = check(read_trace(zipped(members)).trace)
    assert not checked.stood and cause in checked.reason
    assert getattr(checked.counterexample, member).tolist() != value


def test_a_counterexample_to_a_true_property_is_dropped():
    members = unzipped(trace_bytes(worked_by(sample("worked-example"), ["surgeon"])))
    members["tree.json"]["counterexample"] = {"node": 0, "region": 0, "condition": 0}
    members["counterexample/inputs.f64"] = members["counterexample/outputs.f64"] = np.zeros(2)
    checked = check(read_trace(zipped(members)).trace)
    assert (checked.verdict, checked.stood, checked.counterexample) == (Verdict.UNSAT, False, None)


def test_leaves_that_do_not_cover_the_input_are_refused():
    trace = worked_by(sample("worked-example"), [])
    trace.divide(0, Split(0, 0, 0.0), Tactic().author(), 0, 0.0, [Outcome((1.0,), 5.0)])
    with pytest.raises(InputError, match="cover"):
        check(trace)


@pytest.mark.parametrize(("at", "bounds"), [(5.0, [-1.9375, math.inf]), (-5.0, [math.inf, -1.9375])])
def test_a_cut_outside_the_box_leaves_the_box_and_nothing(at, bounds):
    trace = worked_by(sample("worked-example"), [])
    trace.divide(0, Split(0, 0, at), Tactic().author(), 0, 0.0, [Outcome((1.0,), 5.0)] * 2)
    checked = check(trace, max_fixes=0)
    assert not checked.stood and list(checked.trace.bound[1:]) == pytest.approx(bounds)


def test_a_check_can_be_cancelled():
    with pytest.raises(Interrupted):
        check(worked_by(sample("worked-example"), ["surgeon"]), until(-math.inf))
