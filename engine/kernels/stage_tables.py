"""A network's stages, as the tables that `sparse.propagate` reads.

A *run* joins one site of a term's source to consecutive neurons of its stage. Along the run of a `Mix`, a
source neuron's weights lie side by side, from the run's offset plus the neuron's own *place*. So a
convolution keeps its shared weights and never becomes a matrix. The run of a `Copy` joins consecutive
channels, one to one.
"""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..domains.forms import Array, Indices
from ..graph.network import Network, Node
from ..ops import Activation, Convolution, Dense, Jump, Linear, Rectifier, Rounding, Scale, Sparse
from ..ops.op import ULP, UNDERFLOW
from .curves import KINDS, curve_of
from .sensitivity import sensitivities, steepest
from .stages import Copy, Mix, Stage, as_stages

Table = NDArray[np.uint32]

SPARE = 32
"""Roundings beside the sums: of the stored weights, the differences, a relaxation and the error itself."""
WORD = 64
"""Sites are marked by the bits of words, and no run reaches into two words."""
_LINE = 8
"""The numbers in a cache line."""
_LARGEST_TABLE = 1 << 24


class Tables(NamedTuple):
    """Neurons are numbered through all the stages, the inputs first, and within a stage site by site."""

    first: Table
    """[stages + 1]: the number of each stage's first neuron, and of neurons in all."""
    channels: Table
    shelves: Table
    """[stages]: where in memory its result lies. Stages that are never needed at once share a shelf."""
    curves: Array
    """[stages, 6]: the `curve_of` its activation. For the kind 0, max(x, α·x), α is third, and 1 for none."""
    before: Array
    after: Array
    """[neurons]: each value on one typical input, before and after its activation. The biases are in here."""
    error: float
    """What the rounding of that reference can cost an output."""
    exposures: Array
    """[stages]: what rounding can cost an output for each unit of magnitude in the stage's result."""
    sizes: Array
    """[stages]: the largest magnitude in the reference."""
    largest: float
    """Up to this magnitude, no sum overflows."""
    first_terms: Table
    """[stages + 1]"""
    terms: Table
    """[terms, 4]: its source, whether it is a `Mix`, and the starts of its `spans` and its `places`."""
    spans: Table
    """[source sites of all terms, 2]: the first run, and the end. The sites of a dense layer share theirs."""
    places: Table
    runs: Table
    """[runs, 6]: the first site written and how many, the first neuron written and how many, the offset in
    `weights`, and the first channel that a `Copy` reads."""
    weights: Array
    outputs: Table
    """Which output of the network each neuron of the last stage is."""


class _Runs(NamedTuple):
    """One term's tables. Source sites of one *group* have the same runs."""

    groups: Indices
    """[source sites]"""
    owners: Indices
    """[runs]: each run's group."""
    targets: Indices
    lengths: Indices
    offsets: Indices
    channels: Indices
    """[runs]: as in `Tables.runs`."""
    places: Indices
    weights: Array


def aligned(size: int) -> Array:
    """Zeros that start on a cache line, so that no vector of them straddles two."""
    numbers = np.zeros(size + _LINE)
    return numbers[-numbers.ctypes.data // numbers.itemsize % _LINE :][:size]


@np.errstate(all="ignore")
def as_tables(network: Network, typical: Array) -> Tables | None:
    """The tables of a network, or None if it has a product, a user's operator or an unbounded slope.

    Any finite input serves as `typical`. Work is saved wherever later inputs agree with it.
    """
    if not all(map(_is_compiled, network.activations.values())) or any(map(_is_huge, network.nodes)):
        return None
    if (stages := as_stages(network)) is None:
        return None
    values = network.run([torch.tensor(typical)[None]])
    sensitivity = sensitivities(network)
    scalings = sum(isinstance(node.operation, Scale) for node in network.nodes)
    exposures, gains = np.zeros(len(stages)), np.ones(len(stages))
    first_terms, terms, spans, places, runs, weights = [0], [], [], [], [], []
    starts = np.zeros(4, dtype=np.intp)  # Of the next term's spans, places, runs and weights.
    for number, stage in enumerate(stages):
        result = stage.tensor + (stage.activation is not None)
        exposures[number] += SPARE * ULP * sensitivity[result]
        roundings = (
            SPARE
            + 5 * scalings
            + sum(_summands(t.operation) + 1 if isinstance(t, Mix) else 1 for t in stage.terms)
        )
        for term in stage.terms:
            gains[number] += (gain := _gain(term, stages[term.source].order.size))
            exposures[term.source] += roundings * ULP * sensitivity[stage.tensor] * gain
        for source, mixes, own in _runs(stage, stages):
            counts = np.bincount(own.owners, minlength=own.groups.max() + 1)
            terms.append((source, mixes, *starts[:2]))
            spans.append(starts[2] + np.c_[counts.cumsum() - counts, counts.cumsum()][own.groups])
            places.append(own.places)
            site, end = (
                own.targets // stage.order.shape[1],
                -(-(own.targets + own.lengths) // stage.order.shape[1]),
            )
            table = np.c_[site, end - site, own.targets, own.lengths, starts[3] + own.offsets, own.channels]
            runs.append(table[np.argsort(own.owners, kind="stable")].astype(np.uint32))
            weights.append(np.pad(own.weights.ravel(), (0, -own.weights.size % _LINE)))
            starts += len(own.groups), len(own.places), len(own.owners), len(weights[-1])
        first_terms.append(len(terms))
    before = [values[stage.tensor][0].numpy()[stage.order.ravel()] for stage in stages]
    after = [values[s.tensor + (s.activation is not None)][0].numpy()[s.order.ravel()] for s in stages]
    return Tables(
        first=np.cumsum([0, *map(len, before)]).astype(np.uint32),
        channels=np.array([stage.order.shape[1] for stage in stages], dtype=np.uint32),
        shelves=_shelves(stages),
        curves=np.array([_curve(stage.activation) for stage in stages]),
        before=np.concatenate(before),
        after=np.concatenate(after),
        error=_reference_error(network, values, sensitivity, gains.max()),
        exposures=exposures,
        sizes=np.array([np.abs(each).max() for each in after]),
        largest=float(1e300 / gains.max()),
        first_terms=np.array(first_terms, dtype=np.uint32),
        terms=np.array(terms, dtype=np.uint32).reshape(-1, 4),
        spans=np.concatenate([np.zeros((0, 2)), *spans]).astype(np.uint32),
        places=np.concatenate([[], *places]).astype(np.uint32),
        runs=np.concatenate([np.zeros((0, 6), dtype=np.uint32), *runs]),
        weights=np.concatenate([[], *weights], out=aligned(starts[3])),
        outputs=stages[-1].order.ravel().astype(np.uint32),
    )


def _is_compiled(activation: Activation) -> bool:
    """Whether it has a compiled parallelogram, and one Lipschitz constant for all ranges."""
    steep = activation.needs_intervals or isinstance(activation, Jump | Rounding)
    return isinstance(activation, Rectifier) or (type(activation) in KINDS and not steep)


def _is_huge(node: Node) -> bool:
    if not isinstance(operation := node.operation, Convolution):
        return False
    filters, *pixels = operation.output_shape
    taps = prod(operation.weight.shape[2:])
    return max(prod(pixels), filters * operation.input_shape[0]) * taps > _LARGEST_TABLE


def _curve(activation: Activation | None) -> Array:
    if activation is None or isinstance(activation, Rectifier):
        return np.array([0, 0, activation.alpha if activation else 1.0, 0, 0, 0])
    return curve_of(activation) * [1, 0, 1, 1, 1, 1]  # Its further noise is in `Tables.error`.


def _shelves(stages: list[Stage]) -> Table:
    last_read = {term.source: number for number, stage in enumerate(stages) for term in stage.terms}
    shelves: list[int] = []
    for number in range(len(stages)):
        taken = {shelf for stage, shelf in enumerate(shelves) if last_read.get(stage, 0) >= number}
        shelves.append(min(set(range(len(taken) + 1)) - taken))
    return np.array(shelves, dtype=np.uint32)


def _summands(operation: Linear) -> int:
    if isinstance(operation, Dense | Convolution):
        return prod(operation.weight.shape[1:])
    return operation.terms if isinstance(operation, Sparse) else getattr(operation, "count", 1)


def _gain(term: Copy | Mix, inputs: int) -> float:
    """The largest sum of the magnitudes of one neuron's weights."""
    if isinstance(term, Copy):
        return float(np.abs(term.weight).max())
    sums = term.operation.absolute.map(torch.ones(1, inputs, dtype=torch.float64)).numpy()
    return float((sums.reshape(len(term.weight), -1).T * np.abs(term.weight)).max())


def _reference_error(network: Network, values: list[torch.Tensor], sensitivity: Array, gain: float) -> float:
    """Beside the reference's rounding, it covers underflow and each activation's own `error`."""
    error = UNDERFLOW * (1 + gain) * sensitivity.sum() + ULP * float(values[-1].abs().max()) * (
        values[-1].numel() + SPARE
    )
    for tensor, node in enumerate(network.nodes, start=1):
        operation, read = node.operation, [values[source].abs() for source in node.inputs]
        if isinstance(operation, Linear):
            size = operation.absolute.map(*read) + (0 if operation.bias is None else operation.bias.abs())
            own = (_summands(operation) + SPARE) * ULP * float(size.max())
        else:
            size = read[0] * max(steepest(operation), 1) + values[tensor].abs()
            own = SPARE * ULP * float(size.max()) + curve_of(operation)[1]
        error += own * sensitivity[tensor]
    return float(error)


def _runs(stage: Stage, stages: list[Stage]) -> Iterator[tuple[int, bool, _Runs]]:
    """The source, the kind and the runs of each `Mix`, and of the copies from one source together."""
    copies: dict[int, list[Copy]] = {}
    for term in stage.terms:
        if isinstance(term, Mix):
            yield term.source, True, _mix_runs(term, stages[term.source].order)
        else:
            copies.setdefault(term.source, []).append(term)
    for source, terms in copies.items():
        yield source, False, _copy_runs(terms, stages[source].order, stage.order)


def _copy_runs(terms: list[Copy], read: Indices, written: Indices) -> _Runs:
    (sites, width), channels = read.shape, written.shape[1]
    index = np.array([term.origins[written.ravel()] for term in terms])
    weights = np.array([term.weight[written] for term in terms])
    weights = weights[:, :1] if (weights == weights[:, :1]).all() else weights
    which, targets = np.nonzero(index >= 0)
    sources = np.argsort(read.ravel())[index[which, targets]]
    joined = (np.diff(targets) == 1) & (np.diff(sources) == 1) & (np.diff(which) == 0)
    starts = np.flatnonzero(np.r_[True, ~joined] | (targets % channels == 0) | (sources % width == 0))
    lengths, targets = np.diff(np.r_[starts, len(targets)]), targets[starts]
    owners, firsts = np.divmod(sources[starts], width)
    offsets = which[starts] * weights[0].size + targets % weights[0].size
    return _Runs(np.arange(sites), owners, targets, lengths, offsets, firsts, targets[:0], weights)


def _mix_runs(term: Mix, read: Indices) -> _Runs:
    operation, weights = term.operation, term.operation.weight.numpy()
    if isinstance(operation, Convolution):
        return _convolution_runs(operation, term.weight, read)
    if isinstance(operation, Sparse):
        (targets, owners), each = operation.places.numpy(), np.arange(len(weights))
        return _Runs(
            read[:, 0], owners, targets, 0 * each + 1, each, 0 * each, 0 * read[:, 0], weights * term.weight
        )
    zero, places = np.zeros(1, dtype=np.intp), np.arange(read.size) * len(weights)
    weights, length = weights.T[read.ravel()] * term.weight, zero + len(weights)
    return _Runs(0 * read[:, 0], zero, zero, length, zero, zero, places, weights)


def _convolution_runs(convolution: Convolution, scale: Array, read: Indices) -> _Runs:
    """The kernel's columns go in the order in which a pixel meets them, so a run spans a row of sites."""
    channels, height, width = convolution.input_shape
    filters, rows, columns = convolution.output_shape
    kernel = convolution.weight.numpy()
    taps = kernel.shape[2:]
    met = np.lexsort((-np.arange(taps[1]), np.arange(taps[1]) % convolution.stride[1]))
    weights = np.zeros((taps[0], channels, taps[1], filters))
    for group, own in enumerate(np.split(np.arange(filters), convolution.groups)):
        part = slice(group * kernel.shape[1], (group + 1) * kernel.shape[1])
        weights[:, part, :, own[0] : own[-1] + 1] = kernel[own][..., met].transpose(2, 1, 3, 0)
    row, column, down, slot = np.indices((rows, columns, *taps)).reshape(4, -1)
    y = row * convolution.stride[0] + down * convolution.dilation[0] - convolution.padding[0]
    x = column * convolution.stride[1] + met[slot] * convolution.dilation[1] - convolution.padding[1]
    inside = np.flatnonzero((y >= 0) & (y < height) & (x >= 0) & (x < width))
    inside = inside[np.argsort((y * width + x)[inside], kind="stable")]
    owners, sites = (y * width + x)[inside], (row * columns + column)[inside]
    slots = (down * channels * taps[1] + slot)[inside]
    apart = (
        (np.diff(owners, prepend=-1) != 0)
        | (np.diff(sites, prepend=0) != 1)
        | (np.diff(slots, prepend=0) != 1)
    )
    starts = np.flatnonzero(apart | (sites % WORD == 0))
    runs = (
        sites[starts] * filters,
        np.diff(np.r_[starts, len(sites)]) * filters,
        slots[starts] * filters,
        0 * starts,
    )
    channel, pixel = np.divmod(read, height * width)
    return _Runs(pixel[:, 0], owners[starts], *runs, channel.ravel() * taps[1] * filters, weights * scale)
