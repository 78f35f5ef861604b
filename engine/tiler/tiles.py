"""What is known of each tile, as one array for each fact."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .description import Description
from .scene import Array


class Status(IntEnum):
    """What is known of a tile. Among the statuses that one run can give, the greater is the worse."""

    PENDING = 0
    BOUNDED = 1
    """Regression: the error is certified to be at most the tile's bound."""
    VERIFIED = 2
    """Classification: every state of the tile gets the right class."""
    SAMPLED = 3
    """Not certified, since the scene can only observe. No sampled state got a wrong class."""
    UNDECIDED = 4
    FAILED = 5
    """Classification: the witness state gets a wrong class."""


def statuses(scene: Description) -> tuple[Status, ...]:
    """The statuses that a computed tile of the scene can have."""
    if not scene.classes:
        return (Status.BOUNDED if scene.certified else Status.SAMPLED,)
    unfailed = (Status.VERIFIED, Status.UNDECIDED) if scene.certified else (Status.SAMPLED,)
    return *unfailed, Status.FAILED


def leads(scores: Array, truth: Array) -> Array:
    """The best wrong class's score minus the true one's [N], for scores [N, classes] and truth [N, 1]."""
    right = truth == np.arange(scores.shape[1])
    return np.asarray(np.where(right, -np.inf, scores).max(axis=1) - scores[right])


class Tiles(NamedTuple):
    """N tiles in d state variables. There are K errors: one for each output, or one for a classifier.

    A classifier's error is the lead of the best wrong class over the true one, so it is right where that is
    below 0, and its truth is the number of the true class. Whatever is not known is NaN.
    """

    low: Array
    high: Array
    """[N, d]: the corners."""
    bound: Array
    """[N, K]: no state of the tile has a greater error."""
    sampled: Array
    """[N, K]: the greatest error of a sampled state."""
    witness: Array
    """[N, K, d]: that state."""
    output_low: Array
    output_high: Array
    """[N, outputs]"""
    truth_low: Array
    truth_high: Array
    """[N, K]"""
    blame: Array
    """[N, d]: how much of the bound's slack each variable is estimated to cause, relative to the others."""
    status: NDArray[np.int8]
    """[N]"""

    @staticmethod
    def pending(scene: Description, low: Array, high: Array) -> "Tiles":
        """Tiles with the corners [N, d], of which nothing is known yet."""
        shapes = list(Tiles.shapes(scene).values())[2:-1]
        facts: list[Any] = [np.full((len(low), *shape), np.nan) for shape in shapes]
        return Tiles._make([low, high, *facts, np.zeros(len(low), np.int8)])

    @staticmethod
    def shapes(scene: Description) -> dict[str, tuple[int, ...]]:
        """The shape of one tile's part of each array."""
        d, k, outputs = len(scene.variables), len(scene.errors), len(scene.output_names)
        shapes = (d,), (d,), (k,), (k,), (k, d), (outputs,), (outputs,), (k,), (k,), (d,), ()
        return dict(zip(Tiles._fields, shapes, strict=True))

    @staticmethod
    def joined(parts: "list[Tiles]") -> "Tiles":
        return Tiles._make(map(np.concatenate, zip(*parts, strict=True)))

    def put(self, rows: NDArray[Any] | slice, tiles: "Tiles") -> None:
        for name in self._fields:
            getattr(self, name)[rows] = getattr(tiles, name)

    def at(self, rows: NDArray[Any] | slice) -> "Tiles":
        return Tiles._make(getattr(self, name)[rows] for name in self._fields)
