"""The outputs of a network's file. A posed network may lack its final activation, or its label."""

import numpy as np
import torch

from ..errors import InputError
from ..formats.onnx import label_output
from ..formats.onnx.graph import OnnxNetwork
from ..graph.network import Network


def whole(network: Network) -> Network:
    return network.graph.whole if isinstance(network, OnnxNetwork) else network


def output_count(network: Network) -> int:
    network = whole(network)
    return network.size(network.depth)


def numeric_outputs(network: Network) -> list[int]:
    """All but a label."""
    label = label_output(network)
    return [k for k in range(output_count(network)) if not (label and k == label.position)]


def chosen_outputs(network: Network, output: int | None) -> list[int]:
    """That output, or every numeric one for None. Raises InputError if it is not one of those."""
    if not (numeric := numeric_outputs(network)):
        raise InputError("the network's only output is a label: use Robustness, or Conditions")
    if output is None or output in numeric:
        return numeric if output is None else [output]
    if 0 <= output < output_count(network):
        raise InputError(f"y{output} is a label, and no quantity: choose another output")
    raise InputError(f"y{output} is not an output: expected y0 to y{output_count(network) - 1}")


def file_outputs(network: Network, points: np.ndarray) -> np.ndarray:
    """[points, outputs], for points [points, inputs]."""
    if network.original is None:
        return network(torch.from_numpy(points)).numpy()
    return np.stack([network.original(point) for point in points])
