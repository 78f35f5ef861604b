"""Compiled search for good slopes and multipliers, on sixteen jobs at a time.

A job is one objective under one set of splits. Each kept neuron has one *setting*: if it is unstable, the
slope of its lower line, and if it is split, the multiplier of that split. A backward pass gives the bound at
those settings (as in β-CROWN: Wang et al., NeurIPS 2021), a forward pass through the same lines gives its
gradient, and Adamax takes a step. An objective of several rows also has a weight for each.

It works in float32 and proves nothing: `certificates` evaluates the multipliers that it returns. A lane that
finishes takes the next job, and no job's result depends on another.
"""

import numpy as np

from ..compiling import kernel
from ..domains.forms import Indices
from .jobs import LANES, TILE, Effort, Found, Goals, Jobs, Lanes, Singles, Tables, multiply

_ZERO, _ONE, _TINY, _HUGE = map(np.float32, (0, 1, 1e-30, 1e30))
_MOMENTUM, _PEAK_DECAY, _AVERAGING = map(np.float32, (0.6, 0.95, 0.2))


@kernel(entry=True)
def ascend(tables: Tables, goals: Goals, jobs: Jobs, effort: Effort, lanes: Lanes, found: Found) -> None:
    """Raise each job's lower bound until it is positive or `effort` ends. Writes to `jobs` and `found`."""
    waiting, busy = 0, 0
    while True:
        for lane in range(LANES):
            if lanes.job[lane] < 0 and waiting < len(jobs.first):
                _load(tables, goals, jobs, lanes, lane, waiting)
                waiting, busy = waiting + 1, busy + 1
        if not busy:
            return
        _backward(tables, lanes)
        _keep_best(tables, goals, jobs, lanes, found)
        _forward(tables, lanes)
        for lane in range(LANES):
            job = lanes.job[lane]
            if job < 0:
                continue
            bound, step = found.bounds[job], lanes.step[lane]
            done = step >= effort.steps or bound > goals.enough[jobs.first[job]]
            if step % effort.patience == 0:
                done |= step > 0 and not bound + effort.hope * (bound - lanes.earlier[lane]) > 0
                lanes.earlier[lane] = bound
            if done:
                _unload(tables, jobs, lanes, lane, found)
                busy -= 1
                continue
            if step == 0:
                _set_rates(tables, lanes, lane, effort.rate)
            offsets = goals.offsets[jobs.first[job] : jobs.first[job] + jobs.rows[job]]
            _reweigh(lanes, lane, offsets, effort.rate * effort.decay**step / 2)
            lanes.step[lane] += 1
        _adamax_step(lanes, tables.edges[1] * LANES, np.float32(effort.decay))


@kernel(entry=True)
def try_splits(
    tables: Tables, goals: Goals, jobs: Jobs, neurons: Indices, lanes: Lanes, out: Singles
) -> None:
    """Estimate the bounds `out` [jobs, 2 · nominees] in both branches of each of `neurons` [jobs, nominees].

    A job fills every lane, and each lane has one branch, at the job's own settings. -1 is no neuron.
    """
    inputs, size = tables.edges[1], tables.edges[-1]
    for job in range(len(jobs.first)):
        offset = _ZERO
        for row in range(len(lanes.rows)):
            own, target = jobs.first[job] + min(row, jobs.rows[job] - 1), lanes.rows[row]
            offset += jobs.weights[job, row] * goals.offsets[own]
            _fill(lanes.weights[row], 0, jobs.weights[job, row])
            for k in range(size):
                _fill(target, k, goals.matrix[own, k])
        for k in range(inputs, size):
            _fill_neuron(tables, jobs, lanes, job, k)
        for first in range(0, neurons.shape[1], LANES // 2):
            tried = neurons[job, first : first + LANES // 2]
            if tried[0] < 0:
                break
            for place in range(len(tried)):
                if tried[place] >= 0:
                    i = (inputs + tried[place]) * LANES + 2 * place
                    lanes.upper[i] = lanes.lower[i + 1] = lanes.settings[i] = lanes.settings[i + 1] = _ZERO
            _backward(tables, lanes)
            _sum_products(lanes.terms, lanes.ones, lanes.tile, lanes.sums[0])
            for lane in range(2 * len(tried)):
                out[job, 2 * first + lane] = offset + lanes.sums[0, lane]
                if tried[lane // 2] >= 0:
                    _fill_neuron(tables, jobs, lanes, job, inputs + tried[lane // 2])


@kernel()
def _fill_neuron(tables: Tables, jobs: Jobs, lanes: Lanes, job: int, k: int) -> None:
    phase = jobs.phases[job, k - tables.edges[1]]
    _fill(lanes.lower, k, max(tables.lower[k], _ZERO) if phase > 0 else tables.lower[k])
    _fill(lanes.upper, k, min(tables.upper[k], _ZERO) if phase < 0 else tables.upper[k])
    _fill(lanes.settings, k, jobs.settings[job, k - tables.edges[1]])


@kernel()
def _fill(line: Singles, variable: int, value: np.float32) -> None:
    for lane in range(LANES):
        line[np.uint64(variable * LANES + lane)] = value


@kernel()
def _load(tables: Tables, goals: Goals, jobs: Jobs, lanes: Lanes, lane: int, job: int) -> None:
    inputs, size = tables.edges[1], tables.edges[-1]
    lanes.job[lane], lanes.step[lane] = job, 0
    for row in range(len(lanes.rows)):
        goal, target = goals.matrix[jobs.first[job] + min(row, jobs.rows[job] - 1)], lanes.rows[row]
        lanes.weights[row, lane] = jobs.weights[job, row]
        for k in range(size):
            target[k * LANES + lane] = goal[k]
    for k in range(inputs, size):
        i, phase = k * LANES + lane, jobs.phases[job, k - inputs]
        low = max(tables.lower[k], _ZERO) if phase > 0 else tables.lower[k]
        high = min(tables.upper[k], _ZERO) if phase < 0 else tables.upper[k]
        lanes.lower[i], lanes.upper[i], lanes.settings[i] = low, high, jobs.settings[job, k - inputs]
        lanes.ceiling[i] = _ONE if low < 0 < high else (_HUGE if tables.tunable[k] else _ZERO)
        lanes.momentum[i] = lanes.peak[i] = _ZERO


@kernel()
def _unload(tables: Tables, jobs: Jobs, lanes: Lanes, lane: int, found: Found) -> None:
    inputs, size, job = tables.edges[1], tables.edges[-1], lanes.job[lane]
    lanes.job[lane] = -1
    for k in range(size):
        found.after[job, k] = lanes.mean_after[k * LANES + lane]
    for k in range(inputs, size):
        i = k * LANES + lane
        found.before[job, k - inputs] = lanes.mean_before[i]
        found.multipliers[job, k - inputs] = lanes.best_multipliers[i]
        jobs.settings[job, k - inputs] = lanes.best_settings[i]


@kernel()
def _backward(tables: Tables, lanes: Lanes) -> None:
    """The backward pass: coefficients, multipliers, each variable's term of the bound, and its corner."""
    coefficients, tile = lanes.coefficients, lanes.tile
    for row in range(len(lanes.rows)):
        for i in range(TILE):
            tile[i] = lanes.weights[row, i % LANES]
        for start in range(0, len(coefficients), TILE):
            target, source = coefficients[start : start + TILE], lanes.rows[row, start : start + TILE]
            for i in range(len(target)):
                target[i] = (target[i] if row else _ZERO) + tile[i] * source[i]
    for block in range(len(tables.free) - 1, -1, -1):
        multiply(
            coefficients, tables.backward, lanes.multipliers, tables.edges[block], tables.edges[block + 1]
        )
        at = slice(tables.edges[block] * LANES, tables.edges[block + 1] * LANES)
        mus, terms = coefficients[at], lanes.terms[at]
        if tables.free[block]:
            corner = lanes.after[at]
            for i in range(len(mus)):
                terms[i] = -abs(mus[i])
                corner[i] = (_ONE if mus[i] < _ZERO else _ZERO) - (_ONE if mus[i] > _ZERO else _ZERO)
            continue
        lower, upper, settings = lanes.lower[at], lanes.upper[at], lanes.settings[at]
        multipliers, constant = lanes.multipliers[at], lanes.constant[at]
        for i in range(len(mus)):
            mu, low, high, setting = mus[i], lower[i], upper[i], settings[i]
            unstable = (low < _ZERO) & (high > _ZERO)
            relaxed = mu * (setting if mu >= _ZERO else high / (high - low + _TINY))
            multiplier = relaxed if unstable else (mu - setting if high > _ZERO else setting)
            multipliers[i] = multiplier
            terms[i] = multiplier * (constant[i] - (low if unstable & (mu < _ZERO) else _ZERO))


@kernel()
def _keep_best(tables: Tables, goals: Goals, jobs: Jobs, lanes: Lanes, found: Found) -> None:
    _sum_products(lanes.terms, lanes.ones, lanes.tile, lanes.sums[0])
    for lane in range(LANES):
        job, better = lanes.job[lane], False
        if job >= 0:
            bound = lanes.sums[0, lane]
            for row in range(jobs.rows[job]):
                bound += lanes.weights[row, lane] * goals.offsets[jobs.first[job] + row]
            better = lanes.step[lane] == 0 or bound > found.bounds[job]
            if better:
                found.bounds[job] = bound
                for row in range(len(lanes.rows)):
                    jobs.weights[job, row] = lanes.weights[row, lane]
        for i in range(lane, TILE, LANES):
            lanes.tile[i] = better
    tail = tables.edges[1] * LANES
    _blend(lanes.best_settings[tail:], lanes.settings[tail:], lanes.tile)
    _blend(lanes.best_multipliers[tail:], lanes.multipliers[tail:], lanes.tile)


@kernel()
def _forward(tables: Tables, lanes: Lanes) -> None:
    """The forward pass: the bound's minimiser, the gradient of the settings, and each row's value there."""
    for block in range(1, len(tables.free)):
        if tables.free[block]:
            continue
        at = slice(tables.edges[block] * LANES, tables.edges[block + 1] * LANES)
        before, after, constant = lanes.before[at], lanes.after[at], lanes.constant[at]
        lower, upper, settings = lanes.lower[at], lanes.upper[at], lanes.settings[at]
        mus, gradient = lanes.coefficients[at], lanes.gradient[at]
        for i in range(len(before)):
            before[i] = constant[i]
        multiply(lanes.before, tables.forward, lanes.after, tables.edges[block], tables.edges[block + 1])
        for i in range(len(before)):
            z, mu, low, high, setting = before[i], mus[i], lower[i], upper[i], settings[i]
            unstable = (low < _ZERO) & (high > _ZERO)
            line = setting * z if mu >= _ZERO else high / (high - low + _TINY) * (z - low)
            after[i] = line if unstable else (z if high > _ZERO else _ZERO)
            gradient[i] = (mu * z if mu >= _ZERO else _ZERO) if unstable else (-z if high > _ZERO else z)
    for i in range(TILE):
        lanes.tile[i] = max(_AVERAGING, _ONE / np.float32(1 + lanes.step[i % LANES]))
    tail = tables.edges[1] * LANES
    _blend(lanes.mean_before[tail:], lanes.before[tail:], lanes.tile)
    _blend(lanes.mean_after, lanes.after, lanes.tile)
    if len(lanes.rows) > 1:
        for row in range(len(lanes.rows)):
            _sum_products(lanes.rows[row], lanes.after, lanes.tile, lanes.sums[row])


@kernel()
def _set_rates(tables: Tables, lanes: Lanes, lane: int, rate: float) -> None:
    """A slope moves in units of 1, and a multiplier in units of the coefficients around it."""
    for block in range(1, len(tables.free)):
        places = range(tables.edges[block] * LANES + lane, tables.edges[block + 1] * LANES, LANES)
        typical = 0.0
        for i in places:
            typical += abs(lanes.coefficients[i])
        typical /= len(places)
        for i in places:
            unit = (typical + abs(lanes.coefficients[i])) / 2 + lanes.settings[i] / 5
            lanes.rate[i] = rate if lanes.ceiling[i] == _ONE else rate * unit


@kernel()
def _reweigh(lanes: Lanes, lane: int, offsets: Singles, stride: float) -> None:
    """Move weight to the rows that are largest at the present point."""
    if len(offsets) == 1:
        return
    weights, values = lanes.weights[:, lane], lanes.sums[:, lane]
    mean, spread, total = 0.0, 1e-30, 0.0
    for row in range(len(offsets)):
        values[row] += offsets[row]
        mean += weights[row] * values[row]
    for row in range(len(offsets)):
        spread = max(spread, abs(values[row] - mean))
    for row in range(len(offsets)):
        weights[row] = max(weights[row] + stride * (values[row] - mean) / spread, 0.0)
        total += weights[row]
    for row in range(len(offsets)):
        weights[row] /= total


@kernel()
def _adamax_step(lanes: Lanes, tail: int, decay: np.float32) -> None:
    gradient, momentum, peak = lanes.gradient[tail:], lanes.momentum[tail:], lanes.peak[tail:]
    settings, ceiling, rate = lanes.settings[tail:], lanes.ceiling[tail:], lanes.rate[tail:]
    for i in range(len(gradient)):
        momentum[i] = _MOMENTUM * momentum[i] + (_ONE - _MOMENTUM) * gradient[i]
        peak[i] = max(_PEAK_DECAY * peak[i], abs(gradient[i]))
    for i in range(len(gradient)):
        settings[i] = min(max(settings[i] + rate[i] * momentum[i] / (peak[i] + _TINY), _ZERO), ceiling[i])
        rate[i] *= decay


@kernel()
def _blend(old: Singles, new: Singles, shares: Singles) -> None:
    """Move `old` to `new` by `shares` [TILE]. 0 and 1 are exact, so a NaN cannot pass between jobs."""
    for start in range(0, len(old), TILE):
        target, source = old[start : start + TILE], new[start : start + TILE]
        for i in range(len(target)):
            before, value, share = target[i], source[i], shares[i]
            mixed = before + share * (value - before)
            target[i] = value if share == _ONE else (before if share == _ZERO else mixed)


@kernel()
def _sum_products(first: Singles, second: Singles, tile: Singles, sums: Singles) -> None:
    for i in range(TILE):
        tile[i] = _ZERO
    for start in range(0, len(first), TILE):
        left, right = first[start : start + TILE], second[start : start + TILE]
        for i in range(len(left)):
            tile[i] += left[i] * right[i]
    for lane in range(LANES):
        sums[lane] = _ZERO
        for i in range(lane, TILE, LANES):
            sums[lane] += tile[i]
