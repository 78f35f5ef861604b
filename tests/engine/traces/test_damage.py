"""A damaged file gives InputError, or else a trace that can be used."""

import copy
import math
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.traces.examples import sample, two_boxes, unzipped, worked_by, zipped
from zonoscope.engine.errors import InputError
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Split
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.check import check
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.refine import refine
from zonoscope.engine.search.verify import verify
from zonoscope.engine.traces import archive, load_trace, read_trace, trace_bytes, validation


@cache
def intact(refuted: bool = False) -> bytes:
    if refuted:
        return trace_bytes(verify(sample("classifier-counterexample")), Options())
    return trace_bytes(worked_by(two_boxes(), ["bisect", "split", "bisect"]), Options())


USED: set[bytes] = set()


def use_if_it_opens(data: bytes) -> None:
    try:
        saved = read_trace(data)
    except InputError as error:
        assert str(error)
        return
    trace, snapshot = saved.trace, TreeSnapshot.latest(saved.trace)
    assert saved.result.bound == min(snapshot.subtree_bounds[: trace.roots]) and not math.isnan(snapshot.seen)
    for node in range(snapshot.size):
        lower, upper = trace.subproblem(node).box(trace.problem.property)
        assert (lower <= upper).all() and snapshot.status(node) and trace.worst_condition(node) >= 0
    if (same := trace_bytes(trace)) in USED:
        return  # Most damage that a file survives leaves its tree and its problem as they were.
    assert read_trace(trace_bytes(check(trace, max_fixes=1).trace)).trace.fixes >= trace.fixes
    with suppress(InputError):
        list(refine(trace, BoundCache(trace.problem, trace.search), Tactic(), trace.fixes + 1))
    assert read_trace(trace_bytes(trace)).trace.fixes == trace.fixes
    USED.add(same)


@settings(max_examples=80)
@given(st.data())
def test_cut_or_changed_bytes(data):
    content = bytearray(intact())
    start = data.draw(st.randoms(use_true_random=True)).randrange(len(content))
    length = data.draw(st.sampled_from([0, 1, 1, 4, len(content)]))
    content[start : start + length] = data.draw(
        st.binary(min_size=length, max_size=length) if length < 5 else st.just(b"")
    )
    use_if_it_opens(bytes(content))


NUMBERS = [0, 1, 2, 3, 5, 255, -1, 2**31 - 1, 0.25, -1e308, 1e308, math.inf, -math.inf, math.nan]
VALUES = [*NUMBERS, 10**400, None, True, "", "sat", "\ud800", [], [[]], {}, [{}]]


def places(value):
    """Every container inside a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_changed_fields(seed):
    random = np.random.default_rng(seed)
    members = unzipped(intact(refuted=random.random() < 0.2))

    def pick(choices):
        return choices[random.integers(len(choices))]

    for _ in range(pick([1, 1, 2])):
        name = pick([*members, *["tree.json"] * 6 * ("tree.json" in members)])
        member = members[name]
        if random.random() < 0.03 or not len(member):
            del members[name]
        elif isinstance(member, dict):
            container, key = pick(list(places(member)))
            container[key] = copy.deepcopy(pick(VALUES))
        elif isinstance(member, bytes) or random.random() < 0.1:
            members[name] = member[: random.integers(len(member))]
        else:
            with np.errstate(all="ignore"):
                member[random.integers(len(member))] = np.array(pick(NUMBERS)).astype(member.dtype)
    use_if_it_opens(zipped(members))


def unproved(problem, decisions) -> bytes:
    """The file of a tree of (node, fix) whose bounds claim nothing."""
    trace = ProofTree(problem)
    trace.examined = trace.roots
    for node, fix in decisions:
        trace.divide(node, fix, Tactic().author(), 0, 0.0, [trace.outcome(node)] * fix.branches)
    return trace_bytes(trace)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_a_tree_opens_exactly_if_each_fix_fits_its_node(seed):
    problem, random = two_boxes(), np.random.default_rng(seed)
    leaves = {root: ProofTree(problem).subproblem(root) for root in range(2)}
    decisions, size, fits = [], 2, True
    sloppy = random.integers(30)
    for number in range(20):
        sub = leaves.pop(node := int(random.choice(list(leaves))))
        neuron, position = (
            Neuron(int(random.choice([1, 3])), int(random.integers(2))),
            int(random.integers(2)),
        )
        lower, upper = (float(corner[position]) for corner in sub.box(problem.property))
        fresh = neuron not in [phase.neuron for phase in sub.splits]
        if random.random() < 0.3 and (fresh or number == sloppy):
            fix, fits = Split(*neuron), fits and fresh
        else:
            at = float(
                random.choice(
                    [lower, upper, lower - 0.01, upper + 0.01] if number == sloppy else [(lower + upper) / 2]
                )
            )
            fix, fits = Split(0, position, at), fits and lower < at < upper
        decisions.append((node, fix))
        leaves |= {size + branch: fix.apply(sub, branch) for branch in range(2)}
        size += 2
    if fits:
        assert read_trace(unproved(problem, decisions)).trace.fixes == 20
    else:
        with pytest.raises(InputError, match=r"outside|already split"):
            read_trace(unproved(problem, decisions))


@pytest.mark.parametrize(
    ("member", "key", "value", "cause"),
    [
        ("zonoscope-trace.json", "format", 4, "format version 4, but this zonoscope reads versions up to 3"),
        ("problem.json", "layers", [[2, None]], "numbers layers differently"),
        ("problem.json", "conditions", [2], "input boxes and conditions"),
        ("tree.json", "fixes", 2, "has 12 bytes: expected 8"),
        ("tree.json", "examined", 0, "never bounded"),
        ("tree.json", "critical", 6, "critical in tree.json is 6: expected 0 to 5"),
        ("tree.json", "search", {"seed": "0"}, "expected a whole number for seed in search"),
        ("tree.json", "ending", {"result": "unsat", "seconds": 1}, "its tree gives unknown"),
        ("tree.json", "domain", "two\nlines", "expected a line"),
        ("fixes/node.i32", 0, 2, "does not exist yet"),
        ("fixes/node.i32", slice(None), 0, "divided twice"),
        ("fixes/node.i32", 0, -1, "negative"),
        ("fixes/branches.i32", 0, 1, "do not cover their parent"),
        ("fixes/targets.i32", 0, 7, "too many"),
        ("fixes/author.i32", 0, 9, "author of fix 0"),
        ("fixes/condition.i32", 0, 3, "condition of fix 0"),
        ("fixes/seconds.f64", 0, math.inf, "impossible time"),
        ("targets/at.f64", 1, math.inf, "no finite value"),
        ("targets/layer.i32", 1, 2, "cannot be split"),
        ("targets/layer.i32", 1, 6, "layer that does not exist"),
        ("targets/position.i32", 1, 2, "neuron or input that does not exist"),
        ("targets/at.f64", 0, 2, "outside its range"),
        ("nodes/bounds.f64", -1, -1e9, "below its parent's"),
        ("nodes/bounds.f64", -1, math.inf, "empty for only some"),
        ("nodes/seen.f64", 0, math.nan, "NaN"),
    ],
)
def test_a_fault_is_named(member, key, value, cause):
    members = unzipped(intact())
    members[member][key] = value
    with pytest.raises(InputError, match=cause):
        read_trace(zipped(members))


@pytest.mark.parametrize(
    ("member", "value", "cause"),
    [
        ("fixes/kind.u8", 3, "unknown kind 3"),
        ("fixes/kind.u8", 2, "does not suit its neurons or inputs"),
        ("fixes/kind.u8", 1, "does not suit its neurons or inputs"),
        ("bisections/at.f64", 2, "outside its range"),
    ],
)
def test_a_fault_in_format_1_is_named(member, value, cause):
    members = unzipped((Path(__file__).parent / "format-1-proof.zono").read_bytes())
    members[member][0] = value
    with pytest.raises(InputError, match=cause):
        read_trace(zipped(members))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: b"(declare-const X_0 Real)", "not a zonoscope trace"),
        (lambda: zipped({"data.pkl": b"."}), "not a zonoscope trace"),
        (lambda: intact()[:-30], "cut short"),
        (lambda: zipped(unzipped(intact()), zipfile.ZIP_BZIP2), "neither stored nor deflated"),
        (lambda: zipped(unzipped(intact()) | {"tree.json": b"[" * 100_000}), "not JSON"),
        (lambda: zipped(unzipped(intact()) | {"tree.json": b" " * (2**24 + 1)}), "too large"),
        (lambda: zipped(unzipped(intact()) | {"network.onnx": b"?"}), "problem in the trace cannot be read"),
    ],
)
def test_a_bad_file_is_named(tmp_path, data, cause):
    (tmp_path / "run.zono").write_bytes(data())
    with pytest.raises(InputError, match=f"^run.zono: .*{cause}"):
        load_trace(tmp_path / "run.zono")


def test_the_members_together_have_a_limit(monkeypatch):
    data = intact()
    monkeypatch.setattr(archive, "MAX_TRACE_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        read_trace(data)


def test_depth_has_a_limit():
    chain = [(max(2 * k - 1, 0), Split(0, 0, 0.5 - k / 1e5)) for k in range(validation.MAX_DEPTH + 1)]
    assert read_trace(unproved(sample("worked-example"), chain[:-1])).trace.fixes == validation.MAX_DEPTH
    with pytest.raises(InputError, match="too deep"):
        read_trace(unproved(sample("worked-example"), chain))


def test_an_empty_node_that_is_recorded_as_open_is_bad_input_until_checked():
    trace = ProofTree(sample("worked-example"))
    trace.examine_root(Outcome((-9.0,), 5.0))
    # Neuron 0 of layer 1 is x_0 - 2·x_1 + 1, which is positive where x_1 ≤ -0.5.
    trace.divide(0, Split(0, 1, -0.5), Tactic().author(), 0, 0.0, [Outcome((-2.0,), 5.0)] * 2)
    trace.divide(1, Split(1, 0), Tactic().author(), 0, 0.0, [Outcome((b,), 5.0) for b in (-2.0, -1.0)])
    opened = read_trace(trace_bytes(trace)).trace
    assert check(opened).trace.bound[3] == math.inf
    with pytest.raises(InputError, match="empty"):
        list(refine(opened, BoundCache(opened.problem), Tactic()))
