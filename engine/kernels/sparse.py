"""DeepZ for small input sets, compiled: a forward pass that stores only the coefficients that are not 0.

In a small set few inputs vary and few neurons are unstable, most neurons are inactive, and a convolution
keeps each generator within a patch. A zonotope is held as *rows* of (neuron, value) pairs. Row 0 is the
centre's difference from the chain's reference, and every other row is the generator of one noise symbol.
Nothing is dropped or merged, so the result is that of the plain DeepZ domain up to rounding.

Rounding is carried as one number e for a layer: each real execution is within e, in every neuron, of some
point of the computed zonotope. A linear operation multiplies e by its gain and adds the error of its own
sums. A ReLU moves no two points further apart, and its range is rounded outward, so it adds only
the error of its relaxation.

Indices are unsigned, since the test for a negative index would keep the inner loops from being vectorised.
"""

import numpy as np
from numpy import uint64

from ..domains.forms import Array
from ..ops.op import ULP, UNDERFLOW
from .chain import Chain
from .compiling import kernel
from .panels import add_rows_1, add_rows_4, add_rows_16

_SPARE = 16
"""Roundings beside the sums: of the stored weights, of the differences, and of the error's own arithmetic."""


@kernel(entry=True, allocates=True)
def propagate(
    chain: Chain,
    lower: Array,
    upper: Array,
    shared: Array,
    rows: Array,
    room: int,
    forms: Array,
    errors: Array,
) -> int:
    """Bound `rows` [outputs, rows] of the outputs over each set {x + v·shared : lower ≤ x ≤ upper, |v| ≤ 1}.

    `lower` and `upper` are [sets, inputs], and `shared` is [sets, symbols, inputs]. `forms`, which must be
    zeros [sets, symbols + 2, rows], receives the centre's difference from the reference, the coefficient of
    each shared symbol, and the sum of the other coefficients' magnitudes. `errors` [sets] receives e.

    Returns how many sets were done. It stops at one that needs more than `room` coefficients in a layer.
    """
    first, reference, runs, sites = chain.first, chain.reference, chain.runs, chain.sites
    groups, offsets, weights = chain.groups, chain.offsets, chain.weights
    one, inputs, symbols = uint64(1), uint64(lower.shape[1]), uint64(shared.shape[1])
    widest = uint64(0)
    for stage in range(len(first) - 1):
        widest = max(widest, uint64(first[stage + 1] - first[stage]))
    most_rows = len(reference) + shared.shape[1] + 2
    most_pairs = room + lower.shape[1] * (shared.shape[1] + 2) + 2 * len(reference)

    # The rows, as pairs.
    neurons, values = np.empty(most_pairs, uint64), np.empty(most_pairs)
    starts, places = np.empty(most_rows, uint64), np.empty(most_pairs, uint64)
    # The rows after a linear operation, as blocks that each hold all the channels of one site.
    blocks, block_sites = np.empty(room), np.empty(room, uint64)
    block_starts = np.empty(most_rows, uint64)
    # For each site: the last row and the last stage that reached it, that row's block, its live channels.
    last_row, last_stage = np.zeros(most_rows, uint64), np.zeros(most_rows, uint64)
    block_of, live_counts = np.empty(most_rows, uint64), np.empty(most_rows, uint64)
    reached = np.empty(most_rows, uint64)
    live = np.empty(most_rows, uint64)
    fresh = np.empty(most_rows, uint64)
    moves, radii, slopes = np.empty(most_rows), np.empty(most_rows), np.empty(most_rows)
    noises, sums = np.empty(most_rows), np.empty(rows.shape[1])
    row_stamp = stage_stamp = uint64(0)

    for item in range(lower.shape[0]):
        pairs = added = uint64(0)
        size, total = chain.reference_size[0], 0.0
        for i in range(inputs):
            low, high = lower[item, i], upper[item, i]
            if low == high == reference[i]:
                continue
            total += abs(low) + abs(high)
            size = max(size, abs(low), abs(high))
            neurons[pairs], values[pairs] = i, low / 2 + high / 2 - reference[i]
            pairs += uint64(values[pairs] != 0)
            fresh[added], noises[added] = i, high / 2 - low / 2
            added += uint64(low != high)
        starts[0], starts[1], count = 0, pairs, one
        for symbol in range(symbols):
            largest = 0.0
            for i in range(inputs):
                value = shared[item, symbol, i]
                if value != 0:
                    neurons[pairs], values[pairs] = i, value
                    pairs += one
                    total, largest = total + abs(value), max(largest, abs(value))
            size += largest
            count += one
            starts[count] = pairs
        error = _SPARE * ULP * size + 0 * total  # An input that is not finite makes it NaN.

        for stage in range(len(chain.channels)):
            for k in range(added):
                neurons[pairs], values[pairs] = fresh[k], noises[k]
                pairs, count = pairs + one, count + one
                starts[count] = pairs

            # The linear operation, row by row.
            channels, base = uint64(chain.channels[stage]), uint64(first[stage + 1])
            sixteens, fours = channels - channels % uint64(16), channels - channels % uint64(4)
            stage_stamp += one
            made = touched = uint64(0)
            for row in range(count):
                row_stamp += one
                block_starts[row] = made
                if made * channels + widest >= uint64(room):
                    return item
                stop, end = starts[row], starts[row + one]
                while stop < end:
                    start, group = stop, groups[neurons[stop]]
                    while stop < end and groups[neurons[stop]] == group:
                        places[stop] = chain.places[neurons[stop]]
                        stop += one
                    for run in range(uint64(runs[group]), uint64(runs[group + one])):
                        site, offset = uint64(sites[run]), uint64(offsets[run])
                        keep = last_row[site] == row_stamp
                        at = block_of[site] if keep else made * channels
                        last_row[site], block_of[site], block_sites[made] = row_stamp, at, site
                        made += uint64(not keep)
                        c = uint64(0)
                        while c < sixteens:
                            add_rows_16(
                                blocks, at + c, keep, weights, offset + c, places, values, start, stop
                            )
                            c += uint64(16)
                        while c < fours:
                            add_rows_4(blocks, at + c, keep, weights, offset + c, places, values, start, stop)
                            c += uint64(4)
                        while c < channels:
                            add_rows_1(blocks, at + c, keep, weights, offset + c, places, values, start, stop)
                            c += one
                for block in range(block_starts[row], made):
                    site = block_sites[block]
                    at, own = block * channels, site * channels
                    if last_stage[site] != stage_stamp:
                        last_stage[site], reached[touched] = stage_stamp, site
                        touched += one
                        for k in range(channels):
                            moves[own + k] = radii[own + k] = 0.0
                    if row == 0:
                        for k in range(channels):
                            moves[own + k] = blocks[at + k]
                    else:
                        for k in range(channels):
                            radii[own + k] += abs(blocks[at + k])
            block_starts[count] = made
            summed = chain.gain[stage] * (size + 2 * chain.reference_size[stage]) + chain.bias[stage]
            own_error = (chain.terms[stage] + _SPARE) * ULP * summed
            error = chain.gain[stage] * error * (1 + 2.0**-20) + own_error + UNDERFLOW

            # The ReLU. Sites that nothing reached keep the reference's values.
            floor = 0.0 if chain.relu[stage] else -np.inf
            pairs = added = uint64(0)
            size, outward = chain.reference_size[stage + 1], 1 + (count + _SPARE) * ULP
            for k in range(touched):
                own, alive = reached[k] * channels, uint64(0)
                for j in range(own, own + channels):
                    before, radius = reference[base + j], outward * radii[j]
                    centre = before + moves[j]
                    low, high = centre - radius, centre + radius
                    if high > floor:
                        slope = 1.0
                        if low < floor:
                            slope = high / (high - low)
                            half = max(-slope * low, (1 - slope) * high) / 2
                            centre, radius = slope * centre + half, slope * radius + half
                            fresh[added], noises[added] = base + j, half
                            added += one
                        size = max(size, abs(centre) + radius)
                        live[own + alive], slopes[own + alive] = j - own, slope
                        alive += one
                    elif before > floor:
                        centre = 0.0
                    else:
                        continue
                    neurons[pairs], values[pairs] = base + j, centre - max(before, floor)
                    pairs += uint64(values[pairs] != 0)
                live_counts[reached[k]] = alive
            error += _SPARE * ULP * size
            for row in range(one, count):
                starts[row] = pairs
                for block in range(block_starts[row], block_starts[row + one]):
                    site = block_sites[block]
                    at, own = block * channels, site * channels
                    for k in range(own, own + live_counts[site]):
                        neurons[pairs], values[pairs] = base + own + live[k], slopes[k] * blocks[at + live[k]]
                        pairs += one
            starts[count] = pairs

        for k in range(added):
            neurons[pairs], values[pairs] = fresh[k], noises[k]
            pairs, count = pairs + one, count + one
            starts[count] = pairs
        base = uint64(first[len(first) - 2])
        for row in range(count):
            for r in range(len(sums)):
                sums[r] = 0.0
            for pair in range(starts[row], starts[row + one]):
                output = chain.outputs[neurons[pair] - base]
                for r in range(len(sums)):
                    sums[r] += values[pair] * rows[output, r]
            for r in range(len(sums)):
                forms[item, row if row <= symbols else symbols + one, r] += (
                    sums[r] if row <= symbols else abs(sums[r])
                )
        last_size = size + 2 * chain.reference_size[len(chain.channels)]
        errors[item] = error + (count + rows.shape[0] + _SPARE) * ULP * last_size
    return int(lower.shape[0])
