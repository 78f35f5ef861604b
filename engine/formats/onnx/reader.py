"""From the bytes of an ONNX file to a checked network."""

from dataclasses import replace
from pathlib import Path

from ...model.network import Network, assemble
from .comparison import compare
from .folding import fold_biases
from .lowering import lower
from .parsing import parse
from .runtime import OnnxFile


def read_onnx(data: bytes, folder: Path | None = None) -> Network:
    """The network in an ONNX file whose side files, if it has any, are in `folder`.

    The same bytes always give the same nodes in the same order.

    Raises:
        InputError: the file is damaged, too large or not understood, or onnxruntime reads it otherwise.
    """
    model = parse(data, folder)
    lowered = lower(model)
    original = OnnxFile(model.SerializeToString(deterministic=True), lowered.ports)
    builder = lowered.builder
    network = fold_biases(assemble(builder.input.shape, builder.nodes, lowered.output.tensor))
    compare(network, original, lowered.precision)
    return replace(network, original=original)
