"""The file itself, run by onnxruntime: the judge of every import and of every counterexample."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import prod

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from ...errors import InputError
from ...graph.network import Shape
from .parsing import Array

# For a program that loaded onnxruntime before the engine could set ORT_DISABLE_TELEMETRY, and for the Windows
# builds that do not read it.
onnxruntime.disable_telemetry_events()

_FATAL_ONLY = 4
_INTERNALS = re.compile(r"^\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(?:cc|h):\d+ [^(]*\([^)]*\)(?: const)? ")
"""Status codes, source locations and C++ signatures in onnxruntime's messages."""
_UNSUPPORTED = re.compile("not supported|not implemented", re.IGNORECASE)
_LONGEST_CAUSE = 1000
_IR_VERSION = 8
_Run = Callable[[None, dict[str, Array]], Sequence[Array]]


@dataclass(frozen=True)
class Port:
    """One input of the file."""

    name: str
    shape: Shape
    dtype: np.dtype[np.floating]


class OnnxFile:
    """An `Original`. Any number of threads may call it at once, and each call uses one core."""

    def __init__(self, onnx: bytes, ports: tuple[Port, ...]) -> None:
        self.onnx = onnx
        self.dtype = min((port.dtype for port in ports), key=lambda dtype: dtype.itemsize)
        self.ports = ports
        ends = pairwise(accumulate((prod(port.shape) for port in ports), initial=0))
        self.parts = tuple((slice(*pair), port.dtype) for pair, port in zip(ends, ports, strict=True))
        self._session = _Session(onnx)

    def __reduce__(self) -> tuple[type["OnnxFile"], tuple[bytes, tuple[Port, ...]]]:
        """A copy, or another process, starts a session of its own."""
        return OnnxFile, (self.onnx, self.ports)

    def __call__(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.concatenate([np.ravel(output) for output in self.outputs(inputs)], dtype=np.float64)

    @np.errstate(all="ignore")
    def outputs(self, inputs: NDArray[np.float64]) -> Sequence[Array]:
        """Each output in its own shape and type, for one flat input."""
        pieces = (np.ravel(inputs)[part].astype(dtype) for part, dtype in self.parts)
        pairs = zip(self.ports, pieces, strict=True)
        return self._session({port.name: piece.reshape(port.shape) for port, piece in pairs})

    def exposing(self, names: Sequence[str]) -> "OnnxFile":
        """The same file with these tensors for outputs."""
        model = ModelProto.FromString(self.onnx)
        del model.graph.output[:]
        model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
        return OnnxFile(model.SerializeToString(), self.ports)


def evaluate(node: NodeProto, operands: Sequence[Array | None], opset: int) -> Array:
    """The first output of one node, for constant operands. None stands for one that is left out."""
    names = ["" if operand is None else f"operand {k}" for k, operand in enumerate(operands)]
    alone = helper.make_node(node.op_type, names, ["result"])
    alone.attribute.extend(node.attribute)
    stored = [
        numpy_helper.from_array(each, name)
        for each, name in zip(operands, names, strict=True)
        if each is not None
    ]
    graph = helper.make_graph([alone], "node", [], [helper.make_empty_tensor_value_info("result")], stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=_IR_VERSION)
    return np.asarray(_Session(model.SerializeToString())({})[0])


class _Session:
    """Rewrites are off, so that the nodes run as they are written.

    Where onnxruntime lacks something, as a float64 convolution or automatic padding with dilations, ONNX's
    reference evaluator stands in. It reports some of that at once, and some only when it runs.
    """

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._onnx: bytes | None = onnx
        """None once the reference evaluator has it."""
        self._run: _Run
        try:
            self._run = onnxruntime.InferenceSession(
                onnx, options, ["CPUExecutionProvider"], enable_fallback=0
            ).run
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            self._stand_in(error, "rejects")

    def __call__(self, feed: dict[str, Array]) -> Sequence[Array]:
        try:
            return self._run(None, feed)
        except Exception as error:
            self._stand_in(error, "cannot run")
        return self(feed)

    def _stand_in(self, error: Exception, verb: str) -> None:
        cause = " ".join(_INTERNALS.sub("", str(error)[:_LONGEST_CAUSE]).split())
        lacking = isinstance(error, NoKernel) or (verb == "cannot run" and _UNSUPPORTED.search(cause))
        if not lacking or self._onnx is None:
            raise InputError(f"onnxruntime {verb} this onnx file: {cause}") from None
        from onnx.reference import ReferenceEvaluator  # Slow to import, and seldom needed.

        try:
            self._run, self._onnx = ReferenceEvaluator(self._onnx).run, None  # type: ignore[assignment]
        except Exception:
            raise InputError(f"onnxruntime {verb} this onnx file: {cause}") from None
