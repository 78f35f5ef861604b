"""The .nnet format. A file is rewritten as a float64 ONNX model, so that all networks are read one way."""

import math
import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ..errors import InputError
from ..graph.network import Network
from .onnx import read_onnx
from .onnx.limits import MAX_NODES

MAX_NNET_CHARACTERS = 1 << 27

_LINE = re.compile(r"^[^\S\n]*+(?!//).+", re.MULTILINE)
_OPSET = 14
_IR_VERSION = 7
_Numbers = NDArray[np.float64]
_Layer = tuple[str, str, list[_Numbers]]
"""An ONNX operator, the name of its node, and the constants that it reads after the node before it."""


def read_nnet(text: str, normalised: bool = False) -> Network:
    """The network in the text of a .nnet file.

    It takes raw inputs: it clips them to the file's limits, applies (x - mean) / range, and returns
    y · range + mean. If `normalised`, it is the layers alone, with no clipping and neither scaling.

    Raises:
        InputError: with the number of the line at fault.
    """
    lines = _Lines(text)
    layers, inputs, outputs, _ = lines.counts(4, "the header (layers, inputs, outputs, widest layer)")
    if layers > MAX_NODES:
        raise lines.fault(f"the network is too large: {layers:,} layers, and the limit is {MAX_NODES:,}")
    sizes = lines.counts(layers + 1, "the layer sizes")
    if (sizes[0], sizes[-1]) != (inputs, outputs):
        raise lines.fault(
            f"the layer sizes go from {sizes[0]} to {sizes[-1]}, not from {inputs} to {outputs}"
        )
    lines.take("the unused flag")
    least = lines.numbers(inputs, "the input minima", infinite=True)
    greatest = lines.numbers(inputs, "the input maxima", infinite=True)
    if not normalised and (least > greatest).any():
        raise lines.fault(f"the maximum of input {np.argmax(least > greatest)} is below its minimum")
    means = lines.numbers(inputs + 1, "the means of the inputs and the outputs")
    ranges = lines.numbers(inputs + 1, "the ranges of the inputs and the outputs")
    if not normalised and not ranges[:-1].all():
        raise lines.fault(f"the range of input {np.argmin(ranges != 0)} is 0, but the input is divided by it")

    chain: list[_Layer] = []
    if not normalised:
        chain += [("Max", "input minima", [least]), ("Min", "input maxima", [greatest])]
        chain += [("Sub", "input means", [means[:-1]]), ("Div", "input ranges", [ranges[:-1]])]
    for layer, (before, after) in enumerate(pairwise(sizes), start=1):
        weight = np.stack([lines.numbers(before, f"the weights of layer {layer}") for _ in range(after)])
        bias = np.concatenate([lines.numbers(1, f"a bias of layer {layer}") for _ in range(after)])
        chain.append(("Gemm", f"dense {layer}", [weight.T, bias]))
        if layer < layers:
            chain.append(("Relu", f"relu {layer}", []))
    lines.finish()
    if not normalised:
        chain += [("Mul", "output range", [ranges[-1:]]), ("Add", "output mean", [means[-1:]])]
    return read_onnx(_model(chain, inputs, outputs))


class _Lines:
    """The lines that hold numbers, read in order."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_NNET_CHARACTERS:
            raise InputError(f"the .nnet file is too large: the limit is {MAX_NNET_CHARACTERS:,} characters")
        self._text = text
        self._lines = _LINE.finditer(text)
        self._position = 0

    def fault(self, message: str) -> InputError:
        number = self._text.count("\n", 0, self._position) + 1
        return InputError(f"line {number}: {message}")

    def take(self, subject: str) -> str:
        line = next(self._lines, None)
        if line is None:
            raise self.fault(f"the .nnet file ends here, before {subject}")
        self._position = line.start()
        return line[0].rstrip(", \t\r")

    def numbers(self, count: int, subject: str, infinite: bool = False) -> _Numbers:
        line = self.take(subject)
        if (found := line.count(",") + 1) != count:
            raise self.fault(f"expected {count} numbers for {subject}, but found {found}")
        return np.array([self._number_in(field, subject, infinite) for field in line.split(",")])

    def _number_in(self, field: str, subject: str, infinite: bool) -> float:
        try:
            number = float(field)
        except ValueError:
            raise self.fault(f"expected a number for {subject}, but found {field.strip()[:40]!r}") from None
        if math.isnan(number) or (math.isinf(number) and not infinite):
            found = "NaN" if math.isnan(number) else "infinity"
            raise self.fault(f"expected a finite number for {subject}, but found {found}")
        return number

    def counts(self, count: int, subject: str) -> list[int]:
        numbers = self.numbers(count, subject)
        if (numbers < 1).any() or (numbers != numbers.round()).any():
            raise self.fault(f"expected positive whole numbers for {subject}")
        return [int(number) for number in numbers]

    def finish(self) -> None:
        if surplus := next(self._lines, None):
            self._position = surplus.start()
            raise self.fault("the last layer is complete, but the file goes on")


def _model(chain: list[_Layer], inputs: int, outputs: int) -> bytes:
    nodes, constants, last = [], [], "input"
    for operator, name, arrays in chain:
        tensors = [numpy_helper.from_array(array, f"{name}.{k}") for k, array in enumerate(arrays)]
        nodes.append(helper.make_node(operator, [last, *(t.name for t in tensors)], [name], name))
        constants += tensors
        last = name
    source = helper.make_tensor_value_info("input", TensorProto.DOUBLE, [1, inputs])
    result = helper.make_tensor_value_info(last, TensorProto.DOUBLE, [1, outputs])
    graph = helper.make_graph(nodes, "nnet", [source], [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
    return bytes(model.SerializeToString())
