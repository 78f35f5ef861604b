"""From the bytes of an ONNX file to a checked network."""

from pathlib import Path

from ...graph.network import Network
from .comparison import compare
from .graph import Graph
from .layouts import with_layouts
from .lowering import lower
from .parsing import parse
from .runtime import OnnxFile
from .saturation import with_saturation


def read_onnx(data: bytes, folder: Path | None = None) -> Network:
    """The network in an ONNX file whose side files, if it has any, are in `folder`.

    The same bytes always give the same nodes in the same order.

    Raises:
        InputError: the file is damaged, too large or not understood, or onnxruntime reads it otherwise.
    """
    model = parse(data, folder)
    whole = model.SerializeToString(deterministic=True)
    lowered = lower(model, len(whole))
    original = OnnxFile(whole, lowered.ports)
    builder, (layout, nodes) = lowered.builder, with_layouts(lowered.builder)
    nodes = with_saturation(nodes, lowered.output.tensor, lowered.precision)
    known = lowered.output_shapes, lowered.precision, builder.clippings, builder.rankings, lowered.tensors
    network = Graph(builder.input.shape, layout, nodes, lowered.output.tensor, *known, original).whole
    compare(network, original, lowered.precision)
    return network
