"""Several networks, several tensors and hidden tensors, from the files to the trace."""

import pickle

import numpy as np
import onnxruntime
import pytest
import torch
from onnx import TensorProto

from tests.onnx_models import build, model
from zonoscope.engine import InputError, Verdict, check, load_problem, pose, verify
from zonoscope.engine.challenges.writing import challenge_bytes
from zonoscope.engine.formats.instances import read_instances
from zonoscope.engine.formats.network_lists import cell_name, network_paths
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.results import competition_result
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.proofs.difference import mismatch
from zonoscope.engine.traces import problem_digest, read_trace, trace_bytes
from zonoscope.engine.traces.problems import fingerprint

RELU, LEAKY, SOFTPLUS = (
    model(body, (1, 1), opset=opset)
    for body, opset in (("y = Relu(x)", 18), ("y = LeakyRelu<alpha=0.25>(x)", 9), ("y = Softplus(x)", 13))
)
F, G = read_onnx(RELU), read_onnx(LEAKY)
SCORES = np.array([[1, -1, 0]], np.float32)
CLASSIFIER = model("s = MatMul(x, w); y = Softmax(s)", (1, 1), w=SCORES)
LABEL = "s = MatMul(x, w); y = ArgMax<axis=1>(s)"


def pair(*assertions, relation="", outputs=1, kind="real"):
    return (
        f"(declare-network f (declare-input A real [1,1]) (declare-output P {kind} [1,{outputs}]))"
        f"(declare-network g {relation} (declare-input B real [1,1]) (declare-output Q {kind} [1,{outputs}]))"
        "(assert (<= -2 A[0,0] 2))" + "".join(f"(assert {each})" for each in assertions)
    )


def agreement(tolerance, relation=""):
    return pair("(== A[0,0] B[0,0])", f"(>= (abs (- P[0,0] Q[0,0])) {tolerance})", relation=relation)


def run(data, x):
    return onnxruntime.InferenceSession(data).run(None, {"x": np.array([x], np.float32)})[0].ravel().tolist()


def test_two_networks_of_different_opsets_differ_by_a_half():
    assert verify(pose([F, G], read_vnnlib(agreement(0.501)))).verdict is Verdict.UNSAT
    problem = pose({"g": G, "f": F}, read_vnnlib(agreement(0.499)))
    assert (problem.property.input_names, problem.property.output_names) == (("x₀",), ("f: y₀", "g: y₀"))
    found = verify(problem).counterexample
    (a, b), outputs = problem.property.declared(found.inputs, found.outputs)
    assert a == b <= -1.996 and outputs.tolist() == run(RELU, [a]) + run(LEAKY, [b])


@pytest.mark.parametrize(("gap", "verdict"), [(0.0011, Verdict.UNSAT), (0.0009, Verdict.SAT)])
def test_a_network_and_its_copy_on_nearby_inputs(gap, verdict):
    near = "(<= (abs (- B[0,0] A[0,0])) 0.001)", f"(>= (- P[0,0] Q[0,0]) {gap})"
    assert verify(pose(F, read_vnnlib(pair(*near, relation="(equal-to f)")))).verdict is verdict


def test_copies_on_the_same_input_cancel_at_the_root():
    result = verify(pose(read_onnx(SOFTPLUS), read_vnnlib(agreement(1e-9, "(equal-to f)"))))
    assert (result.verdict, result.fixes) == (Verdict.UNSAT, 0)


@pytest.mark.parametrize(
    ("networks", "relation", "cause"),
    [
        (F, "", "declares the networks f and g, but 1 is given"),
        ([F, G, G], "(equal-to f)", r"f and g \(equal to f\), but 3 are given: expected a file for f"),
        ({"f": F, "h": G}, "", "but f and h are given: expected a file for f and g"),
        ([F, G], "(equal-to f)", "network g: it is declared equal-to f, but their files differ"),
        ([F, read_onnx(SOFTPLUS)], "(isomorphic-to f)", "their layers differ"),
        ([F, read_onnx(CLASSIFIER)], "", r"network g: .* the output Q with the shape \[1, 1\]"),
    ],
)
def test_networks_must_be_those_declared(networks, relation, cause):
    with pytest.raises(InputError, match=cause):
        pose(networks, read_vnnlib(agreement(1, relation)))


def test_a_trace_holds_every_file_and_tells_problems_apart():
    problem, swapped = (pose(order, read_vnnlib(agreement(0.499))) for order in ([F, G], [G, F]))
    data = trace_bytes(verify(pickle.loads(pickle.dumps(problem))))
    opened = read_trace(data).trace
    assert [each.original.onnx for each in opened.problem.networks] == [F.original.onnx, G.original.onnx]
    assert (checked := check(opened)).stood and checked.verdict is Verdict.SAT
    assert problem_digest(opened.problem) == problem_digest(problem) != problem_digest(swapped)
    assert problem_digest(problem).startswith(fingerprint(data))
    again = pose(problem.network, read_vnnlib(agreement(1)))
    assert [mismatch(problem, each) for each in (opened.problem, swapped, again)] == [
        None,
        "networks",
        "conditions",
    ]
    with pytest.raises(InputError, match="a challenge has one network"):
        challenge_bytes(problem, "Two", "")


@pytest.mark.parametrize(("least", "verdict"), [(0.3, Verdict.UNSAT), (0.1, Verdict.SAT)])
def test_each_final_softmax_is_left_out_where_classes_are_compared(least, verdict):
    near = f"(>= A[0,0] {least})", "(<= (abs (- B[0,0] A[0,0])) 0.25)"
    text = pair(*near, "(> P[0,0] P[0,1])", "(> Q[0,1] Q[0,0])", relation="(equal-to f)", outputs=3)
    problem = pose(read_onnx(CLASSIFIER), read_vnnlib(text))
    assert not problem.network.activations and [note[:6] for note in problem.network.notes] == [
        "f: The",
        "g: The",
    ]
    assert verify(problem).verdict is verdict


def test_a_softmax_stays_where_its_values_matter():
    text = pair("(== A[0,0] B[0,0])", "(> P[0,0] (+ Q[0,1] 0.5))", relation="(equal-to f)", outputs=3)
    problem = pose(read_onnx(CLASSIFIER), read_vnnlib(text))
    assert not any("left out" in note for note in problem.network.notes)
    x = np.array([0.75])
    np.testing.assert_allclose(problem.network(torch.tensor(x)[None])[0], run(CLASSIFIER, x) * 2, 1e-5)


@pytest.mark.parametrize(("limit", "verdict"), [(0.74, Verdict.UNSAT), (0.72, Verdict.SAT)])
def test_a_final_sigmoid_is_restated_beside_a_ball(limit, verdict):
    network = read_onnx(
        model("s = MatMul(x, w); y = Sigmoid(s)", (1, 2), w=np.array([[0.6], [0.8]], np.float32))
    )
    text = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0"))
    text += f"(assert (<= (+ (* X_0 X_0) (* X_1 X_1)) 1)) (assert (>= Y_0 {limit}))"
    problem = pose(network, read_vnnlib(text))
    assert [each.name for each in problem.network.activations.values()] == ["Square"]
    result = verify(problem)
    assert result.verdict is check(read_trace(trace_bytes(result)).trace).verdict is verdict


@pytest.mark.parametrize(("least", "verdict"), [(0.3, Verdict.UNSAT), (0.1, Verdict.SAT)])
def test_the_labels_of_two_networks(least, verdict):
    near = f"(>= A[0,0] {least})", "(<= (abs (- B[0,0] A[0,0])) 0.25)"
    text = pair(*near, "(== P[0,0] 0)", "(!= Q[0,0] 0)", relation="(equal-to f)", kind="int64")
    labelled = build(LABEL, (1, 1), w=SCORES)
    labelled.graph.output[0].type.tensor_type.elem_type = TensorProto.INT64
    data = labelled.SerializeToString()
    result = verify(problem := pose(read_onnx(data), read_vnnlib(text)))
    assert result.verdict is check(read_trace(trace_bytes(result)).trace).verdict is verdict
    assert problem.property.output_names[2:4] == ("f: score 2", "g: score 0")
    assert mismatch(problem, pose(problem.network, problem.property)) is None
    if found := result.counterexample:
        inputs, outputs = problem.property.declared(found.inputs, found.outputs)
        lines = competition_result("sat", inputs, outputs, problem.property.statement.tensors).split("\n")
        assert lines[3:5] + lines[7:9] == [
            "P int64 [1,1]",
            "0",
            "Q int64 [1,1]",
            str(run(data, inputs[1:])[0]),
        ]


def hidden(unsafe, declaration='[1,3] "s"'):
    return read_vnnlib(
        f"(declare-network f (declare-input X real [1,1]) (declare-hidden H real {declaration})"
        f"(declare-output Y real [1,3])) (assert (<= -2 X[0,0] 2)) (assert {unsafe})"
    )


def test_a_hidden_tensor_is_constrained_and_listed():
    network = read_onnx(CLASSIFIER)
    assert verify(pose(network, hidden("(> H[0,1] 2.001)"))).verdict is Verdict.UNSAT
    result = verify(problem := pose(network, hidden("(and (>= H[0,1] 2) (>= Y[0,1] 0.5))")))
    point = problem.property.declared(result.counterexample.inputs, result.counterexample.outputs)
    lines = competition_result("sat", *point, problem.property.statement.tensors).split("\n")
    assert lines[1:8] == ["X real [1,1]", "-2.0", "H real [1,3]", "-2.0", "2.0", lines[6], "Y real [1,3]"]
    assert list(map(float, lines[8:11])) == run(CLASSIFIER, [-2])
    opened = read_trace(trace_bytes(result)).trace
    assert opened.problem.networks[0].original.onnx == network.original.onnx and check(opened).stood


@pytest.mark.parametrize(
    ("declaration", "cause"), [('[1,3] "t"', "no node .* 's' and 'y'"), ('[3,1] "s"', "shape")]
)
def test_a_hidden_tensor_must_be_the_networks(declaration, cause):
    with pytest.raises(InputError, match=cause):
        pose(read_onnx(CLASSIFIER), hidden("(> H[0,0] 0)", declaration))


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ('P real [1,1] "b") (declare-output Q real [1,1] "a"', "expected the network's order"),
        ("P real [1,1]) (declare-output Q real [1,1]) (declare-output R real [1]", "3 output tensors"),
    ],
)
def test_several_tensors_must_be_the_networks(outputs, cause):
    network = read_onnx(model("a = Relu(x); b = Neg(x)", (1, 1), outputs=("a", "b")))
    text = f"(declare-network f (declare-input X real [1,1]) (declare-output {outputs}))"
    with pytest.raises(InputError, match=cause):
        pose(network, read_vnnlib(f"{text} (assert (<= 0 X[0,0] 1)) (assert (> P[0,0] 0))"))


@pytest.mark.parametrize(
    "text",
    [
        r"[('f', 'a b.onnx'), ('g', 'x\\y.onnx')]",
        r'[ ["f", "a b.onnx",], ("g","x\y.onnx"), ]',
        r"f=a b.onnx g=x\y.onnx",
    ],
)
def test_a_list_of_networks(text):
    assert network_paths(text) == {"f": "a b.onnx", "g": r"x\y.onnx"} and cell_name(text) == "a b, y"


@pytest.mark.parametrize("text", ["[('f', 'a.onnx'), ('g', open('b'))]", "[('f', 'a.onnx')", "f=a f=b"])
def test_a_faulty_list_of_networks(text):
    with pytest.raises(InputError, match=r"cannot be read|given twice"):
        network_paths(text)


def test_files_and_rows_name_several_networks(tmp_path):
    for name, data in {"a.onnx": RELU, "eps=1.onnx": LEAKY, "p.vnnlib": agreement(1).encode()}.items():
        (tmp_path / name).write_bytes(data)
    cells = "[('f', 'a.onnx'), ('g', 'eps=1.onnx')]", "eps=1.onnx", "f=a.onnx g=c.onnx", "[('f', a)]"
    (tmp_path / "list.csv").write_text("".join(f'"{cell}",p.vnnlib,9\n' for cell in cells), encoding="utf-8")
    both, one, missing, faulty = read_instances(tmp_path / "list.csv")
    assert (both.fault, one.fault, missing.fault) == (None, None, "line 3: network file not found: c.onnx")
    assert faulty.fault.startswith("line 4: the list of networks cannot be read")
    for networks in (both.network_paths, list(both.network_paths.values())):
        assert load_problem(networks, both.property_path).name == "a, eps=1 · p"
