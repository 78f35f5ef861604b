"""Writes a fully connected ReLU network as an ONNX file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

OPSET = 13
IR_VERSION = 8


class Affine(NamedTuple):
    """y = weight·x + bias, with `weight` of shape [outputs, inputs]."""

    weight: ArrayLike
    bias: ArrayLike


def write_network(path: Path, input_shape: Sequence[int], layers: Sequence[Affine]) -> None:
    """Write the layers in float32, with ReLUs between them. `input_shape` starts with the batch, 1."""
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def append(operator: str, name: str, *constants: str, **attributes: int) -> None:
        source = nodes[-1].output[0] if nodes else "x"
        node = helper.make_node(operator, [source, *constants], [f"{name}.output"], name)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        nodes.append(node)

    if len(input_shape) > 2:
        append("Flatten", "flatten", axis=1)
    for number, layer in enumerate(layers, start=1):
        names = f"dense{number}.weight", f"dense{number}.bias"
        for name, values in zip(names, layer, strict=True):
            weights.append(numpy_helper.from_array(np.asarray(values, dtype=np.float32), name))
        append("Gemm", f"dense{number}", *names, transB=1)
        if number < len(layers):
            append("Relu", f"relu{number}")
    nodes[-1].output[0] = "y"

    inputs = helper.make_tensor_value_info("x", TensorProto.FLOAT, input_shape)
    outputs = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, weights[-1].dims[0]])
    model = helper.make_model(
        helper.make_graph(nodes, path.stem, [inputs], [outputs], weights),
        producer_name="zonoscope",
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    onnx.checker.check_model(model, full_check=True)
    path.write_bytes(model.SerializeToString())
