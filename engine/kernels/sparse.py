"""DeepZ for small input sets, compiled: a forward pass that stores only the sites where a generator is not 0.

In a small set few inputs vary and few neurons are unstable, most neurons are inactive, and a convolution
keeps each generator within a patch. A zonotope is held as *rows* of *blocks*, each with all the channels of
one site. Row 0 is the centre's difference from the reference, and every other row is the generator of one
noise symbol. Nothing is dropped or merged, so the result is that of the plain DeepZ domain up to rounding.

A stage leaves the generators that it received as they were before its activation. Their readers apply the
slopes, and pass over the channels that are not *live*.

The computed zonotope holds every execution of the network in which each tensor is disturbed by the rounding
of its own stage. That is in proportion to the magnitudes, and `sensitivity` bounds its effect on the outputs.

Indices are unsigned, since the test for a negative index would keep the inner loops from being vectorised.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe import numbers
from numpy import uint64
from numpy.typing import NDArray

from ..compiling import kernel
from ..domains.forms import Array
from ..ops.op import ULP
from .curves import enclose, value_at
from .panels import (
    add_products_1,
    add_products_4,
    add_products_16,
    add_rows_1,
    add_rows_4,
    add_rows_8,
    add_rows_16,
    add_rows_32,
    add_rows_48,
    move_1,
    move_4,
    move_16,
)
from .stage_tables import SPARE, WORD, Table, Tables, aligned

Counts = NDArray[np.uint64]

trailing_zeros = cast("Callable[[uint64], uint64]", numbers.trailing_zeros)
_ZERO, _ONE, _FOUR, _SIXTEEN, _WORD = (uint64(number) for number in (0, 1, 4, 16, WORD))


class Room(NamedTuple):
    """The working memory of one call. An array [shelves, …] has the results of the stages still needed."""

    blocks: Array
    sites: Table
    """[shelves, capacity]: the blocks, end to end, and the site of each."""
    bounds: Table
    """[shelves, rows, 2]: each row's first block, and the end."""
    counts: Counts
    """[stages, 2]: how many rows it received, and how many it has with its new symbols."""
    slopes: Array
    live: Table
    live_counts: Table
    """[(1 + shelves) · widest]: by neuron, and at a site's start its live channels and how many they are.

    Before the first shelf, every channel is live with the slope 1.
    """
    sums: Array
    radii: Array
    """[widest]: the row in hand, and the radii of the stage in hand. Both are left as zeros."""
    marks: Counts
    reached: Counts
    """A bit for each site: where those two are in use."""
    places: Counts
    values: Array
    """[widest]: neurons' places and values, on their way to a `Mix` or to rows of their own."""

    @classmethod
    def of(cls, tables: Tables, symbols: int, capacity: int) -> "Room":
        shelves, widest = int(tables.shelves.max()) + 1, int(np.diff(tables.first).max())
        words = widest // WORD + 1
        slopes, live = (
            aligned((1 + shelves) * words * WORD),
            np.empty((1 + shelves) * words * WORD, np.uint32),
        )
        slopes[:widest], live[:widest] = 1, np.arange(widest)
        return cls(
            blocks=aligned(shelves * capacity).reshape(shelves, -1),
            sites=np.empty((shelves, capacity), np.uint32),
            bounds=np.empty((shelves, 1 + symbols + len(tables.before), 2), np.uint32),
            counts=np.empty((len(tables.channels), 2), np.uint64),
            slopes=slopes,
            live=live,
            live_counts=np.empty_like(live),
            sums=aligned(widest),
            radii=aligned(widest),
            marks=np.zeros(words, np.uint64),
            reached=np.zeros(words, np.uint64),
            places=np.empty(words * WORD, np.uint64),
            values=np.empty(words * WORD),
        )


@kernel(entry=True)
def propagate(
    tables: Tables,
    room: Room,
    lower: Array,
    upper: Array,
    shared: Array,
    rows: Array,
    forms: Array,
    errors: Array,
) -> int:
    """Bound `rows` [outputs, rows] of the outputs over each set {x + v·shared : lower ≤ x ≤ upper, |v| ≤ 1}.

    `lower` and `upper` are [sets, inputs], and `shared` is [sets, symbols, inputs]. `forms`, which must be
    zeros [sets, symbols + 2, rows], receives the centre's difference from the reference, the coefficient of
    each shared symbol, and the sum of the other coefficients' magnitudes. `errors` [sets] receives how far
    rounding may have moved any output.

    Returns how many sets were done. It stops at one that needs more than the room's capacity in some stage.
    """
    last = len(tables.channels) - 1
    for item in range(len(lower)):
        error, size = tables.error, 0.0
        for stage in range(last + 1):
            if stage == 0:
                made, added, size = _load(tables, room, lower[item], upper[item], shared[item])
            else:
                if not _add_terms(tables, room, stage):
                    return item
                made, added, size = _activate(tables, room, stage)
            if not _add_symbols(tables, room, stage, made, added):
                return item
            size += 2 * tables.sizes[stage]
            error += tables.exposures[stage] * size
            if not size < tables.largest:
                errors[item] = np.inf
                break
        else:
            _read_outputs(tables, room, rows, forms[item])
            errors[item] = error + (float(room.counts[last, 1]) + len(rows) + SPARE) * ULP * size
    return len(lower)


@kernel()
def _load(
    tables: Tables, room: Room, lower: Array, upper: Array, shared: Array
) -> tuple[uint64, uint64, float]:
    """Make a set the result of stage 0. Returns as `_activate` does, with NaN for an infinite input."""
    blocks, sites, bounds = room.blocks[0], room.sites[0], room.bounds[0]
    made = added = _ZERO
    size = total = 0.0
    for i in range(uint64(len(lower))):
        low, high = lower[i], upper[i]
        if low == high == tables.before[i]:
            continue
        total += abs(low) + abs(high)
        size = max(size, abs(low), abs(high))
        sites[made], blocks[made] = i, low / 2 + high / 2 - tables.before[i]
        made += uint64(blocks[made] != 0)
        room.places[added], room.values[added] = i, high / 2 - low / 2
        added += uint64(low != high)
    bounds[0, 0], bounds[0, 1] = 0, made
    for symbol in range(len(shared)):
        largest = 0.0
        for i in range(uint64(len(lower))):
            value = shared[symbol, i]
            if value != 0:
                sites[made], blocks[made] = i, value
                made += _ONE
                total, largest = total + abs(value), max(largest, abs(value))
        size += largest
        bounds[symbol + 1, 0], bounds[symbol + 1, 1] = bounds[symbol, 1], made
    room.counts[0, 0], room.counts[0, 1] = 1, 1 + len(shared)
    return made, added, size + 0 * total


@kernel()
def _add_terms(tables: Tables, room: Room, stage: int) -> bool:
    """Sum a stage's terms row by row. The centre comes last, and stays in `sums`. False without room."""
    shelf, channels, count = tables.shelves[stage], uint64(tables.channels[stage]), room.counts[stage - 1, 1]
    blocks, sites, bounds = room.blocks[shelf], room.sites[shelf], room.bounds[shelf]
    sums, marks, places, values, slopes = room.sums, room.marks, room.places, room.values, room.slopes
    spans, runs, weights, widest = tables.spans, tables.runs, tables.weights, uint64(len(values))
    room.counts[stage, 0] = room.counts[stage, 1] = count
    made = _ZERO
    for turn in range(_ONE, count + _ONE):
        if made * channels + widest > uint64(len(blocks)):
            return False
        row, least, most = turn if turn < count else _ZERO, widest, _ZERO
        for term in range(uint64(tables.first_terms[stage]), uint64(tables.first_terms[stage + 1])):
            source, mixes = tables.terms[term, 0], tables.terms[term, 1]
            if row >= room.counts[source, 1]:
                continue
            first_span, first_place = uint64(tables.terms[term, 2]), uint64(tables.terms[term, 3])
            held, width = uint64(tables.shelves[source]), uint64(tables.channels[source])
            read, read_sites, end = room.blocks[held], room.sites[held], uint64(room.bounds[held, row, 1])
            sloped, pairs = _ZERO < row < room.counts[source, 0], _ZERO
            for block in range(uint64(room.bounds[held, row, 0]), end):
                origin, given = uint64(read_sites[block]), block * width
                own = (held + _ONE) * widest + origin * width if sloped else _ZERO
                first, last = uint64(spans[first_span + origin, 0]), uint64(spans[first_span + origin, 1])
                alive = uint64(room.live_counts[own]) if sloped else width
                if mixes:
                    for k in range(own, own + alive):
                        c = uint64(room.live[k])
                        value = slopes[own + c] * read[given + c]
                        places[pairs], values[pairs] = tables.places[first_place + origin * width + c], value
                        pairs += uint64(value != 0)
                    if block + _ONE < end:
                        following = first_span + uint64(read_sites[block + _ONE])
                        if spans[following, 0] == first and spans[following, 1] == last:
                            continue
                    alive, pairs = pairs, _ZERO
                for run in range(first, last if alive else first):
                    word, bit = uint64(runs[run, 0]) // _WORD, uint64(runs[run, 0]) % _WORD
                    marks[word] |= ~_ZERO >> (_WORD - uint64(runs[run, 1])) << bit
                    least, most = min(least, word), max(most, word)
                    at, length, offset = uint64(runs[run, 2]), uint64(runs[run, 3]), uint64(runs[run, 4])
                    if mixes:
                        _add_rows(sums, at, weights, offset, places, values, alive, length)
                    else:
                        c = uint64(runs[run, 5])
                        _add_products(sums, at, weights, offset, slopes, own + c, read, given + c, length)

        bounds[row, 0] = made
        for number in range(least, most + _ONE if row else least):
            word = uint64(number)
            bits, marks[word] = marks[word], 0
            room.reached[word] |= bits
            while bits:
                sites[made] = site = word * _WORD + trailing_zeros(bits)
                _move(blocks, made * channels, sums, room.radii, site * channels, channels)
                made, bits = made + _ONE, bits & (bits - _ONE)
        bounds[row, 1] = made
    return True


@kernel()
def _activate(tables: Tables, room: Room, stage: int) -> tuple[uint64, uint64, float]:
    """Relax a stage's activation, and pass the centre through it. Other sites keep the reference's values.

    Returns how many blocks the stage has, how many new symbols wait in `places` and `values`, and a magnitude
    that none of its neurons passes.
    """
    shelf, channels = uint64(tables.shelves[stage]), uint64(tables.channels[stage])
    blocks, curve, sums, radii = room.blocks[shelf], tables.curves[stage], room.sums, room.radii
    before, after = tables.before[tables.first[stage] :], tables.after[tables.first[stage] :]
    curved, alpha, kept = curve[0] != 0, curve[2], (shelf + _ONE) * uint64(len(room.values))
    made, added, size = uint64(room.bounds[shelf, 0, 0]), _ZERO, 0.0
    outward = 1 + (float(room.counts[stage, 0]) + SPARE) * ULP
    for word in range(uint64(tables.first[stage + 1] - tables.first[stage]) // channels // _WORD + _ONE):
        bits, reached = room.marks[word] | room.reached[word], room.reached[word]
        room.marks[word] = room.reached[word] = 0
        while bits:
            bit = trailing_zeros(bits)
            room.sites[shelf, made] = site = word * _WORD + bit
            at, own, alive = made * channels, site * channels, _ZERO
            made, bits = made + _ONE, bits & (bits - _ONE)
            if not (curved or reached >> bit & _ONE):
                for c in range(channels):
                    centre, sums[own + c] = before[own + c] + sums[own + c], 0.0
                    centre = max(centre, alpha * centre)
                    blocks[at + c], size = centre - after[own + c], max(size, abs(centre))
                continue
            for c in range(channels):
                centre, radius = before[own + c] + sums[own + c], outward * radii[own + c]
                low, high, sums[own + c], radii[own + c] = centre - radius, centre + radius, 0.0, 0.0
                slope, offset, noise = 1.0 if high > 0 else alpha, 0.0, 0.0
                if curved:
                    slope, offset, noise = (
                        enclose(curve, low, high) if radius else (0.0, value_at(curve, centre), 0.0)
                    )
                    size = max(size, max(abs(slope), 2.0) * (abs(centre) + radius))
                elif abs(centre) < radius and alpha < 1:
                    slope = (high - alpha * low) / (high - low)
                    offset = noise = max((alpha - slope) * low, (1 - slope) * high) / 2
                if noise:
                    room.places[added], room.values[added] = own + c, noise
                    added += _ONE
                centre, radius = slope * centre + offset, abs(slope) * radius
                blocks[at + c], size = centre - after[own + c], max(size, abs(centre) + radius + noise)
                room.slopes[kept + own + c], room.live[kept + own + alive] = slope, c
                alive += uint64(radius != 0)
            room.live_counts[kept + own] = alive
    room.bounds[shelf, 0, 1] = made
    return made, added, size


@kernel()
def _add_symbols(tables: Tables, room: Room, stage: int, made: uint64, added: uint64) -> bool:
    """Give each new symbol its row. False if there is no room."""
    shelf, channels, count = tables.shelves[stage], uint64(tables.channels[stage]), room.counts[stage, 1]
    blocks = room.blocks[shelf]
    if (made + added) * channels > uint64(len(blocks)):
        return False
    for k in range(made * channels, (made + added) * channels):
        blocks[k] = 0.0
    for k in range(added):
        block, neuron = made + k, room.places[k]
        room.sites[shelf, block], blocks[block * channels + neuron % channels] = (
            neuron // channels,
            room.values[k],
        )
        room.bounds[shelf, count + k, 0], room.bounds[shelf, count + k, 1] = block, block + _ONE
    room.counts[stage, 1] = count + added
    return True


@kernel()
def _read_outputs(tables: Tables, room: Room, rows: Array, forms: Array) -> None:
    shelf, channels, private = uint64(tables.shelves[-1]), uint64(tables.channels[-1]), uint64(len(forms) - 1)
    for row in range(room.counts[-1, 1]):
        sloped, pairs = _ZERO < row < room.counts[-1, 0], _ZERO
        for block in range(uint64(room.bounds[shelf, row, 0]), uint64(room.bounds[shelf, row, 1])):
            own = uint64(room.sites[shelf, block]) * channels
            kept = (shelf + _ONE) * uint64(len(room.values)) + own if sloped else _ZERO
            for c in range(channels):
                room.places[pairs] = tables.outputs[own + c]
                room.values[pairs] = room.slopes[kept + c] * room.blocks[shelf, block * channels + c]
                pairs += _ONE
        for r in range(rows.shape[1]):
            total = 0.0
            for k in range(pairs):
                total += room.values[k] * rows[room.places[k], r]
            forms[min(uint64(row), private), r] += total if row < private else abs(total)


@kernel(inline=True)
def _add_rows(
    sums: Array,
    at: uint64,
    weights: Array,
    base: uint64,
    places: Counts,
    values: Array,
    count: uint64,
    n: uint64,
) -> None:
    """`add_rows_n` for any n, as the next two are of their intrinsics."""
    c = _ZERO
    while n - c >= uint64(48) and n - c != uint64(64):
        add_rows_48(sums, at + c, weights, base + c, places, values, count)
        c += uint64(48)
    while n - c >= uint64(32):
        add_rows_32(sums, at + c, weights, base + c, places, values, count)
        c += uint64(32)
    if n - c >= uint64(16):
        add_rows_16(sums, at + c, weights, base + c, places, values, count)
        c += uint64(16)
    if n - c >= uint64(8):
        add_rows_8(sums, at + c, weights, base + c, places, values, count)
        c += uint64(8)
    if n - c >= uint64(4):
        add_rows_4(sums, at + c, weights, base + c, places, values, count)
        c += _FOUR
    while c < n:
        add_rows_1(sums, at + c, weights, base + c, places, values, count)
        c += _ONE


@kernel(inline=True)
def _add_products(
    sums: Array, at: uint64, a: Array, i: uint64, b: Array, j: uint64, c: Array, k: uint64, n: uint64
) -> None:
    done = _ZERO
    while done + _SIXTEEN <= n:
        add_products_16(sums, at + done, a, i + done, b, j + done, c, k + done)
        done += _SIXTEEN
    while done + _FOUR <= n:
        add_products_4(sums, at + done, a, i + done, b, j + done, c, k + done)
        done += _FOUR
    while done < n:
        add_products_1(sums, at + done, a, i + done, b, j + done, c, k + done)
        done += _ONE


@kernel(inline=True)
def _move(target: Array, at: uint64, sums: Array, radii: Array, start: uint64, n: uint64) -> None:
    done = _ZERO
    while done + _SIXTEEN <= n:
        move_16(target, at + done, sums, radii, start + done)
        done += _SIXTEEN
    while done + _FOUR <= n:
        move_4(target, at + done, sums, radii, start + done)
        done += _FOUR
    while done < n:
        move_1(target, at + done, sums, radii, start + done)
        done += _ONE
