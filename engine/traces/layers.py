"""The layers that a trace's tree was made for, and where they lie in the network as it is read today.

Formats 1 and 2 were first written without the activations that stand for a runtime's rounding, without a
clipping at the largest number of a type, and without any final softmax that compared classes.
"""

from collections.abc import Sequence

import numpy as np

from ..domains.forms import Indices
from ..graph.network import STAND_IN, Network
from ..ops import Linear

_LARGEST = [float(np.finfo(dtype).max) for dtype in (np.float16, np.float32)]


def outline_of(network: Network) -> list[list[object]]:
    """[size, name of the activation that reads it or None] for each layer."""
    names = {layer: activation.name for layer, activation in network.activations.items()}
    return [[network.size(layer), names.get(layer)] for layer in range(network.depth + 1)]


def renumbered_layers(saved: Sequence[object], network: Network) -> Indices | None:
    """The network's layer for each `saved` one. None unless the network only adds the activations above."""
    outline, read = outline_of(network), [(k, each) for k, each in enumerate(saved) if _is_read(each)]
    own = [layer for layer in network.activations if _operator(network, layer) != STAND_IN]
    if not saved or saved[-1] != outline[-1]:
        return None
    for kept in (own, [layer for layer in own if not _clips_at_largest(network, layer)]):
        matched, rest = kept[: len(read)], kept[len(read) :]
        if (
            len(matched) < len(network.activations)
            and [outline[layer] for layer in matched] == [each for _, each in read]
            and all(_operator(network, layer) in ("Softmax", "LogSoftmax") for layer in rest)
        ):
            numbers = np.full(len(saved), network.depth)
            numbers[0] = 0
            for step in (1, 0):  # What an activation writes, unless another one reads that.
                numbers[[k + step for k, _ in read]] = np.array(matched, np.intp) + step
            return numbers
    return None


def _is_read(layer: object) -> bool:
    return not isinstance(layer, list) or layer[1:] != [None]


def _operator(network: Network, layer: int) -> str:
    return network.nodes[network.tensors[layer]].operator


def _clips_at_largest(network: Network, layer: int) -> bool:
    before = network.nodes[network.tensors[layer] - 1].operation if layer else None
    if not isinstance(before, Linear) or before.bias is None:
        return False
    return (
        _operator(network, layer) in ("Clip", "Max", "Min")
        and np.isin(before.bias.abs(), _LARGEST).all().item()
    )
