"""ONNX operators, and patterns of them, beside the same functions in mpmath.

An entry has the nodes, which read x [1, 2, 4], the function of an array of mpmath's numbers, and constants.
"""

from itertools import pairwise

import mpmath as mp
import numpy as np

SHAPE = (1, 2, 4)


def single(value):
    """A constant as a float32 file holds it."""
    return mp.mpf(float(np.float32(value)))


def each(function):
    return np.vectorize(function, otypes=[object])


def weights(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def exactly(array):
    return each(lambda value: mp.mpf(float(value)))(array)


exp, tanh, sqrt = each(mp.exp), each(mp.tanh), each(mp.sqrt)
sigmoid, softplus = each(lambda x: 1 / (1 + mp.exp(-x))), each(lambda x: mp.log1p(mp.exp(x)))


def erfc(x):
    return mp.erfc(x) if abs(x) < 1e6 else mp.mpf(2 * (x < 0))


def softmax(x):
    return exp(x) / exp(x).sum(-1, keepdims=True)


def normalised(x, centred=True):
    x = x - x.mean(-1, keepdims=True) * int(centred)
    return x / sqrt((x * x).mean(-1, keepdims=True) + single(1e-5))


def tanh_gelu(rate, cubic):
    return lambda x: x * sigmoid(2 * rate * (x + cubic * x**3))


def recurrent(operator, gates, step, attributes=""):
    """Over x as one step of two sequences, and then once more, with 2 hidden units."""
    w, r, b = weights(1, 2 * gates, 4), weights(1, 2 * gates, 2), weights(1, 4 * gates)

    def function(x):
        h = c = np.zeros((2, 2), object)
        for _ in range(2):
            now = x[0] @ exactly(w[0]).T + exactly(b[0, : 2 * gates])
            past = h @ exactly(r[0]).T + exactly(b[0, 2 * gates :])
            h, c = step(
                *([part[:, i:j] for i, j in pairwise(range(0, 2 * gates + 1, 2))] for part in (now, past)),
                h,
                c,
            )
        return h

    body = f"s = Concat<axis=0>(x, x); a, y = {operator}<hidden_size=2{attributes}>(s, w, r, b)"
    return body, function, {"w": w, "r": r, "b": b}


def lstm_step(now, past, h, c):
    i, o, f, g = (a + b for a, b in zip(now, past, strict=True))
    c = sigmoid(f) * c + sigmoid(i) * tanh(g)
    return sigmoid(o) * tanh(c), c


def gru_step(now, past, h, c):
    z, r = sigmoid(now[0] + past[0]), sigmoid(now[1] + past[1])
    return (1 - z) * tanh(now[2] + r * past[2]) + z * h, c


HALVES = "a, b = Split<axis=1, num_outputs=2>(x)"
ONES = {"s": np.ones(4, np.float32)}
LAST = {"axes": [-1]}

EXACT_FUNCTIONS = [
    ("y = Relu(x)", each(lambda x: max(x, 0)), {}),
    ("y = LeakyRelu<alpha=0.1>(x)", each(lambda x: max(x, single(0.1) * x)), {}),
    ("y = Sigmoid(x)", sigmoid, {}),
    ("y = Tanh(x)", tanh, {}),
    ("y = Softplus(x)", softplus, {}),
    ("y = Elu<alpha=0.7>(x)", each(lambda x: x if x > 0 else single(0.7) * mp.expm1(x)), {}),
    ("y = Celu<alpha=0.5>(x)", each(lambda x: x if x > 0 else mp.expm1(2 * x) / 2), {}),
    ("y = Selu<alpha=1.75, gamma=1.25>(x)", each(lambda x: 1.25 * (x if x > 0 else 1.75 * mp.expm1(x))), {}),
    ("y = Gelu(x)", each(lambda x: x * erfc(-x / mp.sqrt(2)) / 2), {}),
    ('y = Gelu<approximate="tanh">(x)', lambda x: tanh_gelu(mp.sqrt(2 / mp.pi), mp.mpf("0.044715"))(x), {}),
    ("y = Swish(x)", lambda x: x * sigmoid(x), {}),
    ("y = Mish(x)", lambda x: x * tanh(softplus(x)), {}),
    ("y = HardSwish(x)", each(lambda x: x * min(max(x + 3, 0), 6) / 6), {}),
    ("y = Erf(x)", each(lambda x: mp.erf(x) if abs(x) < 1e6 else mp.sign(x)), {}),
    ("y = Exp(x)", exp, {}),
    ("y = Log(x)", each(mp.log), {}),
    ("y = Sqrt(x)", sqrt, {}),
    ("y = Reciprocal(x)", lambda x: 1 / x, {}),
    *(("y = Pow(x, e)", lambda x, e=e: x**e, {"e": e}) for e in (2.0, 3.0, 4.0, -2.0, 1.5, -0.25)),
    ("y = Sin(x)", each(mp.sin), {}),
    ("y = Cos(x)", each(mp.cos), {}),
    ("y = Sign(x)", each(mp.sign), {}),
    ("m = Greater(x, c); y = Cast<to=1>(m)", each(lambda x: int(x > 0.5)), {"c": 0.5}),
    ("y = ArgMax<axis=2>(x)", lambda x: x.argmax(2), {}),
    ("i = ArgMin<axis=2>(x); y = GatherElements<axis=2>(x, i)", lambda x: x.min(2), {}),
    (f"{HALVES}; y = Mul(a, b)", lambda x: x[:, 0] * x[:, 1], {}),
    (f"{HALVES}; y = Div(a, b)", lambda x: x[:, 0] / x[:, 1], {}),
    ("t = Transpose<perm=[0,2,1]>(x); y = MatMul(t, x)", lambda x: x[0].T @ x[0], {}),
    ('y = Einsum<equation="bik,bjk->bij">(x, x)', lambda x: x[0] @ x[0].T, {}),
    ("y = Softmax(x)", softmax, {}),
    ("s = ReduceSum(x, axes); y = Div(x, s)", lambda x: x / x.sum(-1, keepdims=True), LAST),
    ("s = Softmax(x); n = IsNaN(s); y = Where(n, x, s)", softmax, {}),
    ("y = ReduceLogSumExp(x, axes)", lambda x: each(mp.log)(exp(x).sum(-1)), LAST),
    ("y = ReduceProd(x, axes)", lambda x: x.prod(-1), LAST),
    ("y = ReduceL1(x, axes)", lambda x: abs(x).sum(-1), LAST),
    ("y = ReduceL2(x, axes)", lambda x: sqrt((x * x).sum(-1)), LAST),
    ("y = ReduceSumSquare(x, axes)", lambda x: (x * x).sum(-1), LAST),
    ("y = LpNormalization(x)", lambda x: x / sqrt((x * x).sum(-1, keepdims=True)), {}),
    ("y = LayerNormalization(x, s)", normalised, ONES),
    ("y = RMSNormalization(x, s)", lambda x: normalised(x, centred=False), ONES),
    ("y = InstanceNormalization(x, s, b)", normalised, {"s": [1.0, 1.0], "b": [0.0, 0.0]}),
    ("y = GroupNormalization<num_groups=2>(x, s, b)", normalised, {"s": [1.0, 1.0], "b": [0.0, 0.0]}),
    (
        "y = Attention<q_num_heads=1, kv_num_heads=1>(x, x, x)",
        lambda x: softmax(x[0] @ x[0].T / 2) @ x[0],
        {},
    ),
    recurrent("RNN", 1, lambda now, past, h, c: (tanh(now[0] + past[0]), c)),
    recurrent("GRU", 3, gru_step, ", linear_before_reset=1"),
    recurrent("LSTM", 4, lstm_step),
    ("f = Flatten(x); y = ai.onnx.ml.Scaler<offset=[0.5], scale=[3.0]>(f)", lambda x: (x - 0.5) * 3, {}),
    (
        "f = Flatten(x); i = ArgMax<axis=1>(f); y = ai.onnx.ml.ArrayFeatureExtractor(c, i)",
        lambda x: np.array([8 - x.argmax()]),
        {"c": list(range(8, 0, -1))},
    ),
    ("f = Flatten(x); y = ai.onnx.ml.ZipMap<classlabels_int64s=[0,1,2,3,4,5,6,7]>(f)", lambda x: x, {}),
]

SPELLED = {
    "GELU": [
        (
            "d = Div(x, r); e = Erf(d); a = Add(e, one); m = Mul(x, a); y = Mul(m, half)",
            each(lambda x: x * erfc(-x / single(2**0.5)) / 2),
            {"r": 2**0.5, "one": 1.0, "half": 0.5},
        ),
        (
            "h = Mul(x, half); d = Mul(x, r); e = Erf(d); a = Sub(one, e); y = Mul(a, h)",
            each(lambda x: x * erfc(x * single(-(0.5**0.5))) / 2),
            {"r": -(0.5**0.5), "one": 1.0, "half": 0.5},
        ),
        *(
            (
                f"{cube}; k = Mul(c, b); s = Add(x, k); i = Mul(r, s); t = Tanh(i); a = Add(one, t); "
                "m = Mul(x, a); y = Mul(half, m)",
                tanh_gelu(single(0.7978845608), single(0.044715)),
                {"b": 0.044715, "r": 0.7978845608, "one": 1.0, "half": 0.5, "three": 3.0},
            )
            for cube in ("c = Pow(x, three)", "q = Mul(x, x); c = Mul(q, x)")
        ),
    ],
    "SiLU": [
        (
            "m = Mul(x, b); s = Sigmoid(m); y = Mul(s, x)",
            lambda x: x * sigmoid(single(1.702) * x),
            {"b": 1.702},
        ),
        ("n = Neg(x); e = Exp(n); d = Add(one, e); y = Div(x, d)", lambda x: x * sigmoid(x), {"one": 1.0}),
    ],
    "Mish": [("s = Softplus(x); t = Tanh(s); y = Mul(x, t)", lambda x: x * tanh(softplus(x)), {})],
    "HardSwish": [
        (
            "h = HardSigmoid<alpha=0.16666667>(x); y = Mul(x, h)",
            each(lambda x: x * min(max(single(1 / 6) * x + 0.5, 0), 1)),
            {},
        ),
        (
            "a = Add(x, three); c = Clip(a, zero, six); m = Mul(x, c); y = Div(m, six)",
            each(lambda x: x * min(max(x + 3, 0), 6) / 6),
            {"zero": 0.0, "three": 3.0, "six": 6.0},
        ),
    ],
    "Softplus": [
        (
            "m = Mul(x, b); s = Softplus(m); d = Div(s, b); g = Greater(m, t); y = Where(g, x, d)",
            each(lambda x: x if 3 * x > 20 else mp.log1p(mp.exp(3 * x)) / 3),
            {"b": 3.0, "t": 20.0},
        ),
        ("e = Exp(x); a = Add(e, one); y = Log(a)", softplus, {"one": 1.0}),
    ],
    "ReLU": [
        (
            "g = Greater(x, zero); m = Mul(x, a); y = Where(g, x, m)",
            each(lambda x: max(x, single(0.2) * x)),
            {"zero": 0.0, "a": 0.2},
        )
    ],
    "Square": [
        ("y = Mul(x, x)", lambda x: x * x, {}),
        (
            "m = ReduceMean(x, axes); q = Mul(x, x); a = ReduceMean(q, axes); b = Mul(m, m); y = Sub(a, b)",
            lambda x: ((x - x.mean(-1, keepdims=True)) ** 2).mean(-1),
            LAST,
        ),
    ],
    "1/Sqrt": [("s = Sqrt(x); y = Reciprocal(s)", lambda x: 1 / sqrt(x), {})],
    "Exp": [("e = Exp(x); y = Pow(e, p)", lambda x: exp(2 * x), {"p": 2.0})],
    "Sign": [("s = Sign(x); a = Add(s, c); y = Sign(a)", each(lambda x: 1 if x >= 0 else -1), {"c": 0.1})],
    "Softplus Softplus Exp": [("e = Exp(x); s = ReduceSum(e, axes); y = Div(e, s)", softmax, LAST)],
}
"""By the activations that they must be read as."""
