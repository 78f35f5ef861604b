"""A `torch.nn.Module` as a network, by way of ONNX."""

import copy
import io
import threading
import warnings
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..errors import InputError
from ..graph.network import Network
from ..threads import one_thread
from .onnx import read_onnx
from .onnx.comparison import compare
from .onnx.limits import checked

_OPSET = 18
_EXPORTING = threading.Lock()
"""torch's exporter keeps its settings in globals."""

_ESCAPES = frozenset(
    {"__array__", "__bool__", "__float__", "__index__", "__int__", "item", "numpy", "tolist"}
)
"""The ways in which a tensor's values leave torch, after which a trace takes them for constants."""


@one_thread()
def network_from_module(module: torch.nn.Module, input_shape: Sequence[int]) -> Network:
    """The network that `module` computes in evaluation mode. The module itself is left as it is.

    `input_shape` is the shape of the one tensor that the module is called with, with any batch axis of
    size 1 included: (1, 3, 32, 32). The weights are kept exactly, with no batch normalisation folded in.

    Raises:
        InputError: the module cannot run on that shape, branches on its input, or is not supported.
    """
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"expected a torch.nn.Module, but found {type(module).__name__}")
    shape = checked(input_shape)
    stream = io.BytesIO()
    try:
        private = copy.deepcopy(module).cpu().eval()
        numbers = (x for x in chain(private.parameters(), private.buffers()) if x.is_floating_point())
        example = torch.zeros(shape, dtype=next((x.dtype for x in numbers), torch.float32))
        with _EXPORTING, warnings.catch_warnings(action="ignore"), torch.no_grad():
            private(example.clone().as_subclass(_OpaqueTensor))
            torch.onnx.export(
                private,
                (example,),
                stream,  # type: ignore[arg-type]
                dynamo=False,
                opset_version=_OPSET,
                do_constant_folding=False,
            )
    except InputError:
        raise
    except Exception as error:  # The module is the user's own code, and may raise anything.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the module cannot be exported for an input of shape {list(shape)}: {cause}"
        ) from error

    def run(inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        with torch.no_grad():
            return _flat(private(torch.tensor(inputs, dtype=example.dtype).reshape(shape))).numpy()

    network = read_onnx(stream.getvalue())
    precision: np.dtype[Any] = np.dtype(np.float16 if example.dtype == torch.float16 else np.float32)
    compare(network, run, precision, "the module")
    return network


def _flat(outputs: Any) -> Tensor:
    """The tensors in nested tuples, lists and dictionaries, end to end."""
    if isinstance(outputs, Tensor):
        return outputs.double().flatten()
    parts = outputs.values() if isinstance(outputs, dict) else outputs
    return torch.cat([_flat(part) for part in parts if part is not None])


class _OpaqueTensor(Tensor):
    """A tensor whose values Python code may not read. All that is computed from it is one too."""

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if (name := getattr(function, "__name__", "")) in _ESCAPES:
            raise InputError(
                f"the module's Python code depends on the values of its input (through Tensor.{name}), "
                "so no single graph describes it"
            )
        return super().__torch_function__(function, types, args, kwargs)  # type: ignore[no-untyped-call]
