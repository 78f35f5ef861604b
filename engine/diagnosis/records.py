"""What the Python API says of a node, as plain values. Every array is the caller's own copy."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array


@dataclass(frozen=True)
class Fix:
    """A fix on offer: the split of a neuron, the bisection of an input, or a tightening.

    A tightening has no neuron, so its layer and position are -1 and its other numbers 0.
    `Fix("bisect", 0, 3)` names one by hand.
    """

    kind: Literal["split", "bisect", "tighten"]
    layer: int = -1
    position: int = -1
    lower: float = 0.0
    upper: float = 0.0
    """The range that it divides."""
    blame: float = 0.0
    """How much of the bound the neuron's relaxation costs, or the input's own range."""
    influence: float = 0.0
    """The largest magnitude that the margin's gradient can have there."""
    at: float | None = None
    """Where to divide the range. None is the middle of an input, and a neuron's `split_points`."""


@dataclass(frozen=True, eq=False)
class Zonotope:
    """The points centre + generators·v, for v in [-1, 1]^symbols with constraints·v + offsets ≥ 0.

    Shapes: `centre`, `lower` and `upper` [neurons], `generators` [neurons, symbols], `constraints` [splits,
    symbols] and `offsets` [splits]. No real execution leaves the ranges. The rest is exact but for rounding.
    The symbols are the inputs that vary, and then the relaxed neurons.
    """

    centre: Array
    generators: Array
    lower: Array
    upper: Array
    constraints: Array
    offsets: Array


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """Which abstraction is the first to hold a point that leads to a violation."""

    critical: int | None
    root_cause: int | None
    """The step that made the critical abstraction, which is also the layer that it reads."""
    safety: NDArray[np.str_]
    """[layers]: "proved safe", "likely safe" or "unsafe"."""
    margins: Array
    """[layers]: the smallest that the search reached from each abstraction, or ∞ if it has none."""
    witness: tuple[Array, ...] | None
    """Its value in each layer."""
