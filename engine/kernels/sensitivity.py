"""How far an error in each tensor can move a network's outputs: upper bounds of Lipschitz constants.

Largest row sums alone grow by a factor of ten or more with each convolution. So spectral norms are carried
beside them, and each tensor takes the smaller of the two bounds.
"""

from math import cos, pi, prod

import numpy as np
import torch

from ..domains.forms import Array
from ..graph.network import Network
from ..ops import Activation, Concatenate, Convolution, Dense, Linear

_ROOM = 1 + 2.0**-20
"""For the rounding of the constants themselves."""
_FAR = 1e3
"""Beyond this, no activation with a bounded slope gets steeper."""
_LARGEST_SPECTRUM = 1 << 31
"""The most products that one spectral norm may take."""


@np.errstate(all="ignore")
def sensitivities(network: Network) -> Array:
    """[tensors]: how far any output can move if each neuron of one tensor is moved by at most 1.

    Every activation must be element-wise, with a bounded slope.
    """
    sizes = [network.size(0), *(prod(node.shape) for node in network.nodes)]
    found = np.zeros((len(sizes), 2))  # For a move of length 1 in the maximum norm, and in the Euclidean.
    found[-1] = 1
    for tensor in reversed(range(len(sizes))):
        found[tensor] = min(found[tensor] * [1, sizes[tensor] ** 0.5]), min(found[tensor])
        if tensor:
            node = network.nodes[tensor - 1]
            gains = _gains(node.operation, [sizes[source] for source in node.inputs])
            np.add.at(found, list(node.inputs), _ROOM * gains * found[tensor])
    return found[:, 0]


def steepest(activation: Activation) -> float:
    far = torch.tensor([_FAR], dtype=torch.float64)
    return float(torch.cat(activation.slope_range(-far, far)).abs().max())


def _gains(operation: Linear | Activation, sizes: list[int]) -> Array:
    """The operation's Lipschitz constants in each operand, in the maximum norm and in the Euclidean."""
    if isinstance(operation, Activation):
        return np.full(2, steepest(operation))
    if len(sizes) > 1 or isinstance(operation, Concatenate):
        return np.ones(2)
    rows = operation.absolute.map(torch.ones(1, sizes[0], dtype=torch.float64))
    (columns,) = operation.absolute.transpose(torch.ones_like(rows))
    schur = float(rows.max().sqrt() * columns.max().sqrt())
    return np.array([float(rows.max()), min(schur, _spectral_norm(operation))])


def _spectral_norm(operation: Linear) -> float:
    """An upper bound, which is infinite where it would take too long or underflow.

    A convolution's is the largest over the frequencies (Sedghi et al., ICLR 2019). Between n samples, a
    trigonometric polynomial of degree d passes them by a factor of at most 1 / cos(π·d / n).
    """
    if not isinstance(operation, Dense | Convolution):
        return np.inf
    weight = operation.weight.numpy()
    samples = [3 * taps - 2 for taps in weight.shape[2:]]
    work = prod(samples) * prod(weight.shape[:2]) * max(min(weight.shape[:2]), 256)
    if work > _LARGEST_SPECTRUM or not 1e-100 < np.abs(weight).max() < 1e100:
        return np.inf
    between = prod(cos(pi * (taps - 1) / 2 / n) for taps, n in zip(weight.shape[2:], samples, strict=True))
    if samples:
        weight = np.fft.rfftn(weight, samples, axes=(2, 3)).transpose(2, 3, 0, 1)
    if weight.shape[-2] > weight.shape[-1]:
        weight = weight.swapaxes(-1, -2)
    weight = np.ascontiguousarray(weight)
    return float(np.linalg.eigvalsh(weight @ weight.conj().swapaxes(-1, -2)).max() ** 0.5 / between)
