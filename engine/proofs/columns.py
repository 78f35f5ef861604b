"""Fixes in bulk, as whole arrays: a batch on its way into a trace, and a copy of all that a trace holds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array, Indices
from ..search.options import Author


class FixBatch(NamedTuple):
    """Fixes of two branches each, for nodes of one input box."""

    nodes: Indices
    targets: Indices
    """[fixes, 2]: the layer and position of the neuron or input."""
    at: Array
    conditions: Indices
    seconds: Array | float
    bounds: Array
    """[2 · fixes, conditions]: each fix's two branches in turn."""
    seen: Array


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
    at: Array
    """Where a bisection cuts. It is NaN for a split, and for a tightening, which has no targets."""
    target_counts: Indices
    targets: Indices
    """Each decision's neurons, end to end, as rows of (layer, position)."""
    authors: tuple[Author, ...]

    @property
    def bisects(self) -> NDArray[np.bool_]:
        """For each decision, as is `tightens`."""
        return ~np.isnan(self.at)

    @property
    def tightens(self) -> NDArray[np.bool_]:
        tightens: NDArray[np.bool_] = self.target_counts == 0
        return tightens

    def bounds_of(self, nodes: Indices) -> Array:
        """[nodes, conditions], for one or more nodes below one root."""
        starts = (self.widths.cumsum() - self.widths)[nodes]
        bounds: Array = self.bounds[starts[:, None] + np.arange(self.widths[nodes[0]])]
        return bounds
