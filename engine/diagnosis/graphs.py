"""The abstraction dependency graph of a sub-problem and the tree of a trace, as networkx graphs."""

from typing import TYPE_CHECKING

from ..domains.abstractions import Abstractions
from ..proofs.snapshot import TreeSnapshot
from .records import Diagnosis

if TYPE_CHECKING:  # A run that asks for no graph does not wait for the import.
    import networkx as nx


def dependency_graph(state: Abstractions, diagnosis: Diagnosis) -> "nx.DiGraph[str]":
    """Pre → a0 → f0 → a1 → … → ¬Post. A skip connection is an edge from an abstraction to a later step."""
    import networkx as nx

    network = state.network
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_node("Pre", kind="property")
    for layer in range(network.depth + 1):
        graph.add_node(
            f"a{layer}",
            kind="abstraction",
            layer=layer,
            neurons=network.size(layer),
            safety=str(diagnosis.safety[layer]),
            critical=layer == diagnosis.critical,
        )
        graph.add_edge(f"f{layer - 1}" if layer else "Pre", f"a{layer}")
    for layer, step in enumerate(network.steps):
        graph.add_node(
            f"f{layer}",
            kind="step",
            layer=layer,
            operation=step.activation.name if step.activation else "linear",
            undecided=len(state.unstable(layer)) if step.activation else 0,
            root_cause=layer == diagnosis.root_cause,
        )
        sources = sorted({layer, *network.step_graph.predecessors(layer + 1)})
        graph.add_edges_from((f"a{source}", f"f{layer}") for source in sources)
    graph.add_node("¬Post", kind="property")
    graph.add_edge(f"a{network.depth}", "¬Post")
    return graph


def tree_graph(snapshot: TreeSnapshot) -> "nx.DiGraph[int]":
    """An edge leads from each divided node to each of its branches."""
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(
        (node, {"status": snapshot.status(node).value, "bound": snapshot.trace.bound[node]})
        for node in range(snapshot.size)
    )
    for made in map(snapshot.trace.decision, range(snapshot.fixes)):
        fix, author = made.fix, made.author
        graph.add_node(
            made.node,
            fix=fix.kind,
            neurons=tuple(map(tuple, fix.neurons)),
            by="hand" if author.by_hand else author.name,
        )
        graph.add_edges_from((made.node, child) for child in made.children)
    return graph
