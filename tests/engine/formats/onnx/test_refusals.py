"""Whatever is not understood, or too large, is refused with its cause."""

import numpy as np
import pytest
from onnx import GraphProto, TensorProto, helper

from tests.onnx_models import build, model
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.onnx import builder, read_onnx, wire

IMAGE = (1, 2, 4, 4)
HUGE = 2**20
STATISTICS = {"s": (4,), "v": [1.0] * 4}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (model("[last] y = Hardmax(x)"), r"the operator Hardmax \(node 'last'\) is not supported"),
        (model("y = com.example.Relu(x)"), "operator com.example.Relu "),
        (model("r = Relu(x); y = Relu<leak=0.1>(r)"), r"node number 1 \(Relu\): the attribute leak is not"),
        (model("y = LeakyRelu<alpha=1>(x)"), "alpha must be of type float"),
        (model("y = Gemm<transB=2>(x, w)", w=(4, 4)), "transB = 2 is not supported"),
        (model('y = Pad<mode="mirror">(x, p)', p=[0] * 4), "mode = 'mirror' is not supported"),
        (model('y = Resize<mode="cubic">(x, , s)', s=[1.0, 2.0]), "mode = 'cubic' is not supported"),
        (model('c = Constant<value_string="a">(); y = Relu(x)'), "value_string is not supported"),
        (
            model("f = Floor(x); g = Floor(c); h = Hardmax(f); i = Hardmax(h); y = Atan(i)", c=1.5),
            r"operators Floor on a computed tensor \(node number 0\), Hardmax \(node number 2\), Atan \(node",
        ),
        (model("y = Pow(c, x)", c=-2.0), "its base must be positive"),
        (model("y = IsNaN(x)"), "only after a Softmax"),
        (model('y = Einsum<equation="ii,ij->j">(x, x)', (2, 2)), "the equation 'ii,ij->j' is not supported"),
        (model("y = RNN<clip=1.0>(x, w, w)", (2, 1, 2), w=(1, 2, 2)), "attribute clip is not supported"),
        (model('y = RNN<activations=["Elu"]>(x, w, w)', (2, 1, 2), w=(1, 2, 2)), "activation Elu is not"),
        (model("y = RNN(x, w, w, , n)", (2, 1, 2), w=(1, 2, 2), n=[1]), "sequence lengths must all be"),
        (model("i = ArgMax<axis=1>(x); y = Gather(c, i)", c=(3,)), "may pass the 3 entries"),
        (model("y = Div(x, c)", c=0.0), "divides by zero"),
        (model("i = Cast<to=7>(x); y = Cast<to=1>(i)"), "computed tensor to int64 is not supported"),
        (model("y = Dropout(x, r, t)", r=0.5, t=True), "training mode"),
        (model("y = BatchNormalization<training_mode=1>(x, s, s, s, v)", **STATISTICS), "training mode"),
        (model("y = BatchNormalization(x, v, v, v, s)", s=[-1.0] * 4, v=(4,)), "variance is negative"),
        (model("p, i = MaxPool<kernel_shape=[2,2]>(x); y = Cast<to=1>(i)", IMAGE), "tensor 'i' is not"),
        (model("y = MaxPool<kernel_shape=[2,2], pads=[2,0,0,0]>(x)", IMAGE), "nothing but padding"),
        (model("y = Conv(x, w)", (1, 1, 2, 2, 2), w=(1, 1, 1, 1, 1)), "3 dimensions"),
        (model("y = Conv(x, w)", IMAGE, w=(1, 3, 2, 2)), "do not fit 2 channels"),
        (model("y = Conv(x, w)", IMAGE, w=(1, 2, 5, 5)), "larger than the padded input"),
        (model("y = Conv<strides=[0,1]>(x, w)", IMAGE, w=(1, 2, 1, 1)), "strides"),
        (model("y = MatMul(x, w)", w=(3, 3)), r"\[1, 4\] and \[3, 3\] cannot be multiplied"),
        (model("y = Add(x, c)", c=(3,)), "do not broadcast"),
        (model("y = Reshape(x, s)", s=[3]), r"\(Reshape\).*cannot reshape"),
        (model("y = Add(x, c)", c=np.nan), "NaN"),
        (model("y = Add(x, c)", c=np.inf), "infinite"),
        (model("y = Slice(x, s, s)", s=[0]), "empty"),
        (model("y = Relu(z)"), "tensor 'z' is not"),
        (model("y = Relu(x); y = Neg(x)"), "already exists"),
        (model("y = Add(x, z); z = Relu(y)"), "cycle"),
        (model("y = Relu(x)", opset=5), "opset 5 is not supported"),
        (model("y = Relu(x)", (1, "width")), "axis 1 of the input 'x' has no fixed size"),
        (model("y = Relu(x)", None), "declares no shape"),
        (model("y = Relu(x)", dtype=np.int32), "has the type int32"),
        (model("y = Add(x, c)", c=np.ones(4)), "onnxruntime rejects this onnx file: Type Error"),
        (model("a = Mul(x, c); b = Mul(a, c); y = Mul(b, c)", c=1e30), "NaN or infinite on every test input"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_onnx(data)


@pytest.mark.parametrize(
    ("body", "x", "constants"),
    [
        ("y = Relu(x)", (1, HUGE, HUGE), {}),
        ("y = Expand(x, s)", (1, 1), {"s": [HUGE, HUGE]}),
        ("y = Tile(x, s)", (1, 1), {"s": [HUGE, HUGE]}),
        ("y = Pad(x, p)", (1, 1), {"p": [HUGE] * 4}),
        ("c = ConstantOfShape(s); y = Add(x, c)", (1, 1), {"s": [HUGE, HUGE]}),
        ("r = Range(a, b, a); y = Gather(x, r)", (1, 1), {"a": 1, "b": HUGE**3}),
        ("h = OneHot(i, n, v); y = Add(x, h)", (1, 1), {"i": [0], "n": HUGE**2, "v": (2,)}),
        ("t = Transpose(x); y = Add(x, t)", (1, HUGE), {}),
        ("i = ConstantOfShape<value=int64[1]{0}>(s); y = Gather(x, i)", (1, HUGE), {"s": [HUGE]}),
        ("w = ConstantOfShape(s); y = MatMul(x, w)", (HUGE, 1), {"s": [1, HUGE]}),
        ("w = ConstantOfShape(s); y = Conv(x, w)", (1, 1, 1000, 1000), {"s": [1, 1, 500, 500]}),
        pytest.param(f"y = Concat<axis=0>({'x, ' * 5000}x)", (1,), {}, id="Concat"),
        ("y = Resize(x, , s)", (1, 1), {"s": [1e6, 1e6]}),
        (f"y = Conv<pads=[0,0,{HUGE},{HUGE}], strides=[{HUGE},{HUGE}]>(x, w)", IMAGE, {"w": (1, 2, 1, 1)}),
        (f"y = ConvTranspose<strides=[{HUGE},{HUGE}]>(x, w)", IMAGE, {"w": (2, 1, 1, 1)}),
        (f"y = MaxPool<kernel_shape=[{HUGE},{HUGE}], pads=[0,0,{HUGE},{HUGE}]>(x)", IMAGE, {}),
        (f'y = AveragePool<kernel_shape=[{HUGE},{HUGE}], auto_pad="SAME_UPPER">(x)', IMAGE, {}),
    ],
)
def test_a_huge_shape_is_refused_before_it_takes_memory(body, x, constants):
    with pytest.raises(InputError, match="too large"):
        read_onnx(model(body, x, **constants))


@pytest.mark.parametrize("limit", ["MAX_NODES", "MAX_TOTAL_ELEMENTS", "MAX_PRODUCTS"])
def test_many_modest_nodes_add_up(monkeypatch, limit):
    chain = "; ".join(f"h{k + 1} = Conv(h{k}, w)" for k in range(9))
    data = model(f"h0 = Relu(x); {chain}; y = Relu(h9)", (1, 1, 20, 20), w=[[[[0.5]]]])
    monkeypatch.setattr(builder, limit, 8)
    with pytest.raises(InputError, match="the network is too large"):
        read_onnx(data)


def test_fields_are_counted_before_they_are_parsed(monkeypatch):
    monkeypatch.setattr(wire, "MAX_FIELDS", 100)
    proto = build("a = LeakyRelu<alpha=0.5>(x); y = MatMul(a, w)", w=(4, 500))
    assert read_onnx(proto.SerializeToString()).size(2) == 500
    with pytest.raises(InputError, match="damaged, cut short"):
        read_onnx(proto.SerializeToString()[:-1])
    proto.graph.node[0].attribute[0].graphs.extend([GraphProto()] * 100)
    with pytest.raises(InputError, match="more than 100 fields"):
        read_onnx(proto.SerializeToString())


def test_a_weight_shorter_than_its_shape_is_refused():
    proto = build("y = Add(x, c)", c=(4,))
    proto.graph.initializer[0].dims[:] = [HUGE, HUGE]
    with pytest.raises(InputError, match="'c' does not fit its shape"):
        read_onnx(proto.SerializeToString())


def test_a_weight_of_strings_is_refused():
    proto = build("y = Relu(x)")
    proto.graph.initializer.append(helper.make_tensor("words", TensorProto.STRING, [1], [b"a"]))
    with pytest.raises(InputError, match="'words' has the unsupported type string"):
        read_onnx(proto.SerializeToString())
