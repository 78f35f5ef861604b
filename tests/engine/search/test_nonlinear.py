"""Verdicts on products, poles, jumps and labels, whose extremes are known."""

from itertools import product

import numpy as np
import pytest
from onnx import TensorProto, helper

from tests.onnx_models import build, model
from zonoscope.engine import Options, Tactic, Verdict, check, pose, verify
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.traces.storage import read_trace, trace_bytes

APART = "a, b = Split<axis=1, num_outputs=2>(x)"


def posed(network, unsafe, lower=-1.0, upper=1.0, outputs=None):
    inputs, outputs = range(network.size(0)), range(outputs or network.size(network.depth))
    lines = [f"(declare-const {name}_{k} Real)" for name, own in (("X", inputs), ("Y", outputs)) for k in own]
    lines += [f"(assert (<= {lower} X_{k} {upper}))" for k in inputs]
    return pose(network, read_vnnlib("".join(lines) + f"(assert {unsafe})"))


@pytest.mark.parametrize("strategy", ["auto", "surgeon"])
@pytest.mark.parametrize(
    ("body", "greatest"),
    [
        (f"{APART}; d = Sub(one, a); s = Sin(b); t = Mul(a, d); y = Mul(t, s)", 2 * np.sin(1)),
        (f"{APART}; s = Sign(a); t = Sign(b); m = Mul(s, t); d = Sub(m, s); y = Sub(d, t)", 3),
        (f"{APART}; g = Greater(a, b); n = Neg(a); y = Where(g, n, a)", 1),
        ("q = ReduceL2(x); s = ReduceSum(x); y = Sub(s, q)", 2 - np.sqrt(2)),
    ],
    ids=["product", "signs", "choice", "norm"],
)
def test_the_greatest_value_is_found_and_proved(body, greatest, strategy):
    network, options = (
        read_onnx(model(body, (1, 2), one=1.0)),
        Options(Tactic(strategy), max_fixes=400 if strategy == "auto" else 8),
    )
    assert verify(posed(network, f"(>= Y_0 {greatest - 0.05})"), options).verdict is Verdict.SAT
    result = verify(posed(network, f"(>= Y_0 {greatest + 0.05})"), options)
    assert result.verdict is Verdict.UNSAT or (strategy == "surgeon" and result.verdict is Verdict.UNKNOWN)
    assert check(result.trace).verdict is result.verdict


def test_a_pole_that_only_the_relaxation_reaches_is_bisected_away():
    """1 / (a² - a·b + b² + 1/8) is at most 8."""
    body = f"{APART}; d = Sub(a, b); p = Mul(a, d); q = Mul(b, b); s = Sum(p, q, c); y = Reciprocal(s)"
    network = read_onnx(model(body, (1, 2), c=0.125))
    result = verify(posed(network, "(>= Y_0 8.5)"))
    assert (result.trace.bound[0], result.verdict) == (-np.inf, Verdict.UNSAT)


@pytest.mark.parametrize("operator", ["Reciprocal", "Log", "Sqrt"])
def test_nothing_is_proved_where_the_function_has_no_value(operator):
    network = read_onnx(model(f"r = {operator}(x); y = Tanh(r)", (1, 1)))
    assert verify(posed(network, "(>= Y_0 2)"), Options(max_fixes=10)).verdict is Verdict.UNKNOWN


CLASSES = [7, 3, 9, 1]


def classifier(named=False):
    """As skl2onnx writes one: the label, then a dictionary of probabilities."""
    body = (
        "z = Gemm(x, w, b); p = Softmax(z); i = ArgMax<axis=1>(p); "
        "l = ai.onnx.ml.ArrayFeatureExtractor(c, i); "
        f"y = ai.onnx.ml.ZipMap<classlabels_int64s={CLASSES}>(p)"
    )
    proto = build(
        body, (1, 2), outputs=("l", "y"), c=CLASSES, w=[[2.0, -2, 0, 0], [0, 0, 2, -2]], b=[0, 0.1, 0.2, -3]
    )
    if named:
        proto.graph.initializer[0].CopyFrom(
            helper.make_tensor("c", TensorProto.STRING, [4], [b"d", b"c", b"b", b"a"])
        )
    return read_onnx(proto.SerializeToString())


@pytest.mark.parametrize(
    ("unsafe", "holds"),
    [
        ("(= Y_0 1)", lambda y: y[0] == 1),
        ("(distinct Y_0 9)", lambda y: y[0] != 9),
        ("(>= Y_0 4)", lambda y: y[0] >= 4),
        ("(> Y_0 9)", lambda y: y[0] > 9),
        ("(>= Y_0 1)", lambda y: y[0] >= 1),
        ("(and (= Y_0 3) (>= Y_1 0.2))", lambda y: y[0] == 3 and y[1] >= 0.2),
        ("(>= (+ Y_0 (* 10 Y_3)) 15)", lambda y: y[0] + 10 * y[3] >= 15),
        ("(or (< Y_0 2) (>= Y_2 0.5))", lambda y: y[0] < 2 or y[2] >= 0.5),
        ("(>= Y_4 Y_1)", lambda y: y[4] >= y[1]),
    ],
)
def test_conditions_on_a_label_get_the_verdict_of_a_grid(unsafe, holds):
    network = classifier()
    for ends in ((-1, 1), (0.2, 0.6), (-0.9, -0.5)):
        broken = any(holds(network.original(np.array(x))) for x in product(np.linspace(*ends, 13), repeat=2))
        result = verify(problem := posed(network, unsafe, *ends))
        assert "Step" not in {each.name for each in problem.network.activations.values()}
        assert result.verdict is (Verdict.SAT if broken else Verdict.UNSAT), ends
    assert check(read_trace(trace_bytes(result)).trace).verdict is result.verdict


def test_a_named_class_counts_by_its_place_and_the_label_need_not_be_declared():
    network = classifier(named=True)
    assert network.original(np.array([0.0, 1.0]))[0] == 2
    assert verify(posed(network, "(= Y_0 3)")).verdict is Verdict.UNSAT
    assert verify(posed(network, "(= Y_0 1)")).verdict is Verdict.SAT
    assert verify(posed(network, "(>= Y_3 0.5)", outputs=4)).verdict is Verdict.UNSAT
    assert verify(posed(network, "(>= Y_2 0.5)", outputs=4)).verdict is Verdict.SAT
