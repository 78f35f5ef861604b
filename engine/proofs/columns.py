"""Fixes in bulk, as whole arrays: a batch on its way into a trace, and a copy of all that a trace holds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array, Indices
from .settings import Author


class FixBatch(NamedTuple):
    """Fixes of k splits each, for nodes of one input box, with what is known of their branches."""

    nodes: Indices
    """[fixes]"""
    targets: Indices
    """[fixes, k, 2]: the layer and position of each split."""
    at: Array
    """[fixes, k]"""
    conditions: Indices
    """[fixes]: the condition that each was chosen for."""
    bounds: Array
    """[branches, conditions]: the branches of each fix in turn."""
    seen: Array
    """[branches]: the smallest margin of a real input found in each."""


@dataclass(frozen=True, eq=False)
class Columns:
    """A trace's tree as whole arrays. The roots come first, then the children of each decision in turn."""

    widths: Indices
    """For each node, how many conditions it has."""
    bounds: Array
    """Each node's bounds, end to end."""
    seen: Array
    divided: Indices
    """For each decision, as are the fields below, the node that it divides."""
    branches: Indices
    author: Indices
    """An index into `authors`."""
    condition: Indices
    seconds: Array
    target_counts: Indices
    """How many splits it makes. A tightening makes none."""
    targets: Indices
    """[splits, 2]: the layer and position of each decision's splits, end to end."""
    at: Array
    """[splits]"""
    authors: tuple[Author, ...]

    @property
    def first_target(self) -> Indices:
        """For each decision, where its splits start in `targets`."""
        return np.asarray(self.target_counts.cumsum() - self.target_counts)

    @property
    def bisects(self) -> NDArray[np.bool_]:
        """For each decision, whether it splits one input."""
        bisects = self.target_counts == 1
        bisects[bisects] = self.targets[self.first_target[bisects], 0] == 0
        return np.asarray(bisects)

    @property
    def tightens(self) -> NDArray[np.bool_]:
        tightens: NDArray[np.bool_] = self.target_counts == 0
        return tightens

    def bounds_of(self, nodes: Indices) -> Array:
        """[nodes, conditions], for one or more nodes below one root."""
        starts = (self.widths.cumsum() - self.widths)[nodes]
        bounds: Array = self.bounds[starts[:, None] + np.arange(self.widths[nodes[0]])]
        return bounds
