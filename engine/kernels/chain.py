"""A network without branches, as the tables that `sparse.propagate` reads.

A *stage* is one linear operation and the ReLU after it, if there is one. Its outputs are grouped into
*sites* of equally many channels: a convolution has a site for each pixel, a dense layer is one site, and a
scaling has one for each neuron. Its inputs that reach the same sites form a *group*, and a *run* joins a
group to one site. Along a run, an input's weights for the site's channels lie side by side, from the run's
offset plus the input's own place. So a convolution keeps its shared weights and never becomes a matrix.
"""

from math import prod
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..domains.forms import Array, Indices
from ..graph.network import Network
from ..ops import Convolution, Dense, Linear, ReLU, Scale, Select, Sum

Table = NDArray[np.uint32]

_LARGEST_TABLE = 1 << 24


class Chain(NamedTuple):
    """Neurons are numbered through all the stages, the inputs first, and within a stage site by site."""

    first: Table
    """[stages + 2]: the number of the first input, of each stage's first output, and of neurons in all."""
    channels: Table
    relu: NDArray[np.bool_]
    gain: Array
    """[stages]: the largest sum of the magnitudes of one neuron's weights."""
    bias: Array
    """[stages]: the largest magnitude of a bias."""
    terms: Array
    """[stages]: the most terms in the sum of one neuron."""
    reference: Array
    """[neurons]: each neuron's value, before its ReLU, on one typical input. The biases are in here."""
    reference_size: Array
    """[stages + 1]: the largest magnitude in each layer on that input, after its ReLU."""
    groups: Table
    places: Table
    """[neurons], without the last stage's."""
    runs: Table
    """[groups + 1]: the number of each group's first run."""
    sites: Table
    offsets: Table
    """[runs]"""
    weights: Array
    outputs: Table
    """Which output of the network each neuron of the last stage is."""


class _Runs(NamedTuple):
    """One stage's tables, for inputs in their flat order. Places and offsets count rows of `weights`."""

    groups: Indices
    places: Indices
    sources: Indices
    """[runs]: each run's group."""
    sites: Indices
    offsets: Indices
    weights: Array
    """[rows, channels]"""


def as_chain(network: Network, typical: Array) -> Chain | None:
    """The tables of a network, or None if it branches or has an activation other than ReLU.

    Any finite input serves as `typical`. Work is saved wherever later inputs agree with it.
    """
    stages = _stages(network)
    if stages is None:
        return None
    values = [value[0].numpy() for value in network.run([torch.tensor(typical)[None]])]
    order = np.arange(len(typical))
    reference, sizes = [values[0]], [np.abs(values[0]).max()]
    groups, places, sites, offsets, facts = [], [], [], [], []
    counts: list[Indices] = []
    weights: list[Array] = []
    for operation, tensor, relu in stages:
        runs = _runs(operation, len(order), len(values[tensor]))
        if runs is None:
            return None
        channels = runs.weights.shape[1]
        by_source = np.argsort(runs.sources, kind="stable")
        groups.append(runs.groups[order] + sum(map(len, counts)))
        places.append(runs.places[order] * channels)
        counts.append(np.bincount(runs.sources, minlength=runs.groups.max() + 1))
        sites.append(runs.sites[by_source])
        offsets.append(runs.offsets[by_source] * channels + sum(map(len, weights)))
        weights.append(runs.weights.ravel())
        gain = float(operation.absolute.map(torch.ones(1, len(order), dtype=torch.float64)).max())
        bias = 0.0 if operation.bias is None else float(operation.bias.abs().max())
        terms = np.bincount(runs.sites, np.bincount(runs.groups)[runs.sources], minlength=1).max()
        facts.append((channels, relu, gain, bias, terms))
        order = np.arange(len(values[tensor])).reshape(channels, -1).T.ravel()
        reference.append(values[tensor][order])
        sizes.append(np.abs(values[tensor + relu]).max())
    channel_counts, relus, gains, biases, term_counts = np.array(facts, dtype=np.float64).T.copy()
    return Chain(
        first=np.cumsum([0, *map(len, reference)]).astype(np.uint32),
        channels=channel_counts.astype(np.uint32),
        relu=relus.astype(np.bool_),
        gain=gains,
        bias=biases,
        terms=term_counts,
        reference=np.concatenate(reference),
        reference_size=np.array(sizes),
        groups=np.concatenate(groups).astype(np.uint32),
        places=np.concatenate(places).astype(np.uint32),
        runs=np.cumsum(np.concatenate([[0], *counts])).astype(np.uint32),
        sites=np.concatenate(sites).astype(np.uint32),
        offsets=np.concatenate(offsets).astype(np.uint32),
        weights=np.concatenate(weights),
        outputs=order.astype(np.uint32),
    )


def _stages(network: Network) -> list[tuple[Linear, int, bool]] | None:
    """Each stage's operation, the tensor that holds its result, and whether a ReLU follows."""
    stages: list[tuple[Linear, int, bool]] = []
    for tensor, node in enumerate(network.nodes, start=1):
        if node.inputs != (tensor - 1,):
            return None
        if isinstance(node.operation, Linear):
            stages.append((node.operation, tensor, False))
        elif not isinstance(node.operation, ReLU):
            return None
        elif stages and not stages[-1][2]:
            stages[-1] = stages[-1][0], tensor - 1, True
        else:
            stages.append((Sum(), tensor - 1, True))
    return stages


def _runs(operation: Linear, inputs: int, outputs: int) -> _Runs | None:
    each, zeros = np.arange(inputs), np.zeros(max(inputs, outputs), dtype=np.intp)
    match operation:
        case Convolution():
            return _convolution_runs(operation)
        case Dense():
            return _Runs(zeros[:inputs], each, zeros[:1], zeros[:1], zeros[:1], operation.weight.numpy().T)
        case Scale():
            return _Runs(each, zeros, each, each, each, operation.weight.numpy()[:, None])
        case Select():
            return _Runs(each, zeros, operation.index.numpy(), np.arange(outputs), zeros, np.ones((1, 1)))
        case Sum():
            return _Runs(each, zeros, each, each, zeros, np.ones((1, 1)))
    return None


def _convolution_runs(convolution: Convolution) -> _Runs | None:
    channels, height, width = convolution.input_shape
    filters, rows, columns = convolution.output_shape
    kernel = convolution.weight.numpy()
    taps = kernel.shape[2:]
    if max(rows * columns, filters * channels) * prod(taps) > _LARGEST_TABLE:
        return None
    weights = np.zeros((*taps, channels, filters))
    for group, own in enumerate(np.split(np.arange(filters), convolution.groups)):
        read = slice(group * kernel.shape[1], (group + 1) * kernel.shape[1])
        weights[:, :, read, own] = kernel[own].transpose(2, 3, 1, 0)
    row, column, down, across = np.indices((rows, columns, *taps)).reshape(4, -1)
    y = row * convolution.stride[0] + down * convolution.dilation[0] - convolution.padding[0]
    x = column * convolution.stride[1] + across * convolution.dilation[1] - convolution.padding[1]
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    channel, pixel = np.indices((channels, height * width)).reshape(2, -1)
    return _Runs(
        groups=pixel,
        places=channel,
        sources=(y * width + x)[inside],
        sites=(row * columns + column)[inside],
        offsets=((down * taps[1] + across) * channels)[inside],
        weights=weights.reshape(-1, filters),
    )
