"""The forward pass of the generators gives the ranges that a backward pass for each neuron does."""

import numpy as np
import pytest
import torch

from tests.random_graphs import RECIPES, random_graph
from zonoscope.engine import class_wins
from zonoscope.engine.cancellation import never_cancel
from zonoscope.engine.domains import generators
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.specs.problem import Problem

STRIDED = (
    "r = Relu(a); c = Conv<strides=[2,3], dilations=[1,2], pads=[2,0,0,3]>(r, W); "
    "s = Relu(c); y = Resize(s, , , S)",
    {"W": (4, 4, 2, 2), "S": [1, 4, 4, 4]},
)
MOVING = [
    STRIDED,
    *(
        each
        for each in RECIPES
        if any(word in each[0] for word in ("Conv", "Pool", "MatMul", "Split")) and "Pad(" not in each[0]
    ),
]


@pytest.mark.parametrize("room", [2**26, 3000], ids=["kept", "recomputed"])
def test_forward_ranges_are_the_backward_ones(room, monkeypatch):
    monkeypatch.setattr(generators, "_TOGETHER", 8)
    monkeypatch.setattr(generators, "_MOST_NUMBERS", room)
    layers = 0
    for seed, recipe in enumerate(MOVING):
        network = read_onnx(random_graph(seed, np.float32, recipe, length=2).SerializeToString())
        centre = np.random.default_rng(seed).normal(size=64)
        radius = 0.2 * (np.arange(64) % 5 > 0)
        state = DEEPZ.propagate(
            Problem(network, class_wins(centre - radius, centre + radius, 0, 64)), SubProblem()
        )
        forward = generators.Generators(state)
        for layer in network.activations:
            backward = torch.stack(state.ranges(layer, torch.arange(network.size(layer))))
            lower, upper, error = forward.ranges(layer, never_cancel)
            torch.testing.assert_close(torch.stack([lower, upper]), backward[:2], rtol=1e-9, atol=1e-9)
            assert ((error > 0) & (error < 1e-8 * (1 + backward[:2].abs().max()))).all()
            layers += 1
    assert layers > len(MOVING)
