"""A scene: a state space, what a sensor observes in each state, and what the network should answer.

Every array is numpy float64, batched along axis 0 and flat in the observation. With d state variables,
states are [N, d], and N tiles are given by their corners `low` and `high`, each [N, d], ends included.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, isfinite, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError

Array = NDArray[np.float64]

_SUGGESTED_TILES = 4000


def single(values: ArrayLike) -> Array:
    """The values rounded to float32, as a network receives them, and held as float64.

    Rounding is monotone, so the rounded ends of a box hold the rounded values of everything in it.
    """
    return np.asarray(values, np.float32).astype(np.float64)


class Scale(NamedTuple):
    """A strictly monotone function, rising or falling, in which a variable's tiles are equally wide."""

    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]


LINEAR = Scale(np.positive, np.positive)
RECIPROCAL = Scale(np.reciprocal, np.reciprocal)
LOGARITHMIC = Scale(np.log, np.exp)


@dataclass(frozen=True)
class Variable:
    """A state variable with the range [low, high]. Whatever its `scale`, tiles are stated in its own units.

    One with `labels` is discrete (see `choice`): it takes the values 0, 1, ..., and a tile has low = high.
    """

    name: str
    low: float
    high: float
    unit: str = ""
    scale: Scale = LINEAR
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        found = f"the variable {self.name} has the range {self.low} to {self.high}"
        if self.discrete:
            if (self.low, self.high) != (0, len(self.labels) - 1):
                raise InputError(f"{found}: expected 0 to {len(self.labels) - 1}, one value for each label")
            return
        if not (isfinite(self.low) and isfinite(self.high) and self.low < self.high):
            raise InputError(f"{found}: expected finite ends in rising order")
        values = np.linspace(self.low, self.high, 17)
        with np.errstate(all="ignore"):
            scaled = self.scale.forward(values)
            steps, missed = np.diff(scaled), np.abs(self.scale.inverse(scaled) - values)
        monotone = np.isfinite(steps).all() and ((steps > 0).all() or (steps < 0).all())
        if not (monotone and (missed <= 1e-6 * (self.high - self.low)).all()):
            raise InputError(f"{found}, on which its scale is not a monotone function with its inverse")

    @classmethod
    def choice(cls, name: str, labels: Sequence[str]) -> "Variable":
        """A discrete variable. It has one cell for each label, and is never split."""
        return cls(name, 0, len(labels) - 1, labels=tuple(labels))

    @property
    def discrete(self) -> bool:
        return bool(self.labels)

    def count(self, width: float) -> int:
        """The fewest cells whose mean width is at most `width`, which a discrete variable ignores."""
        return len(self.labels) or max(1, ceil((self.high - self.low) / width - 1e-9))

    def cells(self, width: float) -> tuple[Array, Array]:
        """The low and high ends of `count(width)` cells in rising order. They cover the range exactly."""
        if self.discrete:
            values = np.arange(len(self.labels), dtype=np.float64)
            return values, values
        first, last = self.scale.forward(np.array([self.low, self.high], np.float64))
        edges = np.array(self.scale.inverse(np.linspace(first, last, self.count(width) + 1)), np.float64)
        edges[[0, -1]] = self.low, self.high
        return edges[:-1], edges[1:]

    def middle(self, low: Array, high: Array) -> Array:
        """Where to split the cells [low, high]: half way on the variable's scale."""
        halfway = self.scale.inverse((self.scale.forward(low) + self.scale.forward(high)) / 2)
        return np.asarray(np.clip(halfway, low, high), np.float64)

    def describe(self, value: float) -> str:
        """A value in words, such as "angle = 12.5 degrees" or "sign = circle"."""
        shown = self.labels[round(value)] if self.discrete else f"{value:.10g} {self.unit}".rstrip()
        return f"{self.name} = {shown}"


def relative_sides(variables: Sequence[Variable], low: Array, high: Array) -> Array:
    """Each side [N, d] of some tiles as a share of its variable's range."""
    return np.asarray((high - low) / np.array([v.high - v.low or 1 for v in variables]))


def describe_state(variables: Sequence[Variable], state: Array) -> str:
    return ", ".join(v.describe(value) for v, value in zip(variables, state.tolist(), strict=True))


@dataclass(frozen=True)
class Quantity:
    """One output of a regression network."""

    name: str
    unit: str = ""


@dataclass(frozen=True)
class Variation:
    """A setting in [low, high] that changes what is observed. The scene itself has it at `default`."""

    name: str
    default: float
    low: float
    high: float
    unit: str = ""


class Correlated(NamedTuple):
    """Zonotopes of the observations and of the truth of N tiles, in the same shared symbols.

    For a state s of a tile, let e_k = (2 s_k - low_k - high_k) / (high_k - low_k), or 0 where low_k = high_k.
    Each of its observations, noise included, is within `private` of `centre` + Σ_k e_k `shared`[k], and its
    truth is within `truth_private` of `truth_centre` + Σ_k e_k `truth_shared`[k].

    Shapes: `centre` and `private` [N, inputs], `shared` [N, d, inputs]; `truth_centre` and `truth_private`
    [N, outputs], `truth_shared` [N, d, outputs]. For classification, outputs = 1, as in `Scene.truth`.
    """

    centre: Array
    shared: Array
    private: Array
    truth_centre: Array
    truth_shared: Array
    truth_private: Array


class Scene(ABC):
    """Subclass this, set the attributes, and define `observe` and `truth`.

    Add `enclose` and `truth_range` for certified bounds, and `correlate` for tighter ones.

    Attributes:
        name: What the scene is shown as. By default, the name of its class.
        variables: The state variables.
        shape: The shape of one observation, without a batch axis.
        outputs: For regression, one quantity for each output of the network.
        classes: For classification, one name for each output of the network.
        noise: The most by which noise moves each input, in the input's units. Enclosures include it.
        variations: The settings that `varied` takes.
    """

    name: str
    variables: tuple[Variable, ...]
    shape: tuple[int, ...]
    outputs: tuple[Quantity, ...] = ()
    classes: tuple[str, ...] = ()
    noise: float = 0.0
    variations: tuple[Variation, ...] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "name") or any(cls.name == base.__name__ for base in cls.__mro__[1:]):
            cls.name = cls.__name__

    @abstractmethod
    def observe(self, states: Array) -> Array:
        """The network's input [N, inputs] in each state, without noise."""

    @abstractmethod
    def truth(self, states: Array) -> Array:
        """The right outputs [N, outputs], or for classification the number of the right class [N, 1]."""

    def observe_noisy(self, states: Array, noise: Array) -> Array:
        """The observations under the noise [N, inputs], which is legal where |noise| ≤ `self.noise`."""
        return self.observe(states) + noise

    def enclose(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Lower and upper ends [N, inputs] that hold every observation of each tile, noise included."""
        raise InputError(f"the scene {self.name} can only observe: it has no method enclose")

    def truth_range(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Lower and upper ends, shaped like `truth`, that hold the truth of every state of each tile.

        For classification, a tile has one true class where the two are equal.
        """
        raise InputError(f"the scene {self.name} has no method truth_range, which certified bounds need")

    def correlate(self, low: Array, high: Array) -> Correlated:
        """An enclosure that remembers that all inputs move with the same few state variables."""
        raise InputError(f"the scene {self.name} has no correlated enclosure: it has no method correlate")

    def varied(self, name: str, value: float) -> "Scene":
        """The same scene with one of its `variations` set to `value`."""
        raise InputError(f"the scene {self.name} has no variation {name!r}")

    @property
    def certified(self) -> bool:
        """Whether the scene has `enclose`. Without it, errors can be sampled but not bounded."""
        return type(self).enclose is not Scene.enclose

    @property
    def correlated(self) -> bool:
        """Whether the scene has `correlate`."""
        return type(self).correlate is not Scene.correlate

    @property
    def prefers_correlated(self) -> bool:
        """Whether a fixed grid uses `correlate` unasked, as a refinement does."""
        return False

    @property
    def inputs(self) -> int:
        return prod(self.shape)

    @property
    def suggested_cell(self) -> tuple[float, ...]:
        """A width for each variable that gives a few thousand tiles. A subclass may set its own."""
        choices = prod(len(variable.labels) for variable in self.variables if variable.discrete)
        continuous = sum(not variable.discrete for variable in self.variables)
        count = max(1, round((_SUGGESTED_TILES / choices) ** (1 / max(continuous, 1))))
        return tuple(1.0 if v.discrete else (v.high - v.low) / count for v in self.variables)

    def describe(self, state: Array) -> str:
        """One state [d] in words."""
        return describe_state(self.variables, state)
