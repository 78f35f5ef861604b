"""Seeded ONNX graphs of images, drawn from every operator that the reader supports."""

import re

import numpy as np

from tests.onnx_models import build

SHAPE = (1, 4, 4, 4)
CODES = {np.float16: 10, np.float32: 1, np.float64: 11}

# A recipe takes the images a and b, of SHAPE, to one more, y. A capital letter is a constant of its own.
# Upsample is only in older opsets, so it has a recipe and an opset apart.
RECIPES = [
    *(
        (f"y = {op}(a)", {})
        for op in ("Relu", "Abs", "Neg", "Sigmoid", "Tanh", "Softplus", "Identity", "Dropout")
    ),
    *((f"y = {op}(a, b)", {}) for op in ("Add", "Sub", "Max", "Min", "Mean")),
    *((f"y = {op}(a, C)", {"C": (4, 1, 1)}) for op in ("Add", "Sub", "Mul", "Max", "Min", "PRelu")),
    *((f"y = {op}<axis={axis}>(a)", {}) for op in ("Softmax", "LogSoftmax") for axis in (1, 3)),
    *(
        (f"y = {op}<alpha={alpha}>(a)", {})
        for op in ("Elu", "LeakyRelu", "HardSigmoid")
        for alpha in (0.3, 1.0, 1.7)
    ),
    *((f"y = {op}(a)", {}) for op in ("Sin", "Cos", "Selu", "HardSwish")),
    *((f"t = Tanh(a); y = {op}(t, b)", {}) for op in ("Mul", "MatMul")),
    ("t = Tanh(a); y = Exp(t)", {}),
    ("s = Sigmoid(a); d = Add(s, C); y = Div(b, d)", {"C": 0.5}),
    ("y = Trilu(a)", {}),
    ("y = Sum(a, C, b)", {"C": (4,)}),
    ("y = Div(a, C)", {"C": [0.7, -3.0, 1.1, 2.0]}),
    ("y = Pow(a, C)", {"C": 1.0}),
    ("y = Clip(a, L, H)", {"L": -0.3, "H": 0.9}),
    ("m = Mul(a, K); c = Clip(m, L, H); y = Div(c, K)", {"K": 60000.0, "L": -65504.0, "H": 65504.0}),
    ("y = BatchNormalization(a, S, B, M, V)", {"S": (4,), "B": (4,), "M": (4,), "V": [0.5, 1.0, 2.0, 0.3]}),
    ("y = MatMul(a, W)", {"W": (4, 4)}),
    (
        "f = Flatten<axis=2>(a); g = Gemm<alpha=0.3, beta=0.7>(W, f, B); y = Reshape(g, S)",
        {"W": (4, 4), "B": (16,), "S": [*SHAPE]},
    ),
    ("c = Conv<pads=[1,1,1,1], group=2>(a, W, B); y = Mul(c, K)", {"W": (4, 2, 3, 3), "B": (4,), "K": 0.25}),
    ("c = ConvTranspose<pads=[1,0,0,1]>(a, W); y = Mul(c, K)", {"W": (4, 4, 2, 2), "K": 0.25}),
    *((f"y = {op}<kernel_shape=[3,3], pads=[1,1,1,1]>(a)", {}) for op in ("MaxPool", "AveragePool")),
    *(
        ("p = Pad(a, P, V); y = MaxPool<kernel_shape=[2,2]>(p)", {"P": [0, 0, 1, 1, 0, 0, 0, 0], "V": v})
        for v in (0.1, -np.inf)
    ),
    *((f"r = {op}(a); y = Sub(b, r)", {}) for op in ("GlobalAveragePool", "GlobalMaxPool")),
    *(
        (f"r = {op}(a, A); y = Sub(b, r)", {"A": [2]})
        for op in ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin")
    ),
    *((f"h = Cast<to={code}>(a); y = CastLike(h, b)", {}) for code in CODES.values()),
    ("h = Cast<to=10>(a); d = Add(h, h); r = Relu(d); y = CastLike(r, b)", {}),
    ("y = Transpose<perm=[0,2,3,1]>(a)", {}),
    ("u, v = Split<axis=1, num_outputs=2>(a); y = Concat<axis=1>(v, u)", {}),
    ("s = Slice(a, S, E, A); y = Tile(s, R)", {"S": [1], "E": [3], "A": [3], "R": [1, 1, 1, 2]}),
    ("g = Gather<axis=2>(a, I); y = Expand(g, S)", {"I": [2], "S": [*SHAPE]}),
    ("s = Squeeze(a, A); t = Transpose(s); y = Unsqueeze(t, A)", {"A": [0]}),
    ("y = ScatterND(a, I, U)", {"I": [[0, 2]], "U": (1, 4, 4)}),
    ("y = Where(M, a, b)", {"M": [True, False, False, True]}),
    ("w = Where(M, a, V); y = Softmax(w)", {"M": [False, True, False, True], "V": -np.inf}),
    (
        "d = DepthToSpace<blocksize=2>(a); t = Relu(d); y = SpaceToDepth<blocksize=2>(t)",
        {},
    ),
    ("r = Resize(a, , , L); y = Resize(r, , , S)", {"L": [1, 4, 7, 6], "S": [*SHAPE]}),
    *(
        (f"c = {op}(C); y = Mul(a, c)", {"C": [0.3, 1.5, 2.5, 0.7]})
        for op in ("Sin", "Cos", "Exp", "Log", "Sqrt", "Reciprocal")
    ),
    *(
        (f"p = Mul(C, K); c = {op}(p); y = Add(a, c)", {"C": [0.7, 0.2, 0.25, -0.3], "K": 10.0})
        for op in ("Floor", "Ceil", "Round", "Sign")
    ),
    ("p = Pow(C, E); q = Div(p, C); s = Sub(q, C); y = Add(a, s)", {"C": [0.3, 1.1, 2.3, 0.7], "E": 2.5}),
    *(
        (
            f"s = Add(C, D); m = {op}(s, E); y = Where(m, a, b)",
            {"C": [0.1, 0.2, 0.6, 1.0], "D": 0.2, "E": [0.3, 0.4, 0.8, 1.0]},
        )
        for op in ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
    ),
    (
        "n = Not(M); o = Or(n, N); m = And(o, N); y = Where(m, a, b)",
        {"M": [True, False] * 2, "N": [True, True, False, True]},
    ),
    *(
        (f"i = {op}<axis=1, keepdims=0>(C); y = Gather<axis=1>(a, i)", {"C": (4, 4)})
        for op in ("ArgMax", "ArgMin")
    ),
    ("n = Size(a); r = Range(Z, n, S); i = Mod(r, M); y = Gather<axis=3>(a, i)", {"Z": 0, "S": 17, "M": 3}),
    ("s = Shape(a); p = ReduceProd(s); f = Reshape(a, p); y = Reshape(f, s)", {}),
    ("s = Shape(a); c = ConstantOfShape<value=float[1]{0.1}>(s); k = CastLike(c, a); y = Add(a, k)", {}),
    ("c = Constant<value_float=0.3>(); k = CastLike(c, a); y = Mul(a, k)", {}),
    (
        "o = OneHot(I, N, V); h = CastLike(o, a); y = MatMul(a, h)",
        {"I": [1, 0, 3, 3], "N": 4, "V": np.array([0.1, 0.9], np.float32)},
    ),
]
UPSAMPLE = (
    "u = Upsample(a, S); y = MaxPool<kernel_shape=[2,2], strides=[2,2]>(u)",
    {"S": np.array([1, 1, 2, 2], np.float32)},
)


def random_graph(seed, dtype, first, length=4):
    """The recipe `first` among `length` others. Each reads the latest image and any earlier one."""
    random = np.random.default_rng(seed)
    recipes = [] if first is UPSAMPLE else [RECIPES[k] for k in random.integers(len(RECIPES), size=length)]
    recipes.insert(random.integers(len(recipes) + 1), first)
    images, lines, constants = ["x"], [], {}
    for number, (body, own) in enumerate(recipes):
        names = {"a": images[-1], "b": images[random.integers(len(images))]}

        def renamed(word, names=names, number=number):
            return names.get(word[0], f"{word[0]}{number}")

        lines.append(re.sub(r"(?<![\w.=])[A-Za-z](?![\w(<])", renamed, body))
        for name, value in own.items():
            constants[f"{name}{number}"] = (
                random.normal(size=value).tolist() if isinstance(value, tuple) else value
            )
        images.append(f"y{number}")
    opset = 9 if first is UPSAMPLE else 19
    return build("; ".join(lines), SHAPE, opset, dtype, outputs=(images[-1],), **constants)
