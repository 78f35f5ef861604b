"""Linear lower bounds over a box of inputs and ranges of neurons, by weak duality.

Let each ReLU have the value z before it and y = max(z, 0) after it. Going back through the network, a goal
gets some coefficient μ on y. For any λ, μ·y = λ·z + (μ·y - λ·z), and the bracket is at least its least value
over z's range. So λ·z goes on backwards, and the bound is sound however λ was chosen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .balls import Array, Ball, total
from .network import Network
from .records import Linear

NUMBERS_AT_ONCE = 2**17

Path = tuple[tuple[int, int], ...]
"""Splits, each as a neuron and the sign that its value has."""


class Claim(NamedTuple):
    """`leaf`'s bound of the sum of its weights times `rows`·(tensor, 1), wherever `path` holds."""

    rows: Ball
    path: Path
    neurons: Sequence[int]
    leaf: Linear


@dataclass(frozen=True, eq=False)
class Region:
    """A part of the input set. Its inputs lie in `box` [2, inputs], and their neurons in `ranges`."""

    network: Network
    box: Array
    ranges: Array

    def is_empty(self, path: Path) -> bool:
        lower, upper = self.under(path).ranges
        return bool((self.box[0] > self.box[1]).any() or (lower > upper).any())

    def under(self, path: Path) -> "Region":
        return self.with_ends([(neuron, sign, 0.0) for neuron, sign in path]) if path else self

    def with_ends(self, ends: Sequence[tuple[int, int, float]]) -> "Region":
        """The same, given for each (neuron, sign, least) that sign times its value is at least `least`."""
        ranges = self.ranges.copy()
        for neuron, sign, least in ends:
            ranges[int(sign < 0), neuron] = sign * max(sign * ranges[int(sign < 0), neuron], least)
        return replace(self, ranges=ranges)

    def narrowed(self, layer: int) -> "Region":
        """With a layer's ranges cut by intervals, and then by the bounds of DeepZ's and of CROWN's slopes."""
        step, ranges = self.network.steps[self.network.layers[layer]], self.ranges.copy()
        (lower, upper), tensor = ranges[:, step.neurons], step.terms[0].source
        enclosure = self.enclose(tensor)
        lower[:], upper[:] = np.fmax(lower, enclosure.lower), np.fmin(upper, enclosure.upper)
        rules = np.stack([_chords(*self.ranges), self.ranges[1] > -self.ranges[0]]).repeat(2, axis=0)
        unstable, most = np.flatnonzero((lower < 0) & (upper > 0)), max(NUMBERS_AT_ONCE // (4 * step.size), 4)
        for some in (unstable[start : start + most] for start in range(0, len(unstable), most)):
            goals = np.zeros((4, len(some), step.size))
            goals[:, np.arange(len(some)), some] = [[1], [-1], [1], [-1]]
            rows, slopes = Ball.exact(goals.reshape(-1, step.size)), rules.repeat(len(some), axis=0)
            least = self._least(tensor, rows, self.ranges, slopes, np.zeros((1, self.network.neurons)))
            low, high = np.fmax(*least.lower.reshape(2, 2, -1))
            lower[some], upper[some] = np.fmax(lower[some], low), np.fmin(upper[some], -high)
        return replace(self, ranges=ranges)

    def enclose(self, tensor: int) -> Ball:
        """A tensor's intervals, from the box and the ranges of the ReLUs before it."""
        step = self.network.steps[tensor]
        if not tensor or step.neurons:
            return Ball.between(*(self.ranges[:, step.neurons].clip(min=0) if tensor else self.box))
        parts = [step.bias] if step.bias else []
        for term in step.terms:
            source = self.enclose(term.source)
            parts.append(source if term.matrix is None else source.times(term.matrix.T, term.magnitudes.T))
        return sum(parts[1:], parts[0])

    def bounds(self, tensor: int, claims: Sequence[Claim]) -> Array:
        """A lower bound for each claim. It is ∞ where the ranges rule its splits out."""
        ranges = np.repeat(self.ranges[:, None], len(claims), axis=1)
        slopes, multipliers = np.tile(_chords(*self.ranges), (len(claims), 1)), np.zeros(ranges.shape[1:])
        for k, (_, path, neurons, leaf) in enumerate(claims):
            slopes[k, neurons] = np.frombuffer(leaf.slopes, np.uint8).reshape(len(neurons)) / 255
            ranges[:, k] = self.under(path).ranges
            for (neuron, sign), multiplier in zip(path, leaf.multipliers, strict=False):
                multipliers[k, neuron] += sign * multiplier
        sums = [Ball.exact(np.array(claim.leaf.weights)) @ claim.rows for claim in claims]
        goals = Ball(np.array([each.middle for each in sums]), np.array([each.radius for each in sums]))
        least = self._least(tensor, goals[:, :-1], ranges, slopes, multipliers)
        return np.where((ranges[0] > ranges[1]).any(axis=1), np.inf, (least + goals[:, -1]).lower)

    def _least(self, tensor: int, goals: Ball, ranges: Array, slopes: Array, multipliers: Array) -> Ball:
        """Numbers below goals·tensor, given lower `slopes` and signed `multipliers` [goals, neurons]."""

        def relu(own: slice, mu: Ball) -> tuple[Ball, Ball]:
            lower, upper = ranges[..., own]
            free = (lower < 0) & (upper > 0) & (mu.middle > 0)
            lines = np.where(free, slopes[:, own], _chords(lower, upper))
            chosen = Ball.exact(mu.middle * lines - multipliers[:, own])
            # The bracket is linear on either side of 0, so it is least at 0 or at an end.
            below = chosen * Ball.exact(-lower.clip(max=0))
            above = (mu + -chosen) * Ball.exact(upper.clip(min=0))
            return chosen, total(np.minimum(below.lower, above.lower).clip(max=0))

        seeds = {tensor: goals}
        for k in self.network.layers:  # A split counts even where the goal does not read its neuron.
            if k not in seeds and (own := multipliers[:, self.network.steps[k].neurons]).any():
                seeds[k] = Ball.exact(0 * own)
        on_inputs, constant = backward(self.network, seeds, relu)
        return constant + on_inputs @ self.enclose(0)


def backward(
    network: Network, seeds: dict[int, Ball], relu: Callable[[slice, Ball], tuple[Ball, Ball]]
) -> tuple[Ball, Ball]:
    """Carry coefficients [rows, size] on some tensors back to the input. Returns them, and the constants.

    `relu` turns the coefficients after some ReLUs into those before them, and a constant for each row.
    """
    pending, constant = dict(seeds), Ball.exact(np.zeros(1))
    while tensor := max(pending):
        step, rows = network.steps[tensor], pending.pop(tensor)
        if step.neurons:
            rows, more = relu(step.neurons, rows)
            constant += more
        if step.bias:
            constant += rows @ step.bias
        for term in step.terms:
            part = rows if term.matrix is None else rows.times(term.matrix, term.magnitudes)
            pending[term.source] = pending[term.source] + part if term.source in pending else part
    return pending[0], constant


@np.errstate(all="ignore")
def _chords(lower: Array, upper: Array) -> Array:
    return np.where(upper <= 0, 0.0, np.where(lower >= 0, 1.0, upper / (upper - lower)))
