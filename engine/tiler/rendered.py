"""A scene written as two formulas, from which interval and affine arithmetic derive sound enclosures."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import InputError
from .affine import Affine, form_of
from .intervals import Interval
from .scene import Array, Correlated, Scene, single

_METHODS = "observe", "observe_noisy", "truth", "enclose", "truth_range", "correlate"
_NUMBERS_AT_ONCE = 12_000
"""A form has many arrays, and they should stay in the processor's cache."""
_TWO_CASTS = 1.01 * 2.0**-23
"""An observation is rounded to float32 before the noise is added, and again after."""


class RenderedScene(Scene):
    """Subclass this, set the attributes of a `Scene`, and define `render` and `answer` with numpy.

    Each takes one argument for each state variable, and is called with arrays and with `Interval`s. No step
    may give NaN, even in a branch that np.where drops. Noise is added to what `render` gives.
    """

    @abstractmethod
    def render(self, *state: Any) -> Any:
        """The observations. Arguments are [N, 1, ..., 1], to broadcast against arrays of `shape`."""

    @abstractmethod
    def answer(self, *state: Any) -> Any:
        """A tuple with the truth of each output, or else the number of the class. Arguments are [N]."""

    def observe(self, states: Array) -> Array:
        return single(self._rendered(_values, states)[0])

    def observe_noisy(self, states: Array, noise: Array) -> Array:
        return single(self.observe(states) + noise)

    def truth(self, states: Array) -> Array:
        return self._answered(_values, states)[0]

    def enclose(self, low: Array, high: Array) -> tuple[Array, Array]:
        lower, upper = map(single, self._rendered(_ranges, low, high))
        return (single(lower - self.noise), single(upper + self.noise)) if self.noise else (lower, upper)

    def truth_range(self, low: Array, high: Array) -> tuple[Array, Array]:
        lower, upper = self._answered(_ranges, low, high)
        if self.classes:
            return np.ceil(lower).clip(min=0), np.floor(upper).clip(max=len(self.classes) - 1)
        return lower, upper

    def correlate(self, low: Array, high: Array) -> Correlated:
        size = max(_NUMBERS_AT_ONCE // self.inputs, 1)
        parts = (
            self._rendered(_forms, low[k : k + size], high[k : k + size]) for k in range(0, len(low), size)
        )
        centre, *shared, private = map(np.concatenate, zip(*parts, strict=True))
        moves = np.stack(shared, axis=1)
        reach = np.abs(moves).sum(axis=1) + private + self.noise
        casts = _TWO_CASTS * (np.abs(centre) + reach) + float(np.finfo(np.float32).smallest_normal)
        seen = (
            np.where(reach > 0, centre, single(centre)),
            moves,
            (private + self.noise + casts) * (reach > 0),
        )
        centre, *shared, private = self._answered(_forms, low, high)
        return Correlated(*seen, centre, np.stack(shared, axis=1), private)

    @property
    def correlated(self) -> bool:
        """The formulas say nothing of a subclass that observes or encloses in its own way."""
        own = {name for name in _METHODS if getattr(type(self), name) is not getattr(RenderedScene, name)}
        return not own or "correlate" in own

    @property
    def prefers_correlated(self) -> bool:
        return self.correlated

    def _rendered(self, evaluate: "_Evaluate", *corners: Array) -> list[Array]:
        count = len(corners[0])
        columns = [corner.T.reshape(len(self.variables), count, *[1] * len(self.shape)) for corner in corners]
        (ends,) = evaluate(lambda *state: [self.render(*state)], *columns)
        return [_filled("render", end, (count, *self.shape)).reshape(count, self.inputs) for end in ends]

    def _answered(self, evaluate: "_Evaluate", *corners: Array) -> list[Array]:
        def answers(*state: Any) -> list[Any]:
            found = self.answer(*state)
            return list(found) if isinstance(found, tuple | list) else [found]

        outputs, expected = evaluate(answers, *(corner.T for corner in corners)), len(self.outputs) or 1
        if len(outputs) != expected:
            raise InputError(f"answer gave {len(outputs)} values, but {expected} were expected")
        return [
            np.column_stack([_filled("answer", end, (len(corners[0]),)) for end in ends])
            for ends in zip(*outputs, strict=True)
        ]


_Evaluate = Callable[..., list[tuple[Array, ...]]]
"""Runs a formula on states or on tiles, and gives each of its results as its value, its ends or its form."""


def _values(formula: Callable[..., list[Any]], states: Array) -> list[tuple[Array, ...]]:
    with np.errstate(all="ignore", invalid="raise"):
        try:
            return [(np.asarray(value, np.float64),) for value in formula(*np.array(states, np.float64))]
        except FloatingPointError as error:
            raise InputError(
                f"a step gave NaN ({error}): keep every argument within its domain, as with np.maximum(x, 0)"
            ) from error


def _ranges(formula: Callable[..., list[Any]], low: Array, high: Array) -> list[tuple[Array, ...]]:
    return [Interval.of(value).ends for value in formula(*map(Interval, low, high))]


@np.errstate(all="ignore")
def _forms(formula: Callable[..., list[Any]], low: Array, high: Array) -> list[tuple[Array, ...]]:
    forms = map(form_of, formula(*Affine.variables(low, high)))
    return [
        (it.centre, *(it.shared.get(k, np.zeros(())) for k in range(len(low))), it.private) for it in forms
    ]


def _filled(method: str, values: Array, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise InputError(f"{method} gave the shape {values.shape}, but {shape} was expected") from None
