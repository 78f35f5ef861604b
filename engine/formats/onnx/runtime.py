"""The file itself, run by onnxruntime: the judge of every import and of every counterexample."""

import re
from collections.abc import Callable, Sequence
from math import prod

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from ...errors import InputError
from .lowering import Port
from .parsing import Array

# For a program that loaded onnxruntime before the engine could set ORT_DISABLE_TELEMETRY, and for the Windows
# builds that do not read it.
onnxruntime.disable_telemetry_events()

_FATAL_ONLY = 4
_INTERNALS = re.compile(r"^\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(?:cc|h):\d+ [^(]*\([^)]*\)(?: const)? ")
"""Status codes, source locations and C++ signatures in onnxruntime's messages."""
_LONGEST_CAUSE = 1000
_Run = Callable[[None, dict[str, Array]], Sequence[Array]]


class OnnxFile:
    """An `Original`. Any number of threads may call it at once, and each call uses one core."""

    def __init__(self, onnx: bytes, ports: tuple[Port, ...]) -> None:
        self.onnx = onnx
        self.dtype = min((port.dtype for port in ports), key=lambda dtype: dtype.itemsize)
        self._ports = ports
        try:
            self._run = _start(onnx)
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise InputError(f"onnxruntime rejects this onnx file: {_cause(error)}") from None

    def __reduce__(self) -> tuple[type["OnnxFile"], tuple[bytes, tuple[Port, ...]]]:
        """A copy, or another process, starts a session of its own."""
        return OnnxFile, (self.onnx, self._ports)

    def __call__(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        ends = np.cumsum([prod(port.shape) for port in self._ports])
        with np.errstate(all="ignore"):
            pieces = zip(self._ports, np.split(np.ravel(inputs).astype(self.dtype), ends[:-1]), strict=True)
            feed = {port.name: piece.astype(port.dtype).reshape(port.shape) for port, piece in pieces}
            try:
                outputs = self._run(None, feed)
            except Exception as error:
                raise InputError(f"onnxruntime cannot run this onnx file: {_cause(error)}") from None
        return np.concatenate([np.ravel(output) for output in outputs], dtype=np.float64)


def _cause(error: Exception) -> str:
    return " ".join(_INTERNALS.sub("", str(error)[:_LONGEST_CAUSE]).split())


def _start(onnx: bytes) -> _Run:
    """Rewrites are off, so that the nodes run as they are written.

    Where onnxruntime has no kernel, as for a convolution in float64, ONNX's reference evaluator stands in.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    run: _Run
    try:
        run = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"], enable_fallback=0).run
    except NoKernel:
        from onnx.reference import ReferenceEvaluator  # Slow to import, and seldom needed.

        run = ReferenceEvaluator(onnx).run  # type: ignore[assignment]
    return run
