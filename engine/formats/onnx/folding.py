"""Folds constant shifts into the bias of the operation before them, where that changes no number."""

from collections import Counter
from dataclasses import replace

from ...graph.network import Network, Node
from ...ops import Linear, Sum


def fold_biases(network: Network) -> Network:
    """Merge each shift into a linear node that has no bias and that nothing else reads."""
    readers = Counter(source for node in network.nodes for source in node.inputs)
    nodes: list[Node] = []
    renumbered = [0]
    for tensor, node in enumerate(network.nodes, start=1):
        shift = node.operation
        follows = tensor > 1 and node.inputs == (tensor - 1,) and readers[tensor - 1] == 1
        if follows and isinstance(shift, Sum) and shift.bias is not None:
            host = nodes[-1]
            if isinstance(host.operation, Linear) and host.operation.bias is None:
                kept = {key: getattr(host, key) for key in ("name", "inputs", "composite", "largest")}
                operation = replace(host.operation, bias=shift.bias)
                nodes[-1] = replace(node, operation=operation, folded=(node.name,), **kept)
                renumbered.append(len(nodes))
                continue
        nodes.append(node.renumbered(renumbered.__getitem__))
        renumbered.append(len(nodes))
    return replace(network, nodes=tuple(nodes))
