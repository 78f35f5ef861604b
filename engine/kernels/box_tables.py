"""The arrays that `boxes` reads and writes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array, Indices
from ..ops.op import ULP
from .curves import curve_of
from .panels import ROWS, VECTOR_BYTES
from .reduced import Reduced, Rows

LANES = VECTOR_BYTES // 8


class Layers(NamedTuple):
    """The blocks of a reduced problem, and last the rows of its conditions, each padded to whole vectors."""

    edges: Indices
    """[blocks + 1]"""
    sizes: Indices
    reads: Indices
    """[blocks]: the first block that each one depends on."""
    offsets: Indices
    weights: Array
    """From each block's offset: [the variables of the blocks that it reads, its own variables]."""
    constant: Array
    error: Array
    firsts: Indices
    """[conditions + 1]: where each condition's rows start in the last block."""
    rounding: float
    sides: NDArray[np.int8]
    """For each variable, 1 or -1 if it is split, and otherwise 0."""
    curves: Array
    """[blocks, 6]: the `curve_of` each block's activation."""
    limits: Array
    """[2, variables]: ranges that hold in the whole box. Infinite unless the network needs intervals."""

    @staticmethod
    def of(reduced: Reduced, goals: Rows, counts: Sequence[int]) -> "Layers":
        """The tables of `reduced`, where the conditions have `counts` rows of `goals` each."""
        written = [*(block.rows for block in reduced.blocks if block.rows is not None), goals]
        sizes = np.array([len(reduced.blocks[0].positions), *map(len, written)], np.intp)
        widths = np.maximum(sizes, [*(block.products for block in reduced.blocks), 0])
        edges = np.append(0, (-(-widths // LANES) * LANES).cumsum())
        limits = np.repeat([[-np.inf], [np.inf]], edges[-1], axis=1)
        for block, start in zip(
            reduced.blocks if reduced.view.network.needs_intervals else (), edges, strict=False
        ):
            limits[:, start : start + len(block.positions)] = block.lower, block.upper
        constant, error, reads, weights = np.zeros(edges[-1]), np.zeros(edges[-1]), [0], [np.zeros(0)]
        for number, rows in enumerate(written, start=1):
            own, matrix = slice(edges[number], edges[number] + len(rows)), rows.dense(reduced.size)
            constant[own], error[own] = rows.constant, rows.error
            table = np.zeros((edges[number], edges[number + 1] - edges[number]))
            for block, start in zip(reduced.blocks[:number], edges, strict=False):
                part = matrix[:, block.results].T
                table[start : start + len(part), : len(rows)] = part
            first = np.flatnonzero(table.any(axis=1)).min(initial=edges[number])
            reads.append(min(int(np.searchsorted(edges, first, side="right")), number) - 1)
            weights.append(table[edges[reads[-1]] :].ravel())
        offsets, firsts = np.cumsum([0, *map(len, weights)]), np.cumsum([0, *counts])
        rounding = (int(edges[-1]) + 32) * ULP
        tables = np.array(reads, np.intp), offsets, np.concatenate(weights), constant, error
        activations = (reduced.view.network.activations[block.layer] for block in reduced.blocks[1:])
        curves = np.array([np.zeros(6), *map(curve_of, activations), np.zeros(6)])
        return Layers(edges, sizes, *tables, firsts, rounding, np.zeros(edges[-1], np.int8), curves, limits)


class Room(NamedTuple):
    """The scratch arrays of `bound_boxes`."""

    active: Array
    """The form of each input, and of each neuron that is not inactive. Its row here is its *slot*."""
    variables: Indices
    lengths: Indices
    places: NDArray[np.uint32]
    slot_errors: Array
    """For each slot: its variable, how much of its row is valid, where its weights are, and its error."""
    starts: Indices
    """Each block's first slot."""
    before: Array
    """The forms of one block before its ReLU, as columns."""
    radii: Array
    errors: Array
    weights: Array
    stored: Array
    """The form of each unstable neuron before its ReLU. The next fields are for those neurons too."""
    owners: Indices
    stored_radii: Array
    stored_errors: Array
    chords: Array
    noises: Array
    slopes: Array
    form: Array
    best: Array
    point: Array
    empty: NDArray[np.bool_]
    """[1]: whether the box has been found to break a split throughout."""

    @staticmethod
    def of(layers: Layers) -> "Room":
        slots, widest = int(layers.edges[-2]) + 1, int(np.diff(layers.edges).max())
        length = slots + ROWS
        variables, lengths, owners = np.zeros((3, slots), np.intp)
        return Room._make(
            [
                *(np.empty((slots, length)), variables, lengths, np.zeros(slots, np.uint32), np.zeros(slots)),
                np.zeros(len(layers.edges), np.intp),
                *(np.empty((length, widest)), *np.zeros((3, widest))),
                *(np.empty((slots, length)), owners, *np.zeros((5, slots))),
                *np.zeros((3, length)),
                np.zeros(1, np.bool_),
            ]
        )


class Bounded(NamedTuple):
    """The results of `bound_boxes`."""

    bounds: Array
    """[boxes, conditions]. They start as the parent's, and the positive ones are left as they are."""
    scores: Array
    """[boxes, inputs]: how much of the worst bound's loss goes back to each input."""
    corners: Array
    """[boxes, inputs]: where the worst bound is reached."""
    unstable: Indices
    """[boxes]: the number of unstable ReLUs."""
    smooth: NDArray[np.bool_]
    """[boxes]: whether a smooth activation adds noise."""

    @staticmethod
    def unknown(lower: Array, above: Array) -> "Bounded":
        """Results to fill in, for lower corners [boxes, inputs] and known bounds [boxes, conditions]."""
        counts = np.zeros(len(lower), np.intp)
        return Bounded(above.copy(), np.zeros(lower.shape), lower.copy(), counts, counts > 0)


class Details(NamedTuple):
    """What is needed to draw the zonotopes of the last box."""

    ranges: Array
    """[3, variables]: as in `Ranges`."""
    slopes: Array
    """[conditions, variables], NaN for the chord's. If it has no rows, it and `weights` are not filled in."""
    weights: Array
    """[rows]"""
