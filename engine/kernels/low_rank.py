"""Compiled search for the multipliers of `semidefinite`, on sixteen objectives at a time.

The relaxation gives each input and neuron a vector of `RANK` numbers in place of a value (Burer and Monteiro,
2003). The first number is its mean. An input's vector has length 1, and that of a = |z| is as long as z's,
with its mean between |mean z| and the chord. A backward pass gives each vector's coefficient, a forward pass
turns the vector to gain most from it, and the multipliers are those that would make this turn the best one.

Like `ascent` it works in float32 and proves nothing, and no objective's result depends on another.
"""

from typing import NamedTuple

import numpy as np

from ..compiling import kernel
from ..domains.forms import Array
from .jobs import LANES, Singles, Tables, multiply

RANK = 6
_ZERO, _HALF, _ONE, _TINY = map(np.float32, (0, 0.5, 1, 1e-30))
_MIXING, _AVERAGING, _MOMENTUM, _PEAK_DECAY = map(np.float32, (0.4, 0.25, 0.6, 0.95))
_LEAST_SIDEWAYS, _LEAST_SPREAD = np.float32(0.003**2), np.float32(1e-4**2)
"""Squared shares of a coefficient and of a range, which keep each weight from 0 and from ∞."""


class Multipliers(NamedTuple):
    """Of the constraints in `semidefinite`, averaged over the last steps. Each is [variables × LANES]."""

    weights: Singles
    """Of x² ≤ 1 for an input, and of a² = z² for a neuron."""
    chords: Singles
    floors: Singles
    tilts: Singles
    """Of a ≤ chord(z), and of a ≥ t·z with that times t."""


class Vectors(NamedTuple):
    """Scratch arrays: five of [RANK, variables × LANES], and the others of [variables × LANES]."""

    coefficients: Singles
    multipliers: Singles
    before: Singles
    after: Singles
    mixed: Singles
    """Each z, damped."""
    goal: Singles
    constant: Singles
    lower: Singles
    upper: Singles
    slopes: Singles
    """Each t, from -1 to 1."""
    weights: Singles
    momentum: Singles
    peak: Singles
    sideways: Singles
    spread: Singles
    """The squared lengths of a coefficient and of a z, without their first numbers."""

    @staticmethod
    def of(tables: Tables, goals: Array, slopes: Singles) -> "Vectors":
        """For up to `LANES` goals [goals, variables] to maximise, and their starting `slopes`."""
        size = len(tables.constant)
        vectors, lines = np.zeros((5, RANK, size, LANES), np.float32), np.zeros((10, size, LANES), np.float32)
        vectors[4, 0] = (tables.lower / 2 + tables.upper / 2)[:, None]
        sideways = np.random.default_rng(0).normal(size=(RANK - 1, size)) * (tables.upper - tables.lower) / 20
        vectors[4, 1:] = sideways[:, :, None]
        lines[0, :, : len(goals)], lines[4, tables.edges[1] :, : len(goals)] = goals.T, slopes.T
        lines[1:4] = np.stack([tables.constant, tables.lower, tables.upper])[:, :, None]
        return Vectors._make([*vectors.reshape(5, RANK, -1), *lines.reshape(10, -1)])


@kernel(entry=True)
def iterate(tables: Tables, vectors: Vectors, steps: int, out: Multipliers) -> None:
    """Take so many steps. No block but the inputs may be free."""
    edges, inputs = tables.edges, slice(0, tables.edges[1] * LANES)
    for step in range(steps):
        share = _AVERAGING if step else _ONE
        for block in range(len(edges) - 2, -1, -1):
            start, stop = edges[block], edges[block + 1]
            at = slice(start * LANES, stop * LANES)
            for k in range(RANK):
                _start(vectors.coefficients[k][at], vectors.goal[at], k)
                multiply(vectors.coefficients[k], tables.backward, vectors.multipliers[k], start, stop)
            _squares(vectors.coefficients, at, vectors.sideways[at])
            if block:
                _backward(vectors, at, share, out)
        _turn_inputs(vectors, inputs, share, out.weights[inputs])
        for block in range(1, len(edges) - 1):
            start, stop = edges[block], edges[block + 1]
            at = slice(start * LANES, stop * LANES)
            for k in range(RANK):
                _start(vectors.before[k][at], vectors.constant[at], k)
                multiply(vectors.before[k], tables.forward, vectors.after[k], start, stop)
            _forward(vectors, at, _MIXING if step else _ONE)
            _move_slopes(vectors, at, np.float32(0.3 * 0.05 ** (step / steps)))


@kernel()
def _backward(vectors: Vectors, at: slice, share: np.float32, out: Multipliers) -> None:
    """The multipliers of one block, and from them the coefficient of each z."""
    lower, upper, slopes = vectors.lower[at], vectors.upper[at], vectors.slopes[at]
    means, mus, weights = vectors.mixed[0][at], vectors.coefficients[0][at], vectors.weights[at]
    sideways, spread = vectors.sideways[at], vectors.spread[at]
    _squares(vectors.mixed, at, spread)
    for i in range(len(means)):
        _, pull, length = _turn(means[i], spread[i], mus[i], sideways[i], lower[i], upper[i])
        new = _HALF * pull / length
        weights[i] = new if share == _ONE else weights[i] * np.sqrt(np.sqrt(new / weights[i]))
    pressure, linear = sideways, spread
    for i in range(len(means)):
        z, wanted = means[i], _HALF * mus[i] / weights[i]
        pressure[i] = weights[i] * (wanted - min(max(wanted, abs(z)), _chord(z, lower[i], upper[i])))
    for i in range(len(means)):
        chord = (upper[i] + lower[i]) / (upper[i] - lower[i] + _TINY)
        linear[i] = pressure[i] * (chord if pressure[i] > _ZERO else slopes[i])
    _average(out, at, share, weights, pressure, slopes)
    for k in range(RANK):
        target, mu, z = vectors.multipliers[k][at], vectors.coefficients[k][at], vectors.mixed[k][at]
        for i in range(len(target)):
            relaxed = _HALF * mu[i] + weights[i] * z[i] + (_ZERO if k else linear[i])
            target[i] = (relaxed if lower[i] < _ZERO else mu[i]) if upper[i] > _ZERO else _ZERO


@kernel()
def _forward(vectors: Vectors, at: slice, mixing: np.float32) -> None:
    """Each y = (z + a) / 2 of one block."""
    lower, upper, mus = vectors.lower[at], vectors.upper[at], vectors.coefficients[0][at]
    means, scale, first = vectors.before[0][at], vectors.sideways[at], vectors.spread[at]
    _squares(vectors.coefficients, at, scale)
    _squares(vectors.before, at, first)
    for i in range(len(means)):
        mean, pull, length = _turn(means[i], first[i], mus[i], scale[i], lower[i], upper[i])
        first[i], scale[i] = mean, length / pull
    for k in range(RANK):
        target, mu, z = vectors.after[k][at], vectors.coefficients[k][at], vectors.before[k][at]
        for i in range(len(target)):
            relaxed = _HALF * (z[i] + (scale[i] * mu[i] if k else first[i]))
            target[i] = (relaxed if lower[i] < _ZERO else z[i]) if upper[i] > _ZERO else _ZERO
        mixed = vectors.mixed[k][at]
        for i in range(len(mixed)):
            mixed[i] += mixing * (z[i] - mixed[i])


@kernel()
def _turn_inputs(vectors: Vectors, at: slice, share: np.float32, weights: Singles) -> None:
    mus, scale = vectors.coefficients[0][at], vectors.sideways[at]
    for i in range(len(scale)):
        length = np.sqrt(scale[i] + mus[i] * mus[i] + _TINY)
        weights[i], scale[i] = weights[i] + share * (length - weights[i]), _ONE / length
    for k in range(RANK):
        target, mu = vectors.after[k][at], vectors.coefficients[k][at]
        for i in range(len(target)):
            target[i] = scale[i] * mu[i]


@kernel()
def _turn(
    z: np.float32, spread: np.float32, mu: np.float32, sideways: np.float32, low: np.float32, high: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """The best mean of a, and then the lengths of its coefficient and of a, without their first numbers."""
    square, pull = z * z + spread, sideways + _LEAST_SIDEWAYS * mu * mu + _TINY
    mean = min(max(mu * np.sqrt(square / (mu * mu + pull)), abs(z)), _chord(z, low, high))
    least = _LEAST_SPREAD * (high - low) * (high - low) + _TINY
    return mean, np.sqrt(pull), np.sqrt(max(square - mean * mean, least))


@kernel()
def _chord(z: np.float32, low: np.float32, high: np.float32) -> np.float32:
    return max(((high + low) * z - high * (low + low)) / (high - low + _TINY), abs(z))


@kernel()
def _move_slopes(vectors: Vectors, at: slice, rate: np.float32) -> None:
    """A step of Adamax, towards the sign of each mean."""
    means, momentum, peak = vectors.before[0][at], vectors.momentum[at], vectors.peak[at]
    slopes = vectors.slopes[at]
    for i in range(len(means)):
        momentum[i] = _MOMENTUM * momentum[i] + (_ONE - _MOMENTUM) * means[i]
        peak[i] = max(_PEAK_DECAY * peak[i], abs(means[i]))
        slopes[i] = min(max(slopes[i] + rate * momentum[i] / (peak[i] + _TINY), -_ONE), _ONE)


@kernel()
def _average(
    out: Multipliers, at: slice, share: np.float32, weights: Singles, pressure: Singles, slopes: Singles
) -> None:
    means, chords, floors, tilts = out.weights[at], out.chords[at], out.floors[at], out.tilts[at]
    for i in range(len(means)):
        means[i] += share * (weights[i] - means[i])
        chords[i] += share * (max(pressure[i], _ZERO) - chords[i])
    for i in range(len(means)):
        floor = max(-pressure[i], _ZERO)
        floors[i] += share * (floor - floors[i])
        tilts[i] += share * (floor * slopes[i] - tilts[i])


@kernel()
def _start(sums: Singles, means: Singles, component: int) -> None:
    for i in range(len(sums)):
        sums[i] = _ZERO if component else means[i]


@kernel()
def _squares(vectors: Singles, at: slice, out: Singles) -> None:
    for k in range(1, RANK):
        part = vectors[k][at]
        for i in range(len(out)):
            out[i] = (out[i] if k > 1 else _ZERO) + part[i] * part[i]
