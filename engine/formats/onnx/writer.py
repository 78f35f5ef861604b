"""Writes a chain of layers as an ONNX file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

OPSET = 13
IR_VERSION = 8

Link = tuple[str, str, Mapping[str, object]]
"""An operator, the name of its node, and its attributes."""


class Affine(NamedTuple):
    """y = weight·x + bias, with `weight` of shape [outputs, inputs]."""

    weight: ArrayLike
    bias: ArrayLike


def write_network(path: Path, input_shape: Sequence[int], layers: Sequence[Affine]) -> None:
    """Write `network_bytes` to a file."""
    path.write_bytes(network_bytes(path.stem, input_shape, layers))


def network_bytes(title: str, input_shape: Sequence[int], layers: Sequence[Affine]) -> bytes:
    """An ONNX file of float32 dense layers with ReLUs between them. `input_shape` is [1, ...]."""
    chain: list[Link] = [("Flatten", "flatten", {"axis": 1})] if len(input_shape) > 2 else []
    constants: dict[str, ArrayLike] = {}
    for number, layer in enumerate(layers, start=1):
        chain += [("Gemm", f"dense{number}", {"transB": 1}), ("Relu", f"relu{number}", {})]
        constants |= {f"dense{number}.weight": layer.weight, f"dense{number}.bias": layer.bias}
    return chain_bytes(title, input_shape, chain[:-1], constants)


def chain_bytes(
    title: str, input_shape: Sequence[int], chain: Sequence[Link], constants: Mapping[str, ArrayLike]
) -> bytes:
    """An ONNX file in which each node of `chain` reads the one before it. `input_shape` is [1, ...].

    A node also reads the constants named "<its name>.*". The last constant must be the bias [outputs].
    """
    weights = [
        numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in constants.items()
    ]
    nodes: list[onnx.NodeProto] = []
    for operator, name, attributes in chain:
        source = nodes[-1].output[0] if nodes else "x"
        own = [constant for constant in constants if constant.startswith(f"{name}.")]
        nodes.append(helper.make_node(operator, [source, *own], [f"{name}.output"], name))
        nodes[-1].attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
    nodes[-1].output[0] = "y"
    inputs = helper.make_tensor_value_info("x", TensorProto.FLOAT, input_shape)
    outputs = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, weights[-1].dims[0]])
    model = helper.make_model(
        helper.make_graph(nodes, title, [inputs], [outputs], weights),
        producer_name="zonoscope",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    onnx.checker.check_model(model, full_check=True)
    data: bytes = model.SerializeToString()
    return data
