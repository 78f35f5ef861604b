"""Plain intervals of a sub-problem, by each operator's own `interval`.

They lose every relation between neurons, but they know that a ReLU is never negative and a maximum is one of
its operands, and they can be exact. So `auto` and a tightening also close the conditions that these prove.
"""

from dataclasses import dataclass
from math import inf

from torch import Tensor

from ..graph.intervals import propagate
from ..ops import Curve
from ..specs.problem import Problem
from ..specs.property import Condition
from .subproblem import SubProblem, clamp_to


@dataclass(frozen=True, eq=False)
class Intervals:
    """Every real execution has each layer in its box. An end that has overflowed is infinite."""

    ends: tuple[Tensor, ...]
    """For each layer, its lower and its upper ends [2, neurons]."""
    defined: bool = True
    """Whether they rule out a pole or NaN. A later function might hide one, but nothing is proved then."""

    def bound(self, condition: Condition) -> float:
        """A sound lower bound of the margin over the box of the outputs."""
        return condition.bound(self.ends[-1]) if self.defined else -inf


def propagate_intervals(problem: Problem, sub: SubProblem) -> Intervals:
    """Sound intervals of every execution in `sub`.

    A split cuts its own neuron's range, and so narrows the later layers, but no earlier one. Tightenings
    play no part. The sums are only examined for exactness where a tie could be a proof.
    """
    network, region = problem.network, problem.property.regions[sub.region]
    ends = propagate(
        network.nodes,
        region.outer_ends(*sub.box(problem.property)),
        region.has_ties,
        lambda tensor, ends: clamp_to(sub.splits_in(network.layer_of[tensor]), ends),
    )
    layers = tuple(ends[tensor] for tensor in network.tensors)
    partial = ((each, layers[k]) for k, each in network.activations.items() if not each.lipschitz)
    defined = all(each.bounded(*own).all() for each, own in partial if isinstance(each, Curve))
    return Intervals(layers, defined)
