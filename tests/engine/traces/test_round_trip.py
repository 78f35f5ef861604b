from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.traces.examples import (
    QUICK,
    assert_same,
    sample,
    two_boxes,
    unzipped,
    worked_by,
    worked_margin,
)
from tests.onnx_models import model
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import pose
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.graph.network import assemble
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.settings import Author
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.proofs.steps import bound_roots
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.check import check
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.refine import apply, refine
from zonoscope.engine.search.verify import verify
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import class_wins
from zonoscope.engine.traces import (
    is_trace,
    load_trace,
    problem_bytes,
    read_parts,
    read_trace,
    save_trace,
    trace_bytes,
    tree_bytes,
)

HERE = Path(__file__).parent
problems = st.sampled_from(["classifier", "classifier-counterexample", None]).map(
    lambda name: sample(name) if name else two_boxes()
)
moves = st.lists(
    st.sampled_from(["split", "bisect", "surgeon", "gradient", "random", "tighten", "auto"]), max_size=6
)


def goes_on(trace):
    """Two more fixes, without the time that they took."""
    list(refine(trace, BoundCache(trace.problem, trace.search), Tactic(), trace.fixes + 2))
    decisions = [replace(trace.decision(number), seconds=0) for number in range(trace.fixes)]
    return decisions, trace.bound


@settings(max_examples=10)
@given(problems, moves, st.integers(0, 99))
def test_a_trace_comes_back_the_same_and_refinement_goes_on(problem, moves, seed):
    trace = worked_by(problem, moves, seed)
    opened = read_trace(data := trace_bytes(trace)).trace
    assert_same(trace, opened)
    assert_same(trace, read_parts(problem_bytes(problem), tree_bytes(trace)).trace)
    assert trace_bytes(opened) == data
    assert check(opened).stood
    assert goes_on(opened) == goes_on(trace)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        (Options(Tactic("gradient", 2, 1), QUICK, None, None), Verdict.UNSAT),
        (Options(Tactic(), max_fixes=0), Verdict.UNKNOWN),
        (Options(timeout=0), Verdict.TIMEOUT),
    ],
)
def test_a_result_keeps_its_options_and_its_ending(tmp_path, options, verdict):
    result = verify(sample("worked-example"), options)
    save_trace(result, tmp_path / "run.zono", options)
    saved = load_trace(tmp_path / "run.zono")
    assert saved.options == options
    assert saved.ending == (verdict, result.reason, result.seconds)
    assert_same(result.trace, saved.result.trace)


def test_a_bare_trace_has_the_verdict_of_its_tree():
    saved = read_trace(trace_bytes(worked_by(sample("worked-example"), ["surgeon"])))
    assert (saved.options, saved.ending, saved.result.verdict) == (None, None, Verdict.UNSAT)


def test_the_text_of_the_property_is_kept():
    worked = sample("worked-example")
    text = "; classes: 猫, chien\n" + worked.property.statement.text
    opened = read_trace(trace_bytes(ProofTree(pose(worked.network, read_vnnlib(text), "naïve")))).trace
    assert (opened.problem.property.statement.text, opened.problem.name) == (text, "naïve")


@pytest.mark.parametrize("put", [pose, Problem])
def test_a_softmax_stays_dropped_or_kept(put):
    network = read_onnx(model("h = MatMul(x, w); r = Relu(h); y = Softmax(r)", w=(4, 3)))
    corner = torch.ones(4, dtype=torch.float64)
    problem = put(network, class_wins(-corner, corner, 0, 3))
    opened = read_trace(trace_bytes(ProofTree(problem))).trace.problem
    assert bool(opened.network.notes) == (put is pose)
    assert torch.equal(opened.network(corner[None]), problem.network(corner[None]))


def test_what_could_not_be_opened_is_not_saved():
    worked, box = sample("worked-example"), ([-1, -1], [1, 1], [0])
    fileless = Problem(assemble((2,), worked.network.nodes), worked.property)
    for problem, cause in (
        (fileless, "not read from a file"),
        (worked_margin(box, box), "repeats an input box"),
    ):
        with pytest.raises(InputError, match=cause):
            trace_bytes(ProofTree(problem))


def test_the_halves_must_belong_together():
    tree = tree_bytes(ProofTree(sample("classifier")))
    assert "network.onnx" not in unzipped(tree)
    with pytest.raises(InputError, match="another problem"):
        read_parts(problem_bytes(sample("classifier-counterexample")), tree)


def test_a_trace_is_known_by_its_first_bytes():
    data = trace_bytes(ProofTree(sample("worked-example")))
    assert is_trace(data[:64])
    assert not any(map(is_trace, [b"", data[:20], b"PK\x03\x04" + bytes(60), unzipped(data)["network.onnx"]]))


def test_a_large_tree_takes_under_100_bytes_a_node():
    trace, random = ProofTree(worked_margin(([-1, -1], [1, 1], [0, 1]))), np.random.default_rng(0)
    trace.examine_root(Outcome((-100.0, -100.0), 1.0))
    ranges = [(-1.0, 1.0)]
    for node in range(10_000):
        (low, high), noise = ranges[node], random.random(7)
        at = low + (high - low) * (0.4 + noise[0] / 5)
        ranges += [(low, at), (at, high)]
        above = max(trace.outcome(node).bounds)
        children = [Outcome((above + a, above + b), seen) for a, b, seen in noise[1:].reshape(2, 3).tolist()]
        trace.divide(node, Split(0, 0, at), Tactic("gradient").author(), 0, random.random(), children)
    tree = tree_bytes(trace)
    assert len(tree) < 100 * trace.size(trace.fixes)
    assert_same(trace, read_parts(problem_bytes(trace.problem), tree).trace)


def test_a_decision_s_author_is_free_text_and_its_proof_checks():
    trace = ProofTree(sample("worked-example"))
    bound_roots(trace, cache := BoundCache.of(trace))
    apply(trace, cache, 0, Split(1, 0), Author("α,β-CROWN 2025, kFSB"), 0)
    saved = read_trace(trace_bytes(trace)).trace
    assert saved.decision(0).author.name == "α,β-CROWN 2025, kFSB"
    assert check(saved).verdict is Verdict.UNSAT


def test_a_proof_in_format_3_still_opens_and_checks():
    saved = load_trace(HERE / "format-3-proof.zono")
    assert saved.trace.domain.name == "deeppoly" and saved.trace.columns().at.any()
    checked = check(saved.trace)
    assert (saved.result.verdict, checked.verdict, checked.stood) == (Verdict.UNSAT, Verdict.UNSAT, True)


def test_a_proof_in_format_1_still_opens_and_checks():
    saved = load_trace(HERE / "format-1-proof.zono")
    decisions = [saved.trace.decision(number) for number in range(saved.trace.fixes)]
    assert [(decision.fix.kind, decision.author.by_hand) for decision in decisions[:4]] == [
        ("split", True),
        ("bisect", True),
        ("split", False),
        ("bisect", False),
    ]
    assert (saved.options.tactic, saved.trace.search) == (Tactic("gradient"), QUICK)
    checked = check(saved.trace)
    assert (saved.result.verdict, checked.verdict, checked.stood) == (Verdict.UNSAT, Verdict.UNSAT, True)


def test_a_counterexample_in_format_1_still_opens_and_checks():
    saved = load_trace(HERE / "format-1-counterexample.zono")
    checked = check(saved.trace)
    assert (saved.ending.verdict, checked.verdict, checked.stood) == (Verdict.SAT, Verdict.SAT, True)
    assert np.array_equal(checked.counterexample.inputs, saved.result.counterexample.inputs)


def test_a_proof_in_format_2_still_opens_and_checks():
    saved = load_trace(HERE / "format-2-proof.zono")
    decisions = [saved.trace.decision(number) for number in range(saved.trace.fixes)]
    kinds = {(each.fix.kind, each.author.name, each.author.by_hand) for each in decisions}
    assert {
        ("tighten", "surgeon", True),
        ("tighten", "auto", False),
        ("bisect", "auto", False),
    } <= kinds
    assert saved.options == Options(Tactic("auto"), QUICK, None, None, 512)
    checked = check(saved.trace)
    assert (saved.result.verdict, checked.verdict, checked.stood) == (Verdict.UNSAT, Verdict.UNSAT, True)
