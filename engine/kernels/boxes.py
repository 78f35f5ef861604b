"""Compiled bounds for input boxes of a network with few inputs: forward DeepZ, then better slopes.

In a small box most neurons are inactive and few are unstable. The forward pass carries only the active ones,
and keeps the affine form z = c + G·v of each unstable one. Its parallelogram is y = s·z + m + m·v', so

    m·v' ≥ (α - s)·z - m     for any α in [0, 1], since y ≥ α·z.

Putting that in for v' wherever it has a positive coefficient gives the bound of the zonotope with slope α
there, at the cost of one short row. Hidden ranges and the margins are tightened in this way.

A *form* is an array of the centre, the inputs' coefficients and the noise symbols'. Rounding is carried as
one error for each form: the real value is within it of the form's.
"""

import numpy as np

from ..compiling import kernel
from ..domains.forms import Array
from ..ops.op import UNDERFLOW
from .box_tables import LANES, Bounded, Details, Layers, Room
from .curves import PRODUCT, ROUNDING, enclose
from .panels import ROWS, add_panel

_FEW_SYMBOLS = 48
"""Hidden ranges are tightened while no more neurons than this are unstable. Beyond, it does not pay."""
_STEPS, _HALVINGS = 8, 12
_FIXED = -1.0
"""In place of the chord's slope, for a symbol that is not a ReLU's."""


@kernel(reorder=True, entry=True)
def bound_boxes(
    layers: Layers, lower: Array, upper: Array, room: Room, out: Bounded, details: Details
) -> None:
    """Write sound lower bounds for the boxes [boxes, inputs] to `out`. An overflow raises no bound."""
    inputs, last = lower.shape[1], len(layers.reads) - 1
    for box in range(len(lower)):
        for i in range(inputs):
            low, high, form = lower[box, i], upper[box, i], room.active[i]
            for j in range(1, 1 + inputs):
                form[j] = 0
            form[0], form[1 + i] = low / 2 + high / 2, high / 2 - low / 2
            room.variables[i], room.lengths[i] = i, 1 + inputs
            room.slot_errors[i] = 2 * layers.rounding * (abs(low) + abs(high))
        count = fixed = 0 * inputs  # For a literal 0, numba would compile each helper a second time.
        slots, smooth, room.empty[0] = inputs, False, False
        for block in range(1, last + 1):
            room.starts[block] = slots
            _affine(layers, room, block, 1 + inputs + count)
            kind = layers.curves[block, 0]
            if kind > 0:
                if kind == PRODUCT:
                    slots, more = _relax_products(layers, room, block, inputs, count, details)
                else:
                    slots, more = _relax_smooth(layers, room, block, inputs, count, details)
                count, fixed = count + more, fixed + more
                smooth |= more > 0 and kind != ROUNDING
            elif block < last:
                slots, count = _relax_relus(layers, room, block, inputs, count, count - fixed, details)
        out.unstable[box], out.smooth[box], worst = count - fixed, smooth, np.inf
        for condition in range(len(layers.firsts) - 1):
            if room.empty[0] and not len(details.slopes):
                out.bounds[box, condition] = np.inf
            if out.bounds[box, condition] > 0:
                continue
            bound = _margin(layers, room, condition, inputs, count, details)
            if out.bounds[box, condition] < bound < np.inf:
                out.bounds[box, condition] = bound
            if out.bounds[box, condition] < worst:
                worst = out.bounds[box, condition]
                _blame(room, inputs, count, out.scores[box])
                for i in range(inputs):
                    out.corners[box, i] = lower[box, i] if room.best[1 + i] > 0 else upper[box, i]


@kernel(reorder=True)
def _affine(layers: Layers, room: Room, block: int, length: int) -> None:
    """The forms of a block's pre-activations, with radii and errors, from those of the active variables."""
    first, width = layers.edges[block], layers.edges[block + 1] - layers.edges[block]
    padded, source, offset = -(-length // ROWS) * ROWS, layers.reads[block], layers.offsets[block]
    before, active, errors, radii = room.before, room.active, room.errors, room.radii
    start, stop = room.starts[source], room.starts[block]
    for row in range(1, padded):
        for j in range(width):
            before[row, j] = 0
    for j in range(width):
        before[0, j], errors[j], radii[j] = layers.constant[first + j], layers.error[first + j], 0
    for slot in range(start, stop):
        place = room.places[slot] = (room.variables[slot] - layers.edges[source]) * width
        slot_error, weights = room.slot_errors[slot], layers.weights[offset + place :]
        for j in range(width):
            errors[j] += slot_error * abs(weights[j])
        for i in range(room.lengths[slot], padded):
            active[slot, i] = 0
        room.lengths[slot] = padded
    across, stride = before.shape[1], active.shape[1]
    for row in range(0, padded, ROWS):
        for j in range(0, width, LANES):
            at = row * across + j
            add_panel(
                before, at, across, active, row, stride, layers.weights, offset + j, room.places, start, stop
            )
    for row in range(1, length):
        for j in range(width):
            radii[j] += abs(before[row, j])
    for j in range(width):
        errors[j] += layers.rounding * (abs(before[0, j]) + radii[j]) + UNDERFLOW


@kernel(reorder=True)
def _relax_relus(
    layers: Layers, room: Room, block: int, inputs: int, earlier: int, unstable: int, details: Details
) -> tuple[int, int]:
    """Relax a block of ReLUs, given `earlier` noise symbols, of which `unstable` are those of ReLUs.

    Returns how many variables are active by now, and how many noise symbols there are.
    """
    first, length, rounding = layers.edges[block], 1 + inputs + earlier, layers.rounding
    before, active, stored, form = room.before, room.active, room.stored, room.form
    slot, count = room.starts[block], earlier
    for k in range(earlier):
        room.slopes[k] = room.chords[k] > 0.5
    for j in range(layers.sizes[block]):
        centre, radius, error = before[0, j], room.radii[j], room.errors[j]
        low, high, size = centre - radius - error, centre + radius + error, abs(centre) + radius
        side, (low, high) = layers.sides[first + j], _limited(layers, first + j, low, high)
        if side:  # The split is taken at its word. As a constraint it would gain more, but cost more too.
            room.empty[0] |= -np.inf < (high if side > 0 else -low) < 0
            low, high = (max(low, 0.0), max(high, error)) if side > 0 else (min(low, 0.0), min(high, 0.0))
        for turn in range(2 if 0 < unstable <= _FEW_SYMBOLS else 0):
            if low < 0 < high:
                sign = 1.0 if (turn == 0) == (centre > 0) else -1.0
                for i in range(length):
                    form[i] = sign * before[i, j]
                end = _lower_bound(room, error, inputs, earlier, rounding)
                if (low if sign > 0 else -high) < end < np.inf:
                    low, high = (end, high) if sign > 0 else (low, -end)
        # An end within rounding of 0 counts as 0, and the move joins the error, as in plain DeepZ.
        moved = 0.0
        if 0 < high <= 3 * error < np.inf and not side:
            low, high, moved = min(low, 0.0), 0.0, high
        elif -np.inf < -3 * error <= low < 0 < high:
            low, moved = 0.0, -low
        ends = details.ranges[:, first + j]
        ends[0], ends[1], ends[2] = low, high, moved
        if high <= 0 and not moved:
            continue
        slope = 0.0 if high <= 0 else 1.0 if low >= 0 else high / (high - low)
        room.variables[slot], room.lengths[slot] = first + j, length
        room.slot_errors[slot] = slope * (error + rounding * size) + moved
        for i in range(length):
            active[slot, i] = slope * before[i, j]
        if not (low >= 0 or high <= 0):
            noise = max(-slope * low, (1 - slope) * high) / 2 * (1 + rounding) + UNDERFLOW
            for i in range(length):
                stored[count, i] = before[i, j]
            for i in range(length, 1 + inputs + count):
                stored[count, i] = active[slot, i] = 0
            active[slot, 0] += noise
            active[slot, 1 + inputs + count] = noise
            room.chords[count], room.noises[count], room.owners[count] = slope, noise, first + j
            room.stored_errors[count], room.stored_radii[count] = error + rounding * size, radius
            room.lengths[slot] = 2 + inputs + count
            room.slot_errors[slot] = slope * (error + 2 * rounding * size) + 4 * rounding * noise
            count += 1
        slot += 1
    return slot, count


@kernel(reorder=True)
def _relax_smooth(
    layers: Layers, room: Room, block: int, inputs: int, earlier: int, details: Details
) -> tuple[int, int]:
    """Relax a block that cannot be split. The slopes of its noise symbols are not tuned.

    Returns how many variables are active by now, and how many symbols it has added.
    """
    first, length, rounding = layers.edges[block], 1 + inputs + earlier, layers.rounding
    curve, slot, count = layers.curves[block], room.starts[block], earlier
    for j in range(layers.sizes[block]):
        centre, error = room.before[0, j], room.errors[j]
        reach = room.radii[j] + error
        size, ends = abs(centre) + reach, details.ranges[:, first + j]
        low, high = _limited(layers, first + j, centre - reach, centre + reach)
        ends[0], ends[1], ends[2] = low, high, 0.0
        room.variables[slot], room.lengths[slot] = first + j, 0
        if curve[0] == ROUNDING and size <= 3 * error and not curve[1]:
            # It is 0 but for its error, which rounding at most doubles.
            ends[0], ends[1], ends[2], room.slot_errors[slot] = 0.0, 0.0, size, 2 * size
        else:
            slope, offset, noise = enclose(curve, low, high)
            for i in range(1 + inputs + count):
                term = room.before[i, j] if i < length else 0.0
                room.stored[count, i], room.active[slot, i] = term, slope * term
            room.active[slot, 0] += offset
            room.active[slot, 1 + inputs + count], room.lengths[slot] = noise, 2 + inputs + count
            terms = abs(slope) * size + abs(offset) + noise
            room.slot_errors[slot] = abs(slope) * error + 2 * rounding * terms + UNDERFLOW
            room.chords[count], room.noises[count], room.owners[count] = _FIXED, noise, first + j
            room.stored_errors[count], room.stored_radii[count] = 0.0, room.radii[j]
            count += noise != 0
        slot += 1
    return slot, count - earlier


@kernel(reorder=True)
def _relax_products(
    layers: Layers, room: Room, block: int, inputs: int, earlier: int, details: Details
) -> tuple[int, int]:
    """As `_relax_smooth`, for a `Product`. What it stores of a result is only for passing blame back."""
    first, length, before, ranges = layers.edges[block], 1 + inputs + earlier, room.before, details.ranges
    curve = layers.curves[block]
    batch, rows, inner, columns = int(curve[2]), int(curve[3]), int(curve[4]), int(curve[5])
    for j in range(layers.sizes[block]):
        reach = room.radii[j] + room.errors[j]
        low, high = _limited(layers, first + j, before[0, j] - reach, before[0, j] + reach)
        ranges[0, first + j], ranges[1, first + j], ranges[2, first + j] = low, high, 0.0
    results = batch * rows * columns if layers.sizes[block] else 0
    for result in range(results):
        slot, count, line = room.starts[block] + result, earlier + result, result // columns
        form, stored, noise, error, size = room.active[slot], room.stored[count], 0.0, 0.0, 0.0
        form[: 2 + inputs + count] = stored[: 1 + inputs + count] = 0
        room.stored_radii[count] = 0
        for k in range(inner):
            x = line * inner + k
            y = batch * rows * inner + (line // rows * inner + k) * columns + result % columns
            p, q = (
                (ranges[0, first + x] + ranges[1, first + x]) / 2,
                (ranges[0, first + y] + ranges[1, first + y]) / 2,
            )
            across, down = ranges[1, first + x] - p, ranges[1, first + y] - q
            for i in range(length):
                form[i] += q * before[i, x] + p * before[i, y]
                stored[i] += down * abs(before[i, x]) + across * abs(before[i, y])
            form[0] -= p * q
            noise += across * down
            error += abs(q) * room.errors[x] + abs(p) * room.errors[y]
            size += (abs(before[0, x]) + room.radii[x] + abs(p)) * (
                abs(before[0, y]) + room.radii[y] + abs(q)
            )
            room.stored_radii[count] += down * room.radii[x] + across * room.radii[y]
        form[1 + inputs + count], room.lengths[slot], room.variables[slot] = (
            noise,
            2 + inputs + count,
            first + result,
        )
        room.slot_errors[slot] = error + 4 * layers.rounding * (size + noise) + UNDERFLOW
        room.chords[count], room.noises[count], room.owners[count] = _FIXED, noise, first + result
        room.stored_errors[count] = 0.0
    return room.starts[block] + results, results


@kernel()
def _limited(layers: Layers, variable: int, low: float, high: float) -> tuple[float, float]:
    """A range, cut by that of the whole input box."""
    least, greatest = layers.limits[0, variable], layers.limits[1, variable]
    return min(low, greatest) if low > least else least, max(high, least) if high < greatest else greatest


@kernel(reorder=True)
def _lower_bound(room: Room, error: float, inputs: int, count: int, rounding: float) -> float:
    """The lower bound of `room.form` at `room.slopes`. The form is left with that bound's coefficients."""
    form, stored, bound, size = room.form, room.stored, 0.0, 0.0
    for i in range(1 + inputs + count):
        size += abs(form[i])
    for k in range(count - 1, -1, -1):
        at = 1 + inputs + k
        bound -= abs(form[at])
        if form[at] > 0 and room.chords[k] != _FIXED:
            factor = form[at] / room.noises[k] * (room.slopes[k] - room.chords[k])
            if factor:
                for i in range(at):
                    form[i] += factor * stored[k, i]
                error += abs(factor) * room.stored_errors[k]
    for i in range(1, 1 + inputs):
        bound -= abs(form[i])
    return float(form[0] + bound - 2 * (error + rounding * size))


@kernel(reorder=True)
def _margin(layers: Layers, room: Room, condition: int, inputs: int, count: int, details: Details) -> float:
    """A condition's bound: DeepZ's for its best row, then a few steps on the slopes and the rows' weights."""
    before, form, point, weights = room.before, room.form, room.point, room.weights
    length = 1 + inputs + count
    rows = range(layers.firsts[condition], layers.firsts[condition + 1])
    best_row, bound, rate = rows.start, -np.inf, 0.5
    for j in rows:
        if before[0, j] - room.radii[j] > before[0, best_row] - room.radii[best_row]:
            best_row = j
    for j in rows:
        weights[j] = j == best_row
    if len(rows) > 1 and before[0, best_row] <= room.radii[best_row]:
        _weigh(room, rows.start, rows.stop, inputs, length)
    for step in range(_STEPS):
        for k in range(count if step < 2 else 0):
            room.slopes[k] = room.chords[k] > 0.5 if step else room.chords[k]
        error = 0.0
        for i in range(length):
            form[i] = 0
        for j in rows:
            if weights[j] > 0:
                error += weights[j] * room.errors[j]
                for i in range(length):
                    form[i] += weights[j] * before[i, j]
        found = _lower_bound(room, error, inputs, count, layers.rounding)
        if found > bound or step == 0:
            bound = found
            for i in range(length):
                room.best[i] = form[i]
            for j in rows if len(details.slopes) else range(0):
                details.weights[j] = weights[j]
            for k in range(count if len(details.slopes) else 0):
                tuned = form[1 + inputs + k] > 0 and room.chords[k] != _FIXED
                details.slopes[condition, room.owners[k]] = room.slopes[k] if tuned else np.nan
        if bound > 0:
            break
        if step:
            _step_slopes(room, inputs, count, rate)
            largest = -np.inf
            for j in rows if len(rows) > 1 else range(0):
                value = 0.0
                for i in range(length):
                    value += before[i, j] * point[i]
                if value > largest:
                    best_row, largest = j, value
            for j in rows:
                weights[j] += rate * ((j == best_row) - weights[j])
            rate *= 0.75
    return bound


@kernel(reorder=True)
def _weigh(room: Room, first: int, stop: int, inputs: int, length: int) -> None:
    """Take the row with noise that is nearest to a proof, and add the best multiple of each other row.

    Rows are compared in units of their own radius. A constraint that the box straddles always has a bound
    near 0, and would otherwise be taken for the best, and get all the blame.
    """
    before, form, weights, main, nearest, total = room.before, room.form, room.weights, first, -np.inf, 1.0
    for j in range(first, stop):
        noise = 0.0
        for i in range(1 + inputs, length):
            noise += abs(before[i, j])
        nearness = before[0, j] / (room.radii[j] + UNDERFLOW) - (0.0 if noise else 1e100)
        if nearness > nearest:
            main, nearest = j, nearness
    for i in range(length):
        form[i] = before[i, main]
    for j in range(first, stop):
        low, high, scale = 0.0, 1.0, room.radii[main] / (room.radii[j] + UNDERFLOW)
        for turn in range(_HALVINGS if j != main else 0):
            share, rise = (low + high) / 2 if turn else 0.0, before[0, j]
            for i in range(1, length):
                term = (1 - share) * form[i] + share * scale * before[i, j]
                rise -= before[i, j] if term > 0 else -before[i, j] if term < 0 else abs(before[i, j])
            if rise <= 0 and not turn:
                break
            low, high = (share, high) if rise > 0 else (low, share)
        multiple = scale * low / (1 - low) if low else 0.0
        for i in range(length if low else 0):
            form[i] += multiple * before[i, j]
        weights[j], total = multiple + (j == main), total + multiple
    for j in range(first, stop):
        weights[j] /= total


@kernel(reorder=True)
def _step_slopes(room: Room, inputs: int, count: int, rate: float) -> None:
    """Follow the last bound's minimiser forward, and move each slope towards the side that it visits."""
    form, point, stored, slopes = room.form, room.point, room.stored, room.slopes
    point[0] = 1.0
    for i in range(1, 1 + inputs):
        point[i] = -1.0 if form[i] > 0 else 1.0
    for k in range(count):
        at = 1 + inputs + k
        point[at] = 1.0
        if form[at] > 0 and room.chords[k] == _FIXED:
            point[at] = -1.0
        elif form[at] > 0:
            z = 0.0
            for i in range(at):
                z += stored[k, i] * point[i]
            point[at] = (slopes[k] - room.chords[k]) * z / room.noises[k] - 1
            slopes[k] = min(max(slopes[k] + (rate if z > 0 else -rate), 0.0), 1.0)


@kernel(reorder=True)
def _blame(room: Room, inputs: int, count: int, scores: Array) -> None:
    """Fill `scores` [inputs]: each neuron's blame passes back to the symbols that widen its range."""
    blame, stored = room.point, room.stored
    for i in range(1, 1 + inputs + count):
        blame[i] = abs(room.best[i]) * (1.0 if i > inputs else 0.3)
    for k in range(count - 1, -1, -1):
        share = blame[1 + inputs + k] / (room.stored_radii[k] + UNDERFLOW)
        for i in range(1, 1 + inputs + k):
            blame[i] += share * abs(stored[k, i])
    for i in range(inputs):
        scores[i] = blame[1 + i]
