"""Checks that a file's decisions make a forest."""

import numpy as np

from ..debugging.forest import Forest
from ..domain.forms import Indices
from ..errors import InputError
from .fields import damaged

MAX_DEPTH = 2**14 - 1
"""Fixes on one path."""


def grow(roots: int, divided: Indices, branches: Indices) -> Forest:
    """The forest in which each decision in turn gives a leaf so many children."""
    forest = Forest(roots, divided, branches)
    if (early := np.flatnonzero(divided >= forest.first_child)).size:
        raise damaged(f"fix {early[0]} divides sub-problem {divided[early[0]]}, which does not exist yet")
    if (repeated := np.flatnonzero(np.bincount(divided) > 1)).size:
        raise damaged(f"sub-problem {repeated[0]} is divided twice")
    if forest.depth.max() > MAX_DEPTH:
        raise InputError(f"the trace is too deep: the limit is {MAX_DEPTH:,} fixes on one path")
    return forest
