"""What the reader makes of a graph: its nodes, names, shapes and exactness."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from onnx import TensorProto, helper

from tests.onnx_models import assert_agrees, build, model
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.onnx.operators import OPERATORS
from zonoscope.engine.graph.network import Layout, Neuron, Place
from zonoscope.engine.ops import Convolution, Dense

FIRST, LAST, UNKNOWN = Layout.CHANNELS_FIRST, Layout.CHANNELS_LAST, Layout.UNKNOWN


def operations(network):
    return [type(node.operation).__name__ for node in network.nodes]


def layers(network):
    return [(network.shape(layer), network.layout(layer)) for layer in range(network.depth + 1)]


def run(network, *inputs):
    return network(torch.tensor([inputs], dtype=torch.float64))[0].tolist()


def test_reshapes_make_no_node_and_a_shift_becomes_a_bias():
    body = "f = Flatten(x); [product] m = MatMul(f, w); [shift] a = Add(m, b); r = Relu(a); y = Squeeze(r)"
    network = read_onnx(model(body, (1, 2, 2), w=(4, 3), b=(3,)))
    assert operations(network) == ["Dense", "ReLU"]
    assert [step.names for step in network.steps] == [("product", "shift"), ("Relu",)]


def test_a_shift_is_not_folded_into_a_product_that_something_else_reads():
    network = read_onnx(
        model("m = MatMul(x, w); a = Add(m, b); r = Relu(a); y = Add(r, m)", w=(4, 3), b=(3,))
    )
    assert [node.operation.bias for node in network.nodes if isinstance(node.operation, Dense)] == [None]
    assert_agrees(network)


def test_matrices_are_never_multiplied_together():
    network = read_onnx(model("m = MatMul(x, v); y = MatMul(m, w)", v=(4, 3), w=(3, 2)))
    assert operations(network) == ["Dense", "Dense"]


def test_shifts_that_float32_absorbs_are_kept_and_do_not_fail_the_comparison():
    network = read_onnx(model("a = Add(x, c); y = Sub(a, c)", (1, 1), c=2.0**25))
    assert run(network, 1.25) == [1.25]
    assert network.original(np.array([1.25])).tolist() == [0.0]


@pytest.mark.parametrize(("dtype", "expected"), [(np.float32, 0.0), (np.float64, 2.0**-20)])
def test_constants_are_combined_in_the_files_type(dtype, expected):
    body = "s = Add(a, b); d = Sub(s, a); y = Mul(x, d)"
    assert run(read_onnx(model(body, (1, 1), a=2.0**10, b=2.0**-20, dtype=dtype)), 1.0) == [expected]


def test_a_distant_limit_costs_no_precision():
    network = read_onnx(model("y = Clip(x, low, high)", (1, 1), low=-1e30, high=1e30))
    assert run(network, 0.1) == [0.1]


def test_convolutions_and_poolings_stay_small():
    body = "c = Conv(x, w); y = AveragePool<kernel_shape=[2,2]>(c)"
    network = read_onnx(model(body, (1, 3, 32, 32), w=(8, 3, 3, 3)))
    assert all(isinstance(node.operation, Convolution) for node in network.nodes)
    assert [node.operation.weight.numel() for node in network.nodes] == [8 * 27, 8 * 4]


def test_a_window_of_nine_costs_eight_relus():
    network = read_onnx(model("y = MaxPool<kernel_shape=[3,3]>(x)", (1, 1, 3, 3)))
    assert [network.size(layer) for layer in network.activations] == [4, 2, 1, 1]


def test_a_layer_keeps_its_image_shape_through_a_flattening():
    network = read_onnx(model("c = Conv(x, w); f = Flatten(c); y = Relu(f)", (1, 2, 3, 4), w=(5, 2, 2, 2)))
    assert layers(network) == [((1, 2, 3, 4), FIRST), ((1, 5, 2, 3), FIRST), ((1, 5, 2, 3), FIRST)]
    assert network.place(Neuron(1, 3 * 6 + 1 * 3 + 2)) == Place(channel=3, position=(1, 2), copy=0)


def test_a_dense_layer_takes_the_shape_in_which_a_convolution_reads_it():
    body = "m = MatMul(x, v); r = Relu(m); i = Reshape(r, shape); y = Conv(i, w)"
    network = read_onnx(model(body, v=(4, 8), shape=[1, 2, 2, 2], w=(1, 2, 1, 1)))
    assert layers(network)[:3] == [((1, 4), UNKNOWN), ((1, 2, 2, 2), FIRST), ((1, 2, 2, 2), FIRST)]
    assert network.place(Neuron(0, 1)) is None


@pytest.mark.parametrize("side", [3, 4])
def test_transpositions_around_a_convolution_mean_channels_last(side):
    body = """s = Sub(x, mean); t = Transpose<perm=[0,3,1,2]>(s); p = Pad(t, pads); c = Conv(p, w);
        u = Transpose<perm=[0,2,3,1]>(c); y = Relu(u)"""
    network = read_onnx(model(body, ("N", side, side, 3), mean=(3,), pads=[0, 0, 1, 1] * 2, w=(2, 3, 3, 3)))
    assert layers(network) == [((1, side, side, 3), LAST), *[((1, side, side, 2), LAST)] * 2]
    assert network.place(Neuron(0, 3 * side + 2)) == Place(channel=2, position=(1, 0), copy=0)


def test_one_channel_reshaped_to_the_front_means_channels_last():
    body = "i = Reshape(x, shape); y = Conv(i, w)"
    assert read_onnx(model(body, (1, 4, 5, 1), shape=[1, 1, 4, 5], w=(2, 1, 2, 2))).layout(0) is LAST


def test_the_layout_passes_through_concatenation_and_pooling():
    body = "c = Conv(x, w); j = Concat<axis=1>(c, x); r = Relu(j); y = MaxPool<kernel_shape=[2,2]>(r)"
    network = read_onnx(model(body, (1, 1, 3, 3), w=(2, 1, 1, 1)))
    shapes = [network.shape(layer) for layer in network.activations]
    assert shapes == [(1, 3, 3, 3), (2, 3, 2, 2), (1, 3, 2, 2)]
    assert {layout for _, layout in layers(network)} == {FIRST}


def test_several_inputs_and_outputs_lie_end_to_end():
    proto = build("y = Sub(x, z); r = Relu(z)", (1, 2), outputs=("y", "r"))
    proto.graph.input.append(helper.make_tensor_value_info("z", TensorProto.FLOAT, [1]))
    network = read_onnx(proto.SerializeToString())
    assert run(network, 5.0, 7.0, 1.0) == network.original(np.array([5.0, 7.0, 1.0])).tolist() == [4, 6, 1]


def test_nodes_out_of_order_are_sorted():
    assert run(read_onnx(model("y = Relu(n); n = Neg(x)", (2,))), -1.0, 1.0) == [1, 0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_original_takes_the_files_own_type(dtype):
    network = read_onnx(model("m = MatMul(x, w); y = Relu(m)", w=(4, 3), dtype=dtype))
    assert network.original.dtype == dtype
    assert_agrees(network, tolerance=8 * np.finfo(dtype).eps)


def test_the_embedded_model_and_a_copy_give_the_same_network():
    body = "c = Conv(x, w); m = MaxPool<kernel_shape=[2,2]>(c); f = Flatten(m); y = Softmax(f)"
    network = read_onnx(model(body, (1, 1, 3, 3), w=(2, 1, 1, 1)))
    inputs = torch.linspace(-1, 1, 9, dtype=torch.float64)[None]
    for other in (read_onnx(network.original.onnx), copy.deepcopy(network)):
        assert other.original.onnx == network.original.onnx
        assert [node.inputs for node in other.nodes] == [node.inputs for node in network.nodes]
        assert all(map(torch.equal, other.run([inputs]), network.run([inputs])))
        assert_agrees(other)


def test_the_original_gives_tensors_by_name_whether_or_not_they_are_outputs():
    data = model("n = Neg(x); r = Relu(n); y = Add(r, r); k = Abs(c)", (1,), c=[7.0], outputs=("k", "y", "r"))
    found = read_onnx(data).original.tensors(["n", "r", "y"], np.array([[-2.0], [3.0]]))
    assert {name: np.ravel(each).tolist() for name, each in found.items()} == {
        "n": [2, -3],
        "r": [2, 0],
        "y": [4, 0],
    }


def test_threads_share_the_original():
    original = read_onnx(model("y = Neg(x)", (1,))).original
    with ThreadPoolExecutor(3) as pool:
        assert [y.item() for y in pool.map(original, np.arange(60.0)[:, None])] == list(range(0, -60, -1))


@pytest.mark.parametrize("depth", [1, 30])
def test_a_slight_misreading_is_caught_at_any_depth(monkeypatch, depth):
    chain = [f"m{k} = MatMul(h{k}, w); h{k + 1} = LeakyRelu<alpha=0.5>(m{k})" for k in range(depth)]
    data = model("; ".join(["h0 = Neg(x)", *chain, f"y = Identity(h{depth})"]), (1, 16), w=(16, 16))
    read_onnx(data)
    monkeypatch.setitem(OPERATORS, "Neg", lambda call: call.builder.scale(call.value(0), np.array(-1.01)))
    with pytest.raises(InputError, match="differs from onnxruntime"):
        read_onnx(data)
