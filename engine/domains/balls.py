"""Least values of affine forms over the part of the input box that lies in an L1 or L2 ball.

For any division w = a + b of the inputs' coefficients, w·(x - centre) is at least -radius·‖a‖ in the dual
norm, plus the least of b·(x - centre) over the box. That is sound however the division is found.
"""

from dataclasses import dataclass

import numpy as np

from ..ops.op import ULP
from ..specs.joining import parts_read
from ..specs.property import Property
from .forms import Array, Forms, widen

FEW_INPUTS = 8
_ROUNDS, _STEPS = 12, 40
_INSIDE = 1 - 1e-5
"""Points keep to this share of the radius, so that they stay in the ball once the file has rounded them."""


@dataclass(frozen=True, eq=False)
class BallInBox:
    """A ball in terms of the inputs' noise symbols v: the input less the centre is shift + half·v."""

    norm: int
    radius: float
    shift: Array
    half: Array
    outputs: int
    """How many outputs come before those that only state constraints on the inputs, such as the ball."""

    @staticmethod
    def of(property: Property, region: int, lower: Array, upper: Array) -> "BallInBox | None":
        """For a part of a region, with these ends [inputs]. None if it has no ball, or is a single point."""
        if (ball := property.regions[region].ball) is None or not (lower < upper).any():
            return None
        composition, outputs = property.composition, property.outputs
        outputs -= len(composition.extras) if composition and not parts_read(composition) else 0
        free, centre = lower < upper, ball.centre.numpy()
        shift, half = (lower / 2 + upper / 2 - centre)[free], (upper / 2 - lower / 2)[free]
        sizes = np.abs(centre) + np.abs(lower) + np.abs(upper)
        return BallInBox(ball.norm, ball.radius + 4 * ULP * float(sizes[free].sum()), shift, half, outputs)

    @property
    def fills_little(self) -> bool:
        """Whether it has so many inputs that no division of its box can follow its surface."""
        return len(self.half) > FEW_INPUTS

    @np.errstate(all="ignore")
    def shrunk(self, forms: Forms) -> Forms:
        """Forms whose least over all symbols is that of `forms` in the ball. They mean nothing elsewhere.

        Each input's generator becomes what that input costs. A form that the box bounds better is kept.
        """
        inputs = len(self.half)
        generators = widen(forms.generators, max(forms.symbols, inputs)).copy()
        weights = generators[:, :inputs] / self.half
        size, room = np.abs(weights), self.half - np.sign(weights) * self.shift
        part, moves = self._divided(size, room)
        dual = np.linalg.norm(part, 2 if self.norm == 2 else np.inf, axis=1)
        cost = self.radius * dual + ((size - part) * room).sum(axis=1)
        shares = np.nan_to_num(size * moves / (size * moves).sum(axis=1, keepdims=True))
        centre = forms.centre - weights @ self.shift
        better = centre - cost > forms.centre - np.abs(generators[:, :inputs]).sum(axis=1)
        shown = np.copysign(shares * cost.clip(min=0)[:, None], weights)
        generators[better, :inputs] = shown[better]
        centre += np.abs(shown).sum(axis=1) - cost
        error = (inputs + 16) * ULP * (size @ (np.abs(self.shift) + self.half) + self.radius * dual)
        return Forms(np.where(better, centre, forms.centre), generators, 2 * forms.error + error)

    @np.errstate(all="ignore")
    def minimisers(self, weights: Array) -> Array:
        """Symbols [rows, inputs] in the ball, at or near which weights·x is least."""
        _, moves = self._divided(np.abs(weights), self.half - np.sign(weights) * self.shift)
        return self.pulled_in(np.nan_to_num((-np.sign(weights) * moves - self.shift) / self.half))

    @np.errstate(all="ignore")
    def pulled_in(self, symbols: Array) -> Array:
        """The points [rows, inputs], each moved towards the centre until it lies in the ball."""
        moves = self.shift + self.half * symbols
        scale = _INSIDE * self.radius / np.linalg.norm(moves, self.norm, axis=1, keepdims=True)
        return np.asarray((moves * np.fmin(scale, 1) - self.shift) / self.half).clip(-1, 1)

    def certificate(self, form: Forms, constraints: Forms) -> Forms:
        """One form less the constraints, at multipliers that gradient ascent finds for the ball."""
        best, highest, multipliers = form, -np.inf, np.zeros(len(constraints))
        scale, inputs = form.radius[0] / (constraints.radius + 1e-300) / 4, len(self.half)
        for step in range(_STEPS if len(constraints) else 0):
            found = form - constraints.combine(multipliers[None])
            least = self.shrunk(found)
            if (value := least.centre[0] - least.radius[0]) > highest:
                best, highest = found, value
            point = -np.sign(found.generators)
            point[:, :inputs] = self.minimisers(found.generators[:, :inputs] / self.half)
            multipliers = (multipliers - 0.5 * 0.88**step * scale * np.sign(constraints.at(point)[0])).clip(
                min=0
            )
        return best

    def _divided(self, size: Array, room: Array) -> tuple[Array, Array]:
        """For |w| and the distances to the box's faces downhill: |a|, and how far each input then moves."""
        room = room.clip(min=0)
        if self.norm == 1:
            order = np.argsort(-size, axis=1)
            spent = np.take_along_axis(room, order, axis=1).cumsum(axis=1)
            moves = np.empty_like(room)
            np.put_along_axis(moves, order, np.diff(spent.clip(max=self.radius), axis=1, prepend=0), axis=1)
            return np.minimum(
                size, np.where(moves < room * _INSIDE, size, 0).max(axis=1, keepdims=True)
            ), moves
        part = size
        for _ in range(_ROUNDS):
            level = np.linalg.norm(part, axis=1, keepdims=True) / self.radius
            part = np.minimum(size, level * room)
        return part, np.nan_to_num(part / level)
