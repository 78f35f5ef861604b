import pytest
import torch

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import pose
from zonoscope.engine.graph.network import Node, assemble
from zonoscope.engine.ops import ReLU, Select
from zonoscope.engine.specs.property import class_wins


def wide_network(width, layers):
    nodes = [Node("spread", Select(torch.zeros(1, dtype=torch.long).expand(width), 1), (0,), (width,))]
    nodes += [Node("relu", ReLU(), (k + 1,), (width,)) for k in range(layers)]
    return assemble((1,), [*nodes, Node("pick", Select(torch.arange(2), width), (layers + 1,), (2,))])


def test_a_problem_that_would_not_fit_in_memory_is_refused_before_any_work():
    property = class_wins([0], [1], 0, 2)
    assert pose(wide_network(50_000, 16), property).network.depth == 18
    with pytest.raises(InputError, match=r"too large.*40 activation layers.*limit is 8 GiB"):
        pose(wide_network(1_000_000, 40), property)
