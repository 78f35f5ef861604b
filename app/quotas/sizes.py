"""How large a visitor's networks, properties and traces are."""

import sys
from collections.abc import Iterable, Iterator

from ...engine.graph.network import Network
from ...engine.ops import Weighted
from ...engine.proofs.tree import ProofTree
from ...engine.specs.joining import file_bytes
from ...engine.specs.problem import Problem

_NUMBER_BYTES = 8


def weights(network: Network) -> int:
    operations = (node.operation for node in network.nodes)
    return sum(it.weight.numel() for it in operations if isinstance(it, Weighted))


def inequalities(problem: Problem) -> list[int]:
    """For each input box."""
    return [sum(len(each.offsets) for each in region.conditions) for region in problem.property.regions]


def property_numbers(problem: Problem) -> int:
    network, rows = problem.network, inequalities(problem)
    return 2 * network.size(0) * len(rows) + network.size(network.depth) * sum(rows)


def held_bytes(traces: Iterable[ProofTree]) -> Iterator[int]:
    """Roughly, for the first trace, the first two, and so on. What they share is counted once."""
    total, counted = 0, set[ProofTree | Problem | Network]()
    for trace in traces:
        problem, network = trace.problem, trace.problem.network
        if trace not in counted:
            total += sum(map(sys.getsizeof, vars(trace).values()))
        if problem not in counted:
            statement = problem.property.statement
            total += _NUMBER_BYTES * property_numbers(problem) + (len(statement.text) if statement else 0)
        if network not in counted:
            total += _NUMBER_BYTES * weights(network) + file_bytes(network)
        counted |= {trace, problem, network}
        yield total
