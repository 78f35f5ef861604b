"""Small ONNX models from ONNX's text syntax, and a check of a network against its file."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from zonoscope.engine.graph.network import Network


def build(body: str, x=(1, 4), opset=18, dtype=np.float32, outputs=("y",), **constants) -> onnx.ModelProto:
    """The model whose nodes, separated by ";", are `body`, and whose input `x` has the given shape.

    A constant is an array, a tuple (the shape of random numbers), or Python numbers: ints become int64.
    """
    random = np.random.default_rng(0)
    tensors = []
    for name, value in constants.items():
        array = random.normal(size=value) if isinstance(value, tuple) else np.asarray(value)
        if array.dtype.kind == "f" and not isinstance(value, np.ndarray):
            array = np.asarray(array, dtype=dtype)
        tensors.append(numpy_helper.from_array(array, name))
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = helper.make_graph(
        [onnx.parser.parse_node(line) for line in body.split(";")],
        "test",
        [helper.make_tensor_value_info("x", code, x)],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        tensors,
    )
    opsets = [
        helper.make_opsetid("", opset),
        *[helper.make_opsetid("ai.onnx.ml", 1)] * ("ai.onnx.ml" in body),
    ]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def model(body: str, x=(1, 4), **options) -> bytes:
    return build(body, x, **options).SerializeToString()


def assert_agrees(network: Network, tolerance: float = 1e-4, spread: float = 2.0) -> None:
    """The network matches its file, as onnxruntime runs it, on inputs other than the reader's own."""
    inputs = np.random.default_rng(7).normal(0, spread, (4, network.size(0)))
    inputs = inputs.astype(network.original.dtype).astype(np.float64)
    expected = np.stack([network.original(row) for row in inputs])
    scale = np.abs(expected).max()
    np.testing.assert_allclose(
        network(torch.from_numpy(inputs)), expected, rtol=0, atol=tolerance * (1 + scale)
    )
