"""Each operator and attribute against onnxruntime."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.onnx_models import assert_agrees, model
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.onnx.operators import ON_CONSTANTS, OPERATORS

IMAGE, SIGNAL, BLOCK = (1, 4, 5, 6), (1, 2, 7), (2, 3, 4)
NORMALISATION = {"s": (4,), "b": (4,), "m": (4,), "v": [0.5, 1.0, 2.0, 0.0]}
CASES = []


def case(body, x=(1, 4), **options):
    CASES.append(pytest.param(body, x, options, id=f"{len(CASES)}-{body[:60]}"))


# Arithmetic
for operator in ("Add", "Sub", "Mul"):
    case(f"y = {operator}(x, c)", BLOCK, c=(3, 1))
    case(f"y = {operator}(c, x)", c=(2, 3, 1))
case("y = Div(x, c)", BLOCK, c=(4,))
case("r = Relu(x); y = Sub(x, r)")
case("y = Add(x, x)")
case("t = Transpose(x); y = Sub(x, t)")
case("n = Neg(x); r = Relu(n); y = Sum(c, x, r, c)", c=(4,))
case("r = Relu(x); y = Mean(x, r, c)", c=(4,))
case("y = Pow(x, one)", one=1.0)
case("y = BatchNormalization<epsilon=0.25, momentum=0.5>(x, s, b, m, v)", IMAGE, **NORMALISATION)
case("y = BatchNormalization<spatial=1>(x, s, b, m, v)", opset=7, **NORMALISATION)

# Products
for a, b in product((0, 1), repeat=2):
    attributes = f"<transA={a}, transB={b}, alpha=0.3, beta=-2.0>"
    case(f"y = Gemm{attributes}(x, w, c)", (3, 3), w=(3, 3), c=(3, 1))
    case(f"y = Gemm{attributes}(w, x, x)", (3, 3), w=(3, 3))
case("y = Gemm(x, w)", w=(4, 2))
for left, right in [
    ((4,), (4, 3)),
    ((4,), (4,)),
    ((3, 4), (4,)),
    ((3, 4), (4, 1)),
    (BLOCK, (4, 5)),
    (BLOCK, (2, 4, 5)),
    ((3, 4), (2, 4, 5)),
    ((2, 1, 3, 4), (3, 4, 2)),
    ((4,), (2, 4, 3)),
]:
    case("y = MatMul(x, w)", left, w=right)
    case("y = MatMul(w, x)", right, w=left)

# Convolutions
case("y = Conv(x, w, b)", IMAGE, w=(3, 4, 2, 3), b=(3,))
case("y = Conv<group=2, strides=[2,1], dilations=[1,2], pads=[0,1,2,0]>(x, w)", IMAGE, w=(6, 2, 2, 2))
case("y = Conv<kernel_shape=[3], strides=[2], pads=[2,1]>(x, w, b)", SIGNAL, w=(3, 2, 3), b=(3,))
case("y = Conv<group=2>(x, w, b)", (3, 2, 4, 4), w=(4, 1, 2, 2), b=(4,))
case("y = Conv(x, w, b)", IMAGE, w=(3, 4, 2, 3), b=(3,), dtype=np.float64)
case("y = ConvTranspose(x, w, b)", IMAGE, w=(4, 3, 2, 3), b=(3,))
case("y = ConvTranspose<group=2, strides=[2,3], output_padding=[1,2]>(x, w)", IMAGE, w=(4, 3, 2, 3))
case("y = ConvTranspose<strides=[2,2], dilations=[2,1], pads=[3,0,1,4]>(x, w)", IMAGE, w=(4, 1, 2, 2))
case("y = ConvTranspose<strides=[2], pads=[1,0]>(x, w, b)", SIGNAL, w=(2, 3, 3), b=(3,))
case("y = ConvTranspose<strides=[2,2], output_shape=[10,12]>(x, w)", IMAGE, w=(4, 1, 3, 3))
case("y = ConvTranspose<strides=[3,2], output_shape=[15,12]>(x, w)", IMAGE, w=(4, 1, 2, 2))
for mode in ("VALID", "SAME_UPPER", "SAME_LOWER"):
    padding = f'auto_pad="{mode}", strides=[2,1]'
    case(f"y = Conv<{padding}>(x, w)", IMAGE, w=(2, 4, 2, 4))
    case(f"y = ConvTranspose<{padding}>(x, w)", IMAGE, w=(4, 2, 3, 2))
    case(f"y = MaxPool<{padding}, kernel_shape=[2,4]>(x)", IMAGE)
    case(f"y = AveragePool<{padding}, kernel_shape=[2,4], count_include_pad=1>(x)", IMAGE)

# Pooling and reductions
case("y = MaxPool<kernel_shape=[3], pads=[1,1], storage_order=0>(x)", SIGNAL, opset=8)
case("y = MaxPool<kernel_shape=[2,1,3], strides=[1,2,1]>(x)", (2, 2, 3, 3, 4))
case("y = AveragePool<kernel_shape=[3], pads=[1,2]>(x)", SIGNAL, opset=7)
case("y = GlobalAveragePool(x)", IMAGE)
case("y = GlobalMaxPool(x)", IMAGE)
for operator in ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"):
    case(f"y = {operator}<axes=[-1,0], keepdims=0>(x)", BLOCK, opset=11)
    case(f"r = {operator}(x, axes); y = Sub(x, r)", BLOCK, axes=[1])
    case(f"y = {operator}(x)", BLOCK)
case("y = ReduceSum<noop_with_empty_axes=1>(x)", BLOCK)

# Activations
for operator in ("Relu", "Abs", "Sigmoid", "Tanh", "Softplus", "Elu", "HardSigmoid", "LeakyRelu"):
    case(f"y = {operator}(x)", BLOCK)
for alpha in (-0.5, 0.0, 0.3, 1.0, 2.5):
    case(f"y = LeakyRelu<alpha={alpha}>(x)", BLOCK)
case("y = Elu<alpha=2.5>(x)", BLOCK)
case("y = HardSigmoid<alpha=0.5, beta=0.25>(x)", BLOCK)
case("y = PRelu(x, a)", BLOCK, a=(3, 1))
case("y = Clip<min=-0.5, max=1.0>(x)", BLOCK, opset=9)
case("y = Clip<max=0.0>(x)", BLOCK, opset=9)
case("y = Clip(x, low, high)", BLOCK, low=0.0, high=1.5)
case("y = Clip(x, , high)", BLOCK, high=0.5)
case("y = Clip(x, low, high)", BLOCK, low=1.0, high=-1.0)
case("y = Clip(x, low, high)", BLOCK, low=-1e30, high=np.inf)
for operator in ("Max", "Min"):
    case(f"n = Neg(x); y = {operator}(c, x, n)", BLOCK, c=(3, 4))
case("y = Max(x, c)", c=[-np.inf, 0.0, 1.0, -np.inf])
for operator, opset in product(("Softmax", "LogSoftmax"), (11, 13)):
    case(f"y = {operator}(x)", BLOCK, opset=opset)
    case(f"y = {operator}<axis=0>(x)", BLOCK, opset=opset)
case("y = Softmax(x)", (1, 1))
case("z = Mul(x, c); y = Softmax(z)", (1, 7), c=1000.0)

# Shapes
case("r = Reshape(x, shape); y = Transpose(r)", BLOCK, shape=[0, -1, 2])
case("r = Reshape<allowzero=1>(x, shape); y = Transpose(r)", BLOCK, shape=[4, 6])
for axis in (-1, 0, 2, 3):
    case(f"f = Flatten<axis={axis}>(x); y = Transpose(f)", BLOCK)
case("u = Unsqueeze<axes=[0,3]>(x); s = Squeeze<axes=[0]>(u); y = Add(s, c)", (2, 3), c=(2,), opset=9)
case("u = Unsqueeze(x, axes); s = Squeeze(u); y = Add(s, c)", (2, 3), axes=[-1, 1], c=(3,))
case("d, mask = Dropout<ratio=0.5>(x); y = Identity(d)", opset=8)
case("y = Dropout<seed=1>(x, ratio, training)", ratio=0.5, training=False)
case("d = Cast<to=11>(x); s = Add(d, c); y = CastLike(s, x)", c=np.full(4, 0.1))
case("y = Transpose<perm=[1,2,0]>(x)", BLOCK)
case("r = Relu(x); y = Concat<axis=-2>(x, c, r, x)", BLOCK, c=(2, 1, 4))
case("a, b = Split<axis=2, split=[1,3]>(x); y = Sub(a, b)", BLOCK, opset=11)
case("a, b = Split(x); y = Sub(a, b)", BLOCK, opset=13)
case("a, b = Split<axis=1>(x, sizes); y = Concat<axis=1>(b, a)", BLOCK, sizes=[0, 3])
case("a, b = Split<axis=1, num_outputs=2>(x); y = Sub(a, b)", BLOCK)
case("y = Slice<starts=[1,-3], ends=[100,-1], axes=[0,2]>(x)", BLOCK, opset=9)
case("y = Slice(x, starts, ends)", BLOCK, starts=[0, 1], ends=[1, 2**63 - 1])
case("y = Slice(x, s, e, axes, steps)", BLOCK, s=[9, -9], e=[-9, -(2**63)], axes=[-1, 1], steps=[-2, -1])
case("y = Gather<axis=1>(x, i)", BLOCK, i=[[0, -1], [2, 2]])
case("y = Gather<axis=-1>(x, i)", BLOCK, i=2)
case("y = ScatterND(c, i, x)", (2, 4), c=(3, 4), i=[[2], [0]])
case("y = ScatterND(x, i, c)", BLOCK, i=[[1, -1, 0], [0, 0, 3]], c=(2,))
case("r = Relu(x); y = Where(mask, r, c)", mask=[[True], [False]], c=(4,))
case("y = Expand(x, shape)", (3, 1), shape=[2, 1, 4])
case("y = Tile(x, repeats)", BLOCK, repeats=[1, 2, 2])
case("y = Pad<pads=[0,1,0,0,0,2], value=1.5>(x)", BLOCK, opset=9)
case("y = Pad(x, pads, c, axes)", BLOCK, pads=[-1, 2, 1, -1], c=-2.0, axes=[-1, 1])
for mode in ("reflect", "edge", "wrap"):
    case(f'y = Pad<mode="{mode}">(x, pads)', IMAGE, pads=[0, 0, 2, -1, 0, 0, 1, 3], opset=19)
for mode in ("DCR", "CRD"):
    case(f'y = DepthToSpace<blocksize=2, mode="{mode}">(x)', (1, 8, 2, 3))
case("y = SpaceToDepth<blocksize=2>(x)", (1, 3, 4, 6))

# Resizing
case("y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)", IMAGE, opset=7)
case('y = Upsample<mode="nearest">(x, scales)', IMAGE, opset=9, scales=[1.0, 1.0, 3.0, 2.5])
case("y = Resize(x, scales)", IMAGE, opset=10, scales=[1.0, 1.0, 0.7, 1.7])
case("y = Resize<axes=[3], cubic_coeff_a=-0.5>(x, , scales)", IMAGE, scales=[2.0])
for coordinates, rounding in product(
    ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn"),
    ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
):
    resize = f'y = Resize<coordinate_transformation_mode="{coordinates}", nearest_mode="{rounding}">'
    case(f"{resize}(x, roi, scales)", IMAGE, opset=11, roi=(0,), scales=[1.0, 1.0, 2.0, 0.5])
    case(f"{resize}(x, roi, scales, sizes)", IMAGE, opset=11, roi=(0,), scales=(0,), sizes=[1, 4, 1, 9])

# Constants
case("c = Constant<value=float[2]{1.5, 2.0}>(); d = Constant<value_float=3.0>(); y = Sum(x, c, d)", (1, 2))
case("c = Constant<value_floats=[1.0,2.0]>(); i = Constant<value_int=1>(); g = Gather(c, i); y = Mul(x, g)")
case("i = Constant<value_ints=[3,0]>(); y = Gather<axis=1>(x, i)")
case("s = Shape<start=-2>(x); c = ConstantOfShape<value=float[1]{2.0}>(s); y = Mul(x, c)", BLOCK)
case("s = Shape<end=2>(x); p = ReduceProd(s); t = Concat<axis=0>(p, r); y = Reshape(x, t)", BLOCK, r=[-1])
case("n = Size(x); r = Range(n, a, b); i = Mod(r, m); y = Gather<axis=1>(x, i)", a=-3, b=-2, m=3)
case("q = Div(a, b); i = Mul(q, q); y = Gather<axis=1>(x, i)", a=[-3, 3], b=2)
case("h = OneHot<axis=0>(i, n, v); y = MatMul(x, h)", i=[1, -1, 7], n=4, v=[0.5, 2.0])
case("p = Pad(c, pads); t = Transpose(p); y = MatMul(x, t)", c=(2, 3), pads=[0, 1, 0, 0])
case("a = Add(v, e); r = Sqrt(a); w = Div(s, r); y = Mul(x, w)", e=1e-5, s=(4,), v=NORMALISATION["v"])
case("p = Pow(c, e); y = Mul(x, p)", c=(4,), e=2.0)
case("y = Identity(c)", c=(3,))
for operator in ("ArgMax", "ArgMin"):
    case(f"i = {operator}<axis=1, keepdims=0>(c); y = Gather<axis=1>(x, i)", c=(3, 4))
for operator in ("Ceil", "Floor", "Round", "Sign", "Sin", "Cos", "Exp", "Log", "Reciprocal", "Abs", "Relu"):
    case(f"d = {operator}(c); y = Mul(x, d)", c=[0.5, 1.5, 2.5, 3.25])
for operator in ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"):
    case(f"m = {operator}(a, b); f = Cast<to=1>(m); y = Mul(x, f)", a=[0, 1, 2, 1], b=1)
case("n = Not(a); o = Or(n, b); m = And(o, a); y = Where(m, x, c)", a=[True, False] * 2, b=True, c=1.0)

# Two computed tensors
for operator in ("Mul", "Div"):
    case(f"t = Transpose<perm=[2,1,0]>(x); y = {operator}(x, t)", (3, 2, 1))
    case(f"m = ReduceMax(x, axes); y = {operator}(m, x)", BLOCK, axes=[1])
case("t = Transpose<perm=[0,2,1]>(x); y = MatMul(x, t)", BLOCK)
case("g = Gather(x, i); t = Transpose(g); y = MatMul(x, t)", BLOCK, i=1)
case("y = Gemm<transB=1, alpha=0.3>(x, x)", (3, 2))
case('y = Einsum<equation="abc,adc->dab">(x, x)', BLOCK)
case('y = Einsum<equation="...c,cde->...de">(x, w)', BLOCK, w=(4, 2, 3))
case("r = Abs(x); y = Pow(r, e)", e=[0.5, 2.0, 0.0, 2.0])
case("r = Abs(x); y = Pow(r, x)")
case("y = Pow(c, x)", c=1.5)
for operator in ("ReduceL1", "ReduceL2", "ReduceLogSumExp", "ReduceProd", "ReduceSumSquare"):
    case(f"y = {operator}(x, axes)", BLOCK, axes=[1])
for operator in (
    "Cos",
    "Erf",
    "Exp",
    "HardSwish",
    "Mish",
    "Reciprocal",
    "Sign",
    "Sin",
    "Gelu",
    "Selu",
    "Celu",
):
    case(f"y = {operator}(x)", opset=20)
case("a = Abs(x); l = Log(a); s = Sqrt(a); y = Add(l, s)")
case("y = Swish<alpha=0.7>(x)", opset=24)
case("y = Celu<alpha=0.7>(x)")

# Normalising
case("y = LayerNormalization<axis=1, epsilon=0.1>(x, s, b)", BLOCK, s=(3, 4), b=(4,))
case("y = RMSNormalization(x, s)", BLOCK, s=(4,), opset=23)
case("y = InstanceNormalization(x, s, b)", IMAGE, s=(4,), b=(4,))
case("y = GroupNormalization<num_groups=2>(x, s, b)", IMAGE, s=(4,), b=(4,), opset=21)
for order in (1, 2):
    case(f"y = LpNormalization<p={order}, axis=1>(x)", BLOCK)

# Attention and recurrent layers
case("t = Tanh(x); y = Attention<is_causal=1>(x, t, x)", (1, 2, 3, 4), opset=23)
case("y = Attention<q_num_heads=2, kv_num_heads=2, scale=0.3>(x, x, x, m)", BLOCK, m=(3, 3), opset=23)
case("s = Softmax(x); n = IsNaN(s); y = Where(n, c, s)", c=0.0)
for (operator, gates), direction in product(
    {"RNN<": 1, "GRU<": 3, "GRU<linear_before_reset=1, ": 3, "LSTM<": 4}.items(),
    ("forward", "reverse", "bidirectional"),
):
    count, cell = 1 + (direction == "bidirectional"), ", c" * (gates == 4)
    weights = {"w": (count, 2 * gates, 4), "r": (count, 2 * gates, 2), "b": (count, 4 * gates)}
    first = ", , f" + ", f" * (gates == 4) if direction != "forward" else ""
    case(
        f'y, h{cell} = {operator}hidden_size=2, direction="{direction}">(x, w, r, b{first})',
        (3, 2, 4),
        outputs=("y", "h", "c")[: 2 + (gates == 4)],
        f=(count, 2, 2),
        **weights,
    )
case('y = RNN<hidden_size=2, activations=["Relu"]>(x, w, r)', (3, 1, 4), w=(1, 2, 4), r=(1, 2, 2))

# Comparisons and labels
for operator in ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"):
    case(f"r = Relu(x); m = {operator}(r, x); y = Where(m, x, c)", c=(4,))
    case(f"r = Relu(x); m = {operator}(c, r); y = Cast<to=1>(m)", c=0.0)
case(
    "a = Less(x, c); n = Not(a); b = Less(x, d); m = And(n, b); o = Or(m, k); y = Where(o, c, d)",
    c=-1.0,
    d=1.0,
    k=[True, False] * 2,
)
for operator, axis in product(("ArgMax", "ArgMin"), (0, 2)):
    case(f"r = Relu(x); y = {operator}<axis={axis}, keepdims={axis // 2}>(r)", BLOCK)
case("i = ArgMax<axis=1>(x); y = Gather<axis=1>(c, i)", (2, 3), c=(2, 3, 2))
case(
    "i = ArgMax<axis=1>(x); t = Sin(x); a = GatherElements<axis=1>(x, i); "
    "b = GatherElements<axis=1>(t, i); y = Add(a, b)",
    (2, 3),
)
case("y = GatherElements<axis=1>(x, i)", (3, 3), i=[[2, 0], [1, 1]])
case("y = Trilu<upper=0>(x, k)", BLOCK, k=1)

# scikit-learn
case("y = ai.onnx.ml.Scaler<offset=[1.0,2.0], scale=[0.5,-3.0]>(x)", (1, 2))
case("y = ai.onnx.ml.ArrayFeatureExtractor(x, i)", i=[3, 0])
case("i = ArgMax<axis=1>(x); y = ai.onnx.ml.ArrayFeatureExtractor(c, i)", c=[7, 3, 9, 1])
case("y = ai.onnx.ml.ZipMap<classlabels_int64s=[7,3,9,1]>(x)")
case('y = ai.onnx.ml.ZipMap<classlabels_strings=["b","a","d","c"]>(x)')


@pytest.mark.parametrize(("body", "x", "options"), CASES)
def test_agrees_with_onnxruntime(body, x, options):
    assert_agrees(read_onnx(model(body, x, **options)), tolerance=1e-5)


def test_every_operator_has_a_case():
    bodies = " ".join(case.values[0] for case in CASES)
    assert [name for name in OPERATORS | ON_CONSTANTS if not re.search(f"= {name}[(<]", bodies)] == []


@st.composite
def slides(draw):
    """(size, kernel, stride, dilation, before, after), with a real element in every window."""
    kernel, stride, dilation = draw(st.integers(1, 3)), draw(st.integers(1, 3)), draw(st.integers(1, 2))
    size = dilation * (kernel - 1) + draw(st.integers(1, 4))
    return size, kernel, stride, dilation, draw(st.integers(0, kernel - 1)), draw(st.integers(0, kernel - 1))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "]),
    st.lists(slides(), min_size=1, max_size=2),
    st.integers(0, 1),
    st.sampled_from([12, 19]),
)
def test_pooling_with_any_geometry(operator, axes, ceil_mode, opset):
    sizes, kernel, strides, dilations, before, after = map(list, zip(*axes, strict=True))
    attributes = f"kernel_shape={kernel}, strides={strides}, pads={before + after}, ceil_mode={ceil_mode}"
    if max(dilations) > 1:
        assume(opset == 19 or operator == "MaxPool<")
        attributes += f", dilations={dilations}"
    network = read_onnx(model(f"y = {operator}{attributes}>(x)", (1, 2, *sizes), opset=opset))
    assert_agrees(network, tolerance=1e-6)
