import torch

from zonoscope.engine.graph.network import Node, assemble
from zonoscope.engine.ops import ReLU, Scale, Sum

SHAPE = (1, 2)


def scale(name, factor, source):
    return Node(name, Scale(torch.full((2,), factor, dtype=torch.float64)), (source,), SHAPE)


def relu(name, source):
    return Node(name, ReLU(), (source,), SHAPE)


def add(name, *sources):
    return Node(name, Sum(len(sources)), sources, SHAPE)


INPUTS = torch.tensor([[1.0, -2.0]], dtype=torch.float64)
RESIDUAL = assemble(
    SHAPE,
    [scale("skip", 10, 0), scale("unused", 5, 0), scale("main", -1, 0), relu("relu", 3), add("join", 1, 4)],
)
"""10·x + relu(-x)"""


def test_unused_nodes_are_dropped_and_a_skip_comes_last():
    assert [step.names for step in RESIDUAL.steps] == [("main",), ("relu",), ("skip", "join")]
    assert RESIDUAL(INPUTS).tolist() == [[10, -18]]
    assert [RESIDUAL.bypassed(layer) for layer in range(4)] == [False, True, True, False]


def test_each_activation_reads_the_layer_before_its_own():
    network = assemble(SHAPE, [scale("dense", 2, 0), relu("a", 1), relu("b", 1), add("join", 2, 3)])
    assert list(network.activations) == [1, 3]
    assert all(network.nodes[network.tensors[k]].inputs == (network.tensors[k],) for k in network.activations)
    assert network(INPUTS).tolist() == [[4, 0]]


def test_a_network_of_no_nodes_is_the_identity():
    network = assemble(SHAPE, [])
    assert (network.depth, network(INPUTS).tolist()) == (1, INPUTS.tolist())


def test_a_run_can_replace_the_activations():
    assert RESIDUAL.run([INPUTS], lambda layer, x: x + layer)[-1].tolist() == [[10, -17]]


def test_pulling_back_adds_where_paths_join():
    def through(tensor, node, rows):
        return [rows] if isinstance(node.operation, ReLU) else node.operation.transpose(rows)

    assert RESIDUAL.pull_back({len(RESIDUAL.nodes): INPUTS}, through).tolist() == [[9, -18]]
