"""Loading the compiled kernels ahead of a timed run."""

from functools import cache

import numpy as np
import torch

from ..checkpoint import carry_on
from ..domain.deepz import abstract
from ..domain.subproblem import SubProblem
from ..model.activations import ReLU
from ..model.network import Network, Node
from ..model.problem import Problem
from ..model.property import class_wins
from .bisecting import Bisector
from .splitting import Splitter


@cache
def warm_up() -> None:
    """Bound a tiny problem in both ways. The first call on a machine compiles, and later ones load."""
    corner = torch.ones(2, dtype=torch.float64)
    problem = Problem(Network((2,), (Node("", ReLU(), (0,), (2,)),)), class_wins(-corner, corner, 0, 2))
    state, conditions = abstract(problem, SubProblem()), problem.property.regions[0].conditions
    Splitter.of(state, conditions, carry_on).start(carry_on)
    box = np.ones((1, 2))
    Bisector.of(state, conditions, carry_on).bound(-box, box, np.full((1, 1), -np.inf), carry_on)
