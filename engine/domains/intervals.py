"""The interval domain of a sub-problem.

Neither domain holds the other: a box loses every relation between neurons, but it knows that a ReLU is never
negative. So `auto` and a tightening also close the conditions that intervals prove.
"""

from dataclasses import dataclass

from torch import Tensor

from ..graph.intervals import propagate
from ..specs.problem import Problem
from ..specs.property import Condition
from .abstractions import clamp_to
from .subproblem import SubProblem


@dataclass(frozen=True, eq=False)
class Intervals:
    """Every real execution has each layer in its box. An end that has overflowed is infinite."""

    ends: tuple[Tensor, ...]
    """For each layer, its lower and its upper ends [2, neurons]."""

    def bound(self, condition: Condition) -> float:
        """A sound lower bound of the margin over the box of the outputs."""
        return condition.bound(self.ends[-1])


def propagate_intervals(problem: Problem, sub: SubProblem) -> Intervals:
    """Sound intervals of every execution in `sub`.

    A split cuts its own neuron's range at 0, and so narrows the later layers, but no earlier one. Tightenings
    play no part. The sums are only examined for exactness where a tie could be a proof.
    """
    network, region = problem.network, problem.property.regions[sub.region]
    ends = propagate(
        network.nodes,
        region.outer_ends(*sub.box(problem.property)),
        region.has_ties,
        lambda tensor, ends: clamp_to(sub.phases_in(network.layer_of[tensor]), ends),
    )
    return Intervals(tuple(ends[tensor] for tensor in network.tensors))
