"""Affine forms: the rows of a zonotope, each with a bound on its rounding error."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Forms:
    """Quantities q = centre + generators·v ± error, over noise symbols v in [-1, 1].

    Shapes: `centre` and `error` [rows], `generators` [rows, symbols]. Symbols beyond the last column have
    coefficient 0. `error` also exceeds the rounding of any one sum over a row's terms or over rows, which
    is why each operation below may simply double it.

    >>> forms = Forms(np.array([1.0]), np.array([[1.0, -2.0]]), np.zeros(1))
    >>> forms.centre - forms.radius, forms.centre + forms.radius
    (array([-2.]), array([4.]))
    """

    centre: Array
    generators: Array
    error: Array

    @staticmethod
    def none() -> "Forms":
        return Forms(np.zeros(0), np.zeros((0, 0)), np.zeros(0))

    @staticmethod
    def stack(parts: Sequence["Forms"]) -> "Forms":
        """The rows of all the parts, over the symbols of the widest."""
        symbols = max(part.symbols for part in parts)
        return Forms(
            np.concatenate([part.centre for part in parts]),
            np.concatenate([widen(part.generators, symbols) for part in parts]),
            np.concatenate([part.error for part in parts]),
        )

    @property
    def symbols(self) -> int:
        return int(self.generators.shape[1])

    @property
    def radius(self) -> Array:
        radius: Array = np.abs(self.generators).sum(axis=1)
        return radius

    @cached_property
    def used(self) -> Indices:
        """The symbols on which some form depends. In a convolutional network they are few."""
        return np.flatnonzero(self.generators.any(axis=0))

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.centre + self.radius + self.error).all())

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, rows: slice | Indices | list[int]) -> "Forms":
        return Forms(self.centre[rows], self.generators[rows], self.error[rows])

    def __neg__(self) -> "Forms":
        return Forms(-self.centre, -self.generators, self.error)

    def __sub__(self, other: "Forms") -> "Forms":
        symbols = max(self.symbols, other.symbols)
        generators = widen(self.generators, symbols) - widen(other.generators, symbols)
        return Forms(self.centre - other.centre, generators, 2 * (self.error + other.error))

    def on(self, symbols: Indices) -> "Forms":
        """The same forms with only the columns `symbols` of the generators."""
        return Forms(self.centre, self.generators.take(symbols, axis=1), self.error)

    def combine(self, weights: Array) -> "Forms":
        """One form for each row of `weights` [combinations, rows]."""
        return Forms(weights @ self.centre, weights @ self.generators, 2 * np.abs(weights) @ self.error)

    def at(self, points: Array) -> Array:
        """The values [points, rows] at choices of the symbols [points, symbols or more]."""
        return self.centre + points[:, : self.symbols] @ self.generators.T


def widen(matrix: Array, columns: int) -> Array:
    """`matrix` [rows, up to `columns`], with zero columns added on the right."""
    if matrix.shape[1] == columns:
        return matrix
    wide = np.zeros((len(matrix), columns))
    wide[:, : matrix.shape[1]] = matrix
    return wide
