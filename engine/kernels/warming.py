"""Loading the compiled kernels ahead of a timed run."""

from functools import cache

import numpy as np
import torch

from ..cancellation import never_cancel
from ..domains.deepz import DEEPZ
from ..domains.subproblem import SubProblem
from ..graph.network import Network, Node
from ..ops import ReLU
from ..specs.problem import Problem
from ..specs.property import class_wins
from .bisecting import Bisector
from .splitting import Splitter


@cache
def warm_up() -> None:
    """Bound a tiny problem in both ways. The first call on a machine compiles, and later ones load."""
    corner = torch.ones(2, dtype=torch.float64)
    problem = Problem(Network((2,), (Node("", ReLU(), (0,), (2,)),)), class_wins(-corner, corner, 0, 2))
    state, conditions = DEEPZ.propagate(problem, SubProblem()), problem.property.regions[0].conditions
    Splitter.of(state, conditions, never_cancel).start(never_cancel)
    box = np.ones((1, 2))
    Bisector.of(state, conditions, never_cancel).bound(-box, box, np.full((1, 1), -np.inf), never_cancel)
