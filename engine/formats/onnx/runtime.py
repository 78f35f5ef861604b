"""Runs the ONNX file in onnxruntime, the reference for every import and every counterexample."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper, numpy_helper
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
_UNSUPPORTED = re.compile("not support|not implemented", re.IGNORECASE)
_LONGEST_CAUSE = 1000
_IR_VERSION = 8
_Run = Callable[[list[str], dict[str, Array]], Sequence[Array]]


@dataclass(frozen=True)
class Port:
    """The name, shape and type of one input of the ONNX graph."""

    name: str
    shape: Shape
    dtype: np.dtype[np.floating]


@dataclass(frozen=True)
class Classes:
    """How to read a classifier's outputs as numbers.

    `numbers` stand for the names of classes, and `orders` has the keys of each ZipMap's dictionary.
    """

    numbers: dict[str, int]
    orders: dict[str, tuple[int | str, ...]]

    def array(self, name: str, result: Any) -> Array:
        if name in self.orders:
            return np.array([[row[key] for key in self.orders[name]] for row in result], np.float32)
        found = np.asarray(result)
        return np.vectorize(self.numbers.__getitem__)(found) if found.dtype.kind in "OU" else found


class OnnxFile:
    """A serialised model with its inputs `ports` and its output names `outputs`. It implements `Original`.

    Any number of threads may call it at once, and each call uses one core.
    """

    def __init__(
        self, onnx: bytes, ports: tuple[Port, ...], outputs: tuple[str, ...], classes: Classes
    ) -> None:
        self.onnx, self.ports, self.outputs, self._classes = onnx, ports, outputs, classes
        self.dtype = min((port.dtype for port in ports), key=lambda dtype: dtype.itemsize)
        ends = pairwise(accumulate((prod(port.shape) for port in ports), initial=0))
        self.parts = tuple((slice(*pair), port.dtype) for pair, port in zip(ends, ports, strict=True))
        self._session = _Session(onnx)

    def __reduce__(self) -> tuple[type["OnnxFile"], tuple[object, ...]]:
        """A copy, or another process, starts a session of its own."""
        return OnnxFile, (self.onnx, self.ports, self.outputs, self._classes)

    def __call__(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """The flat outputs for one flat input, each part of which is cast to its type."""
        return np.concatenate(self._run(self._session, self.outputs, inputs), axis=None, dtype=np.float64)

    def giving(self, outputs: tuple[str, ...]) -> "OnnxFile":
        """The same file, of which only these outputs count."""
        return OnnxFile(self.onnx, self.ports, outputs, self._classes)

    def tensors(self, names: Sequence[str], points: NDArray[np.float64]) -> dict[str, Sequence[Array]]:
        """Each named tensor at each of the `points` [points, inputs], in its own shape and type."""
        # Protobuf merges messages that are laid end to end, so the weights need not be parsed again.
        added = [name for name in names if name not in self.outputs]
        suffix = ModelProto(graph=GraphProto(output=[ValueInfoProto(name=name) for name in added]))
        session = _Session(self.onnx + suffix.SerializeToString())
        results = zip(*(self._run(session, [*self.outputs, *added], point) for point in points), strict=True)
        found = dict(zip([*self.outputs, *added], results, strict=True))
        return {name: found[name] for name in names}

    @np.errstate(all="ignore")
    def _run(self, session: "_Session", names: Sequence[str], inputs: NDArray[np.float64]) -> Sequence[Array]:
        pieces = (np.ravel(inputs)[part].astype(dtype) for part, dtype in self.parts)
        feed = {port.name: x.reshape(port.shape) for port, x in zip(self.ports, pieces, strict=True)}
        return list(map(self._classes.array, names, session(names, feed)))


def evaluate(node: NodeProto, operands: Sequence[Array | None], opset: int) -> Array:
    """The first output of one ONNX node for constant operands, by onnxruntime. None is an omitted operand."""
    names = ["" if operand is None else f"operand {k}" for k, operand in enumerate(operands)]
    alone = helper.make_node(node.op_type, names, ["result"])
    alone.attribute.extend(node.attribute)
    stored = [numpy_helper.from_array(each, names[k]) for k, each in enumerate(operands) if each is not None]
    graph = helper.make_graph([alone], "node", [], [ValueInfoProto(name="result")], stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=_IR_VERSION)
    return np.asarray(_Session(model.SerializeToString())(["result"], {})[0])


class _Session:
    """An onnxruntime session with graph optimisations off, so that the nodes run as they are written.

    Where onnxruntime lacks something, as a float64 convolution or automatic padding with dilations, ONNX's
    reference evaluator is used. onnxruntime reports some such gaps on loading, and some only when it runs.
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
            self._fall_back(error, "rejects")

    def __call__(self, names: Sequence[str], feed: dict[str, Array]) -> Sequence[Array]:
        try:
            return self._run(list(names), feed)
        except Exception as error:
            self._fall_back(error, "cannot run")
        return self(names, feed)

    def _fall_back(self, error: Exception, verb: str) -> None:
        cause = " ".join(_INTERNALS.sub("", str(error)[:_LONGEST_CAUSE]).split())
        lacking = isinstance(error, NoKernel) or (verb == "cannot run" and _UNSUPPORTED.search(cause))
        if not lacking or self._onnx is None:
            raise InputError(f"onnxruntime {verb} this onnx file: {cause}") from None
        from onnx.reference import ReferenceEvaluator  # Slow to import, and seldom needed.

        try:
            self._run, self._onnx = ReferenceEvaluator(self._onnx).run, None  # type: ignore[assignment]
        except Exception:
            raise InputError(f"onnxruntime {verb} this onnx file: {cause}") from None
