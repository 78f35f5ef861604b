"""Files on which the runtime's own arithmetic decides the verdict."""

import csv
import itertools
from decimal import Decimal

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

from tests.onnx_models import build, model
from tests.shared_data import shared
from tests.verdicts import HIDDEN, problem, settle
from zonoscope.engine import InputError, Verdict, load_problem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.onnx.operators import OPERATORS

HALF, SINGLE = float(np.finfo(np.float16).max), float(np.finfo(np.float32).max)


def run_by_user(data, inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(data, options)
    (port,) = session.get_inputs()
    dtype = read_onnx(data).original.dtype
    return session.run(None, {"x": inputs.astype(dtype).reshape(port.shape)})[0].ravel().astype(float)


def test_the_known_faults_get_their_verdicts():
    folder = shared("faults")
    with (folder / "cases.csv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            result = settle(load_problem(folder / row["network"], folder / row["property"]))
            assert result.verdict in row["expected"].split("-or-"), row["name"]


LIMIT = "m = Mul(x, k); c = {}; y = Div(c, k)"
POOL = "p = Pad(x, pads, fill); y = MaxPool<kernel_shape=[2]>(p)"
ONE, PAIR = {"x": (1, 1)}, {"x": (1, 1, 2), "pads": [0, 0, 1, 0, 0, 1]}
SCORES = {"x": (1, 1), "w": [[0.0, 200.0, 200.0]], "b": [0.0, -300.0, -340.0]}
# Each has a network, a box, outputs that onnxruntime gives in a part of it, and outputs that it never gives.
RUNTIME_CASES = {
    "float16's limit": (
        LIMIT.format("Clip(m, l, h)"),
        ONE | {"k": 1000.0, "l": -HALF, "h": HALF, "dtype": np.float16},
        (70, 100),
        "(<= Y_0 66)",
        "(>= Y_0 67)",
    ),
    "float16's limit in float32": (
        LIMIT.format("Max(m, l)"),
        ONE | {"k": -1000.0, "l": -HALF},
        (70, 100),
        "(<= Y_0 66)",
        "(>= Y_0 67)",
    ),
    "float32's limit": (
        LIMIT.format("Min(m, h)"),
        ONE | {"k": 1e37, "h": SINGLE},
        (70, 100),
        "(<= Y_0 35)",
        "(>= Y_0 35)",
    ),
    "float32's limit in float64": (
        LIMIT.format("Min(m, h)"),
        ONE | {"k": 1e37, "h": SINGLE, "dtype": np.float64},
        (70, 100),
        "(<= Y_0 35)",
        "(>= Y_0 35)",
    ),
    "a cast to float16": (
        "h = Cast<to=10>(x); y = Cast<to=1>(h)",
        ONE,
        (4097, 4099.5),
        "(>= Y_0 4099.75)",
        "(>= Y_0 4101)",
    ),
    "a cast to float32": (
        "h = Cast<to=1>(x); y = Cast<to=11>(h)",
        ONE | {"dtype": np.float64},
        (2**25 + 1, 2**25 + 3),
        f"(>= Y_0 {2**25 + 3.5})",
        f"(>= Y_0 {2**25 + 5})",
    ),
    "a float16 output": (
        "y = Add(x, c)",
        ONE | {"c": 2048.0, "dtype": np.float16},
        (0.25, 1.5),
        "(>= Y_0 2049.75)",
        "(>= Y_0 2051)",
    ),
    "a float32 floor": (
        "p = Mul(a, b); c = Floor(p); y = Add(x, c)",
        ONE | {"a": 10.0, "b": 0.9},
        (0, 0.25),
        "(>= Y_0 8.5)",
        "(<= Y_0 8.5)",
    ),
    "a float16 floor": (
        "p = Mul(a, b); c = Floor(p); y = Add(x, c)",
        ONE | {"a": 10.0, "b": 0.2, "dtype": np.float16},
        (0, 0.25),
        "(or (<= Y_0 1.5) (>= Y_0 2))",
        "(>= Y_0 3)",
    ),
    "a logarithm's ceiling": (
        "p = Log(a); q = Log(b); d = Div(p, q); c = Ceil(d); y = Add(x, c)",
        ONE | {"a": 125.0, "b": 5.0},
        (0, 0.25),
        "(>= Y_0 3)",
        "(>= Y_0 5)",
    ),
    "lowest padding": (POOL, PAIR | {"fill": -SINGLE}, (1, 2), "(>= Y_0 1.75)", "(>= Y_0 2.25)"),
    "infinite padding": (POOL, PAIR | {"fill": -np.inf}, (1, 2), "(<= Y_0 1.25)", "(<= Y_0 0.75)"),
    "a mask": (
        "m = Add(x, mask); y = ReduceMax(m)",
        {"x": (1, 3), "mask": [-1e30, 0.0, 0.0]},
        (1, 2),
        "(>= Y_0 1.75)",
        "(<= Y_0 0.75)",
    ),
    "a huge first operand": (
        "m = Add(x, mask); y = Min(m, x)",
        {"x": (1, 2), "mask": [1e30, -1.0]},
        (1, 2),
        "(>= Y_0 1.75)",
        "(>= Y_0 2.25)",
    ),
    "a softmax that underflows": (
        "s = Gemm(x, w, b); y = Softmax(s)",
        SCORES,
        (0.9, 1.4),
        "(>= Y_2 Y_1)",
        "(> Y_2 Y_1)",
    ),
    "a probability of 0": (
        "s = Gemm(x, w, b); y = Softmax(s)",
        SCORES,
        (0.9, 1.4),
        "(<= Y_1 0)",
        "(< Y_1 0)",
    ),
    "sigmoids that saturate": (
        "s = Gemm(x, w, b); y = Sigmoid(s)",
        {"x": (1, 1), "w": [[30.0, 30.0]], "b": [5.0, 0.0]},
        (0, 1),
        "(>= Y_1 Y_0)",
        "(>= Y_1 1.01)",
    ),
    "a tanh that reaches 1": (
        "s = Mul(x, k); y = Tanh(s)",
        ONE | {"k": 12.0},
        (0, 1),
        "(>= Y_0 1)",
        "(<= Y_0 -0.001)",
    ),
    "a shift that drowns the input": (
        "a = Add(x, c); y = Sub(a, c)",
        ONE | {"c": 2.0**26},
        (1, 2),
        "(<= Y_0 0.5)",
        "(>= Y_0 20)",
    ),
}


@pytest.mark.parametrize("name", RUNTIME_CASES)
def test_the_verdict_is_that_of_onnxruntime(name):
    body, options, box, reached, never = RUNTIME_CASES[name]
    data = model(body, **options)
    violated = problem(data, box, reached)
    found = settle(violated).counterexample
    assert violated.property.statement.violated_by(found.inputs, run_by_user(data, found.inputs))
    assert settle(problem(data, box, never)).verdict is Verdict.UNSAT


@pytest.mark.parametrize("inputs", [2, 12])
@pytest.mark.parametrize("seed", range(3))
def test_no_search_proves_a_float16_network_past_what_onnxruntime_gives(inputs, seed):
    """The limit is the highest output seen, and then one that is well above any rounding."""
    random = np.random.default_rng(seed)
    weights = {"w": (inputs, 8), "b": (8,), "v": (8, 8), "u": (8, 1)}
    scaled = {name: (random.normal(size=shape) / 3).tolist() for name, shape in weights.items()}
    data = model(f"{HIDDEN}; y = Identity(s)", (1, inputs), dtype=np.float16, **scaled)
    points = 0.3 + 0.01 * random.uniform(-3, 3, (2000, inputs)).clip(-1, 1)
    highest = Decimal(max(map(read_onnx(data).original, points))[0])
    assert settle(problem(data, (0.29, 0.31), f"(>= Y_0 {highest})"), 60).verdict is not Verdict.UNSAT
    assert settle(problem(data, (0.29, 0.31), f"(>= Y_0 {float(highest) + 0.01})")).verdict is Verdict.UNSAT


def test_a_resize_picks_what_onnxruntime_picks_at_every_tie():
    for old, new in itertools.product((6, 10, 14, 22), (9, 15, 19, 21, 33)):
        data = model("y = Resize(x, , , sizes)", (1, 1, 1, old), opset=19, sizes=[1, 1, 1, new])
        (node,) = read_onnx(data).nodes
        assert node.operation.index.tolist() == run_by_user(data, np.arange(old)).tolist()


def test_a_misreading_that_only_the_box_shows_is_refused(monkeypatch):
    """No fixed probe gets past the ReLU."""
    data = model("n = Neg(x); s = Sub(n, c); y = Relu(s)", (1, 1), c=100.0)
    monkeypatch.setitem(OPERATORS, "Neg", lambda call: call.builder.scale(call.value(0), np.array(-1.001)))
    with pytest.raises(InputError, match=r"differs from onnxruntime: .* of the tensor 'n'"):
        problem(data, (-102, -101), "(>= Y_0 5)")


def test_a_box_in_which_float32_overflows_is_refused():
    with pytest.raises(InputError, match="onnxruntime gives inf"):
        problem(model("m = Mul(x, k); y = Div(m, k)", (1, 1), k=1e37), (70, 100), "(>= Y_0 200)")


TENT = "d = Sub(x, c); a = Abs(d); m = Mul(a, slope); s = Add(m, top); t = Relu(s)"
"""0 but for a peak of 200 at 0.3, which neither the centre nor a corner of [-1, 1] meets."""


@pytest.mark.parametrize(
    ("ending", "constants", "unsafe"),
    [
        ("p = Mul(t, k); q = Div(p, k); y = Min(q, h)", {"k": 1e37, "h": 1000.0}, "(>= Y_0 500)"),
        ("p = Mul(t, k); q = Sigmoid(p); y = Concat<axis=1>(q, x)", {"k": 0.12}, "(>= Y_0 1)"),
    ],
    ids=["overflow", "saturation"],
)
def test_what_the_runtime_does_in_a_part_of_the_box_is_never_proved_away(
    ending, constants, unsafe, monkeypatch
):
    data = model(f"{TENT}; {ending}", (1, 1), c=0.3, slope=-1000.0, top=200.0, **constants)
    assert settle(problem(data, (-1, 1), unsafe)).verdict is Verdict.SAT
    monkeypatch.setattr("zonoscope.engine.proofs.steps._run_file", lambda *_: None)
    assert settle(problem(data, (-1, 1), unsafe), max_fixes=50).verdict is not Verdict.UNSAT


def test_each_input_keeps_its_own_type():
    proto = build("c = Cast<to=1>(u); y = Add(x, c)", (1, 1))
    proto.graph.input.append(helper.make_tensor_value_info("u", TensorProto.FLOAT16, [1, 1]))
    box = "(<= 1000.1 X_0 1000.2)", "(<= 0 X_1 1)"
    assert settle(problem(proto.SerializeToString(), None, *box, "(<= Y_0 1000.05)")).verdict is Verdict.UNSAT


def test_a_float64_softmax_does_not_underflow_where_float32_would():
    data = model(
        "s = Gemm(x, w, b); y = Softmax(s)", (1, 1), w=[[1.0] * 3], b=[95.0, 2.0, 0.0], dtype=np.float64
    )
    assert settle(problem(data, (0, 1), "(<= Y_1 Y_2)")).verdict is Verdict.UNSAT
