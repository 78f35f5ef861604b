"""Loading the compiled kernels ahead of a timed run."""

from functools import cache

import numpy as np
import torch

from ..cancellation import never_cancel
from ..domains.deepz import DEEPZ
from ..domains.forms import Forms
from ..domains.polygon import project
from ..domains.subproblem import SubProblem
from ..graph.network import Network, Node
from ..ops import ReLU
from ..specs.problem import Problem
from ..specs.property import class_wins
from .batched import BatchedDeepZ
from .bisecting import Bisector
from .semidefinite import Semidefinite
from .splitting import Splitter


@cache
def warm_up() -> None:
    """Bound a tiny problem in every way. The first call on a machine compiles, and later ones load."""
    corner = torch.ones(2, dtype=torch.float64)
    problem = Problem(Network((2,), (Node("", ReLU(), (0,), (2,)),)), class_wins(-corner, corner, 0, 2))
    state, conditions = DEEPZ.propagate(problem, SubProblem()), problem.property.regions[0].conditions
    splitter = Splitter.of(state, conditions, never_cancel)
    splitter.trials([splitter.start(never_cancel)[0]], first := np.zeros(1, np.intp), never_cancel)
    if relaxation := Semidefinite.of(tuner := splitter.tuner):
        relaxation.solve(tuner.goals, tuner.fresh(first, first + 1), never_cancel)
    box, plane = np.ones((1, 2)), Forms(np.ones(2), np.eye(2), np.zeros(2))
    project(plane, plane)
    BatchedDeepZ(problem.network, box[0]).outputs(box)
    Bisector.of(state, conditions, never_cancel).bound(-box, box, np.full((1, 1), -np.inf), never_cancel)
