"""Whether two problems are the very same: the same numbers in the same places, under whatever names."""

from ..graph.network import Network, same_operation
from ..specs.problem import Problem
from ..specs.property import differing_part


def difference(first: Problem, second: Problem) -> str | None:
    """The first part in which they differ: "network", "input box" or "conditions"."""
    if not same_network(first.network, second.network):
        return "network"
    part = differing_part(first.property, second.property)
    return "input box" if part == "boxes" else part


def same_network(first: Network, second: Network) -> bool:
    return (first.size(0), len(first.nodes)) == (second.size(0), len(second.nodes)) and all(
        one.inputs == other.inputs and same_operation(one.operation, other.operation)
        for one, other in zip(first.nodes, second.nodes, strict=True)
    )
