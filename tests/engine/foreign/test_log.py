"""A branching log is read as it grows, and its bounds are compared with ours and with real inputs."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from tests.filed_problems import filed
from zonoscope.engine import InputError, import_run, load_problem
from zonoscope.engine.foreign.importing import Importer
from zonoscope.engine.foreign.log import Log
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.traces import read_trace, trace_bytes


def side(layer, index, side, **more):
    return {"layer": layer, "index": index, "side": side, **more}


def log(*bounds):
    lines = [
        {"node": "root"},
        {"node": 1, "parent": "root", "split": side(0, 1, "above", at=0.1)},
        {"node": 2, "parent": "root", "split": side(0, 1, "below", at=0.1)},
        {"node": 3, "parent": 2, "split": side(2, 3, "below")},
        {"node": 4, "parent": 2, "split": side(2, 3, "above")},
    ]
    lines = [{"tool": "mine"}, *(line | {"bound": bound} for line, bound in zip(lines, bounds, strict=False))]
    return "".join(json.dumps(line) + "\n" for line in lines)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.jsonl"


def imported(file, text, encoding="utf-8"):
    file.write_text(text, encoding=encoding)
    return import_run(filed().problem, file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_closed_leaves_are_proved_by_us(file, encoding):
    result = imported(file, log(-np.inf, 0.01, -50, 0.01, 0.01).replace("\n", "\r\n").strip(), encoding)
    trace = read_trace(trace_bytes(result)).trace
    assert result.verdict == "unsat" and not trace.claims.unsound
    assert [(trace.decision(k).fix.neurons[0], trace.decision(k).author.name) for k in (0, 1)] == [
        ((0, 1), "mine"),
        ((3, 3), "mine"),
    ]
    (claim, ours), *_ = TreeSnapshot.latest(trace).widest_gaps
    assert (claim.node, claim.bound, ours) == (1, -50, trace.bound[1])


def test_leaves_that_the_tool_left_open_stay_open(file):
    result = imported(file, log(-1, -1, -1))
    assert (result.verdict, result.fixes) == ("unknown", 1)


def test_a_bound_that_a_real_input_refutes_is_flagged_though_the_property_holds(file):
    result = imported(file, log(0.1, 0.01, 0.01))
    ((claim, margin, inputs),) = read_trace(trace_bytes(result)).trace.claims.unsound
    outputs = filed().problem.network.original(np.array(inputs))
    assert result.verdict == "unsat" and (claim.node, claim.bound) == (0, 0.1)
    assert 0.0199 < margin == pytest.approx((outputs - filed().floors).min()) and margin < 0.1


def test_a_log_is_read_as_it_grows(file):
    importer, text = Importer(filed().problem, [file]), log(-1, 0.01, -1, 0.01, 0.01) + '{"end": true}'
    assert not importer.read(growing=True)
    seen = set()
    for length in [*range(0, len(text), 23), len(text)]:
        assert not importer.ended
        file.write_text(text[:length], encoding="utf-8")
        if importer.read(growing=True):
            trace = importer.result(proving=False).trace
            seen.add((trace.fixes, len(trace.claims.missing)))
    assert importer.ended and seen == {(0, 0), (1, 1), (1, 0), (2, 1), (2, 0)}
    assert importer.result().verdict == "unsat"


def test_a_split_that_is_already_decided_is_passed_over(file):
    again = [
        {"node": 5, "parent": 4, "split": side(2, 3, "above"), "bound": 0.01},
        {"node": 6, "parent": 1, "split": side(0, 1, "above", at=-0.5), "bound": 0.01},
    ]
    result = imported(file, log(-1, -1, -1, 0.01, -1) + "\n".join(map(json.dumps, again)))
    assert read_trace(trace_bytes(result)).result.verdict == "unsat"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ({"node": 9, "parent": 8, "split": side(1, 0, "above")}, "its parent 8 on an earlier line"),
        ({"node": 9, "parent": 1}, "needs a split"),
        ({"node": 9, "parent": "root", "split": side(0, 1, "above", at=0.1)}, "two sides of one split"),
        ({"node": 9, "parent": 1, "split": side(3, 0, "above")}, "layer 3 does not exist: expected 0 to 2"),
        ({"node": 9, "parent": 1, "split": side(1, 6, "above")}, "index 6 does not exist"),
        ({"node": 9, "parent": 1, "split": side(1, 0, "left")}, "split side"),
        ({"node": 9, "condition": 2}, "condition 2 does not exist"),
        ({"node": 1, "parent": 2}, "came before"),
        ({"id": 1}, "expected a node"),
        ([1], "it: "),
    ],
)
def test_a_bad_line_is_named(line, words):
    with pytest.raises(InputError, match=f"line 5: .*{words}"):
        Log(filed().problem).read(log(-1, -1, -1) + json.dumps(line) + "\n")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_example_drives_a_peer_whose_log_is_imported(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "log_crown.py"))
    example["search"](example["write_problem"](tmp_path), tmp_path / "run.jsonl")
    problem = load_problem(tmp_path / "network.onnx", tmp_path / "property.vnnlib")
    result = import_run(problem, tmp_path / "run.jsonl")
    assert (result.verdict, result.trace.claims.unsound) == ("unsat", ()) and result.fixes > 4
