"""What turns a tightened sub-problem's ranges into the one zonotope that bounds a condition."""

from typing import NamedTuple

from torch import Tensor

from ..domains.forms import Array
from ..graph.network import Neuron


class Choice(NamedTuple):
    slopes: dict[int, Tensor]
    """By layer, as `KnownRanges` takes them."""
    weights: Array
    """Of the condition's rows."""
    multipliers: dict[Neuron, float]
    """Of the splits. Any that is missing is 0."""
