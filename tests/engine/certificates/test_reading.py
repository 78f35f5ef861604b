"""The checker's arithmetic and its two readers, against exact numbers and onnxruntime."""

from fractions import Fraction

import numpy as np
import onnx
import pytest

from tests.onnx_models import build
from tests.random_problems import for_seeds
from zonoscope.engine import InputError
from zonoscope.engine.checker.balls import Ball, total
from zonoscope.engine.checker.checking import Task
from zonoscope.engine.checker.network import Network
from zonoscope.engine.checker.vnnlib import Box, read_boxes
from zonoscope.engine.formats.onnx import read_onnx

exact = np.vectorize(Fraction, otypes=[object])


@for_seeds(40)
def test_every_ball_holds_the_exact_result(seed):
    random = np.random.default_rng(seed)
    spread = random.choice([0, 8, 150])

    def drawn():
        middle = random.normal(size=(3, 3)) * 10.0 ** random.integers(-2 * spread, spread + 1, (3, 3))
        ball = Ball(middle, abs(middle) * random.choice([0, 1e-16, 3]))
        return ball, exact(middle) + exact(ball.radius) * random.choice([-1, 1], (3, 3))

    (a, x), (b, y) = drawn(), drawn()
    m, n = exact(a.middle), exact(b.middle)
    ends = np.sort([a.middle, b.middle], axis=0)
    for ball, value in [
        (a + -b, x - y),
        (a * b, x * y),
        (a @ b, x @ y),
        (a.times(b.middle, abs(b.middle)), x @ n),
        (total(a.middle), m.sum(axis=1)),
        (Ball.around(a.middle / 3 / 7), m / 21),
        *((Ball.between(*ends), exact(end)) for end in ends),
    ]:
        assert (exact(ball.lower) <= value).all() and (value <= exact(ball.upper)).all()


IMAGE = 1, 4, 5, 6
VARIANCE = np.array([0.5, 1, 2, 3], np.float32)
MODELS = {
    "dense": build(
        "a = Gemm<transB=1, alpha=0.3, beta=2.0>(x, w, b); r = Relu(a); y = MatMul(r, v)",
        w=(3, 4),
        b=(3,),
        v=(3, 2),
    ),
    "columns": build("a = Gemm<transA=1>(x, w); y = Relu(a)", x=(4, 2), w=(4, 3)),
    "scaling": build(
        "a = Sub(m, x); b = Div(a, s); c = Mul(m, b); r = Relu(c); y = Sub(r, x)",
        x=IMAGE,
        m=(4, 1, 1),
        s=(6,),
    ),
    "convolution": build(
        "a = Conv<strides=[2, 1], pads=[1, 0, 2, 1], dilations=[1, 2], group=2>(x, w, b); y = Relu(a)",
        x=IMAGE,
        w=(6, 2, 3, 2),
        b=(6,),
    ),
    "residual": build(
        "a = Conv<pads=[1, 1, 1, 1]>(x, w); n = BatchNormalization(a, g, b, m, v); r = Relu(n);"
        "s = Add(r, x); t = Relu(s); p = GlobalAveragePool(t); y = Flatten(p)",
        x=IMAGE,
        w=(4, 4, 3, 3),
        g=(4,),
        b=(4,),
        m=(4,),
        v=VARIANCE,
    ),
    "pooling": build(
        "r = Relu(x); p = Pad(r, pads); y = AveragePool<kernel_shape=[2, 3], strides=[2, 1]>(p)",
        x=IMAGE,
        pads=[0, 0, 1, 0, 0, 0, 0, 2],
    ),
    "moving": build(
        "t = Transpose<perm=[0, 2, 3, 1]>(x); s = Shape(t); n = Gather(s, zero); c = Concat<axis=0>(n, rest);"
        "f = Reshape(t, c); r = Relu(f); y = Gather<axis=1>(r, picked)",
        x=IMAGE,
        zero=[0],
        rest=[-1],
        picked=[7, 7, 100],
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_network_is_read_as_onnxruntime_runs_it(name):
    network, original = Network(MODELS[name]), read_onnx(MODELS[name].SerializeToString()).original
    point = np.random.default_rng(1).normal(size=network.steps[0].size).astype(np.float32).astype(float)
    region = Task.of(0, network, Box(point, point, [])).region
    for layer in range(len(network.layers)):
        region = region.narrowed(layer)
    outputs = region.enclose(network.output)
    np.testing.assert_allclose(outputs.middle, original(point), rtol=1e-4, atol=1e-4)
    assert outputs.radius.max() < 1e-9


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (build("a = Tanh(x); y = Sigmoid(a)"), "has Sigmoid, Tanh"),
        (build("y = MaxPool<kernel_shape=[2, 2]>(x)", x=IMAGE), "has MaxPool"),
        (build("y = Mul(x, x)"), "this Mul: only its first operand may vary"),
        (build("y = Div(w, x)", w=(4,)), "this Div: only its first operand may vary"),
        (build('y = Conv<auto_pad="SAME_UPPER">(x, w)', x=IMAGE, w=(1, 4, 2, 2)), "padding is automatic"),
        (build("y = Relu(x)", dtype=np.float16), "float32 or float64"),
        (onnx.ModelProto(), "one input"),
    ],
)
def test_any_other_network_is_refused_by_name(model, words):
    with pytest.raises(InputError, match=words):
        Network(model)


DECLARED = "(declare-const X_0 Real) (declare-const Y_0 Real) (declare-const Y_1 Real)"
SECOND = (
    "(vnnlib-version <2.0>) (declare-network f (declare-input X real [1, 1]) (declare-output Y real [2]))"
)
ASSERTS = """; Two boxes (and two conditions.
(assert (or (and (>= X_0 0.1) (< X_0 0.3)) (and (<= (- 1) X_0) (>= 1e0 (* -2 (- X_0))))))
(assert (or (<= Y_0 Y_1) (and (> (+ Y_0 (* 2 Y_1)) 3) (<= Y_1 0))))"""


@pytest.mark.parametrize(
    "text",
    [
        DECLARED + ASSERTS,
        SECOND + ASSERTS.replace("X_0", "X[0, 0]").replace("Y_0", "Y[0]").replace("Y_1", "Y[1]"),
    ],
)
def test_a_property_is_read_with_its_ends_rounded_outwards(text):
    first, second = read_boxes(text, 1, 2)
    assert Fraction(first.lower[0]) < Fraction("0.1") < Fraction(np.nextafter(first.lower[0], 1))
    assert Fraction(first.upper[0]) > Fraction("0.3") > Fraction(np.nextafter(first.upper[0], 0))
    assert (second.lower[0], second.upper[0]) == (-1, 0.5)
    for box in (first, second):
        assert [rows.middle.tolist() for rows in box.conditions] == [[[1, -1, 0]], [[-1, -2, 3], [0, 1, 0]]]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("(assert (<= X_0 Y_0))", "compares an input"),
        ("(assert (not (<= Y_0 1)))", "operator not"),
        ("(assert (<= (* Y_0 Y_1) 1))", r"operator \*"),
        ("(declare-const X_1 Real)", "1 inputs and 2 outputs"),
        ("(assert (<= Y_0 1e99999))", "neither a variable nor a number"),
        ("(assert (<= Y_0 1)", "brackets"),
    ],
)
def test_any_other_property_is_refused(more, words):
    with pytest.raises(InputError, match=words):
        read_boxes(DECLARED + ASSERTS + more, 1, 2)
