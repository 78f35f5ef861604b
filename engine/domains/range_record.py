"""The ranges that the tightenings of a trace have found, kept so that showing a node repeats no search.

Those that come from a file are its claims. No verdict reads them: see `BoundCache.believes`.
"""

import torch

from .domain import Ranges
from .subproblem import SubProblem

FEWEST_NEURONS = 200
"""A smaller network is tightened again in an instant."""
MOST_BYTES = 2**24
BYTES_A_NEURON = 24


class RangeRecord(dict[SubProblem, dict[int, Ranges]]):
    """For each sub-problem, its ranges by layer. Once it is full it takes no more."""

    def keep(self, sub: SubProblem, ranges: dict[int, Ranges]) -> None:
        ends = torch.cat([torch.stack(list(each)) for each in ranges.values()] or [torch.zeros(3, 0)], dim=1)
        neurons = ends.shape[1]
        fits = (len(self) + 1) * neurons * BYTES_A_NEURON <= MOST_BYTES
        if fits and neurons >= FEWEST_NEURONS and plausible(ends):
            self[sub] = ranges


def plausible(ends: torch.Tensor) -> bool:
    """Whether lower ends, upper ends and errors [3, neurons] are finite and in order."""
    return bool(ends.isfinite().all() and (ends[0] <= ends[1]).all() and (ends[2] >= 0).all())
