"""The small convolutional network that both Tiler scenes use, and its ONNX file."""

from pathlib import Path

import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .onnx_writer import IR_VERSION, OPSET

_INPUT_SHAPE = (1, 32, 32)


class SensorNetwork(nn.Module):
    """Two 4 × 4 convolutions of stride 2, with `first` and `second` filters, then two dense layers."""

    def __init__(self, first: int, second: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, first, 4, stride=2, padding=1)
        self.conv2 = nn.Conv2d(first, second, 4, stride=2, padding=1)
        self.dense1 = nn.Linear(second * 64, hidden)
        self.dense2 = nn.Linear(hidden, outputs)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs for flat inputs [batch, 1024], and the sum of the ReLU layers' mean values.

        A penalty on that sum leaves most ReLUs off, which makes tiles quicker to bound.
        """
        first = self.conv1(inputs.view(-1, *_INPUT_SHAPE)).relu()
        second = self.conv2(first).relu()
        third = self.dense1(second.flatten(1)).relu()
        return self.dense2(third), first.mean() + second.mean() + third.mean()

    def write(self, path: Path) -> None:
        window = {"kernel_shape": [4, 4], "strides": [2, 2], "pads": [1, 1, 1, 1]}
        layers: list[tuple[str, str, dict[str, object]]] = [
            ("Conv", "conv1", {**window}),
            ("Relu", "relu1", {}),
            ("Conv", "conv2", {**window}),
            ("Relu", "relu2", {}),
            ("Flatten", "flatten", {"axis": 1}),
            ("Gemm", "dense1", {"transB": 1}),
            ("Relu", "relu3", {}),
            ("Gemm", "dense2", {"transB": 1}),
        ]
        weights = [numpy_helper.from_array(value.numpy(), name) for name, value in self.state_dict().items()]
        nodes: list[onnx.NodeProto] = []
        for operator, name, attributes in layers:
            source = nodes[-1].output[0] if nodes else "x"
            constants = [weight.name for weight in weights if weight.name.startswith(f"{name}.")]
            nodes.append(helper.make_node(operator, [source, *constants], [f"{name}.output"], name))
            nodes[-1].attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        nodes[-1].output[0] = "y"
        inputs = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, *_INPUT_SHAPE])
        outputs = helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, self.dense2.out_features])
        model = helper.make_model(
            helper.make_graph(nodes, path.stem, [inputs], [outputs], weights),
            producer_name="zonoscope",
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        onnx.checker.check_model(model, full_check=True)
        path.write_bytes(model.SerializeToString())
