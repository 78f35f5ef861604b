"""Reads an ONNX file and checks the result against onnxruntime."""

from pathlib import Path

from ...graph.network import Network
from .comparison import compare_graph
from .lowering import lower
from .parsing import parse


def read_onnx(data: bytes, folder: Path | None = None) -> Network:
    """The network in an ONNX file whose side files, if it has any, are in `folder`.

    The same bytes always give the same nodes in the same order.

    Raises:
        InputError: the file is damaged, too large or not understood, or onnxruntime reads it otherwise.
    """
    graph = lower(parse(data, folder))
    compare_graph(graph)
    return graph.whole
