"""Torch modules with convolutions, pooling, smooth activations and softmax stay inside their zonotopes."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import Phase, given, settings, strategies
from torch import nn

from tests import reference
from tests.random_modules import Example, export, modules
from tests.random_problems import condition, on_box, random_leaves, samples, tensor
from zonoscope.engine.domains.bounds import bound_conditions
from zonoscope.engine.domains.points import Runner
from zonoscope.engine.formats.load import load_network


def assert_inside_its_zonotopes(example: Example, path, seed: int, radius: float, dynamo=False) -> None:
    """The module's own outputs, and the hidden layers on the way to them, under a few random fixes."""
    random, network = np.random.default_rng(seed), load_network(export(example, path, dynamo=dynamo))
    module, outputs = copy.deepcopy(example.module).double(), network.size(network.depth)
    centre = random.normal(size=network.size(0))
    goal = condition(random.normal(size=(1, outputs)), [0])
    problem = on_box(network, centre - radius, centre + radius, goal)
    checked = 0
    for sub, state in random_leaves(random, problem, 2).items():
        inputs = tensor(samples(random, *reference.box(problem, sub), 60))
        with torch.no_grad():
            own = module(inputs.reshape(-1, *example.input_shape[1:]))
        values = network.run([inputs])
        layers = [values[k].numpy() for k in network.tensors]
        if not (inside := reference.belongs(problem, sub, layers)).any():
            continue
        assert not state.empty
        for layer, relaxation in state.relaxations.items():
            assert (layers[layer][inside] >= (relaxation.lower - relaxation.error).numpy()).all()
            assert (layers[layer][inside] <= (relaxation.upper + relaxation.error).numpy()).all()
        (bound,) = bound_conditions(state, [goal])
        assert bound.value <= goal.margin(values[-1][inside]).min()

        # The exporter rounds constants to float32, so the module is within that of the file.
        forms = state.neurons(network.depth, torch.arange(outputs))
        assert reference.distance(own[inside][0].numpy(), forms, state.constraints, state.symbols()) < 1e-5

        # A point of the last abstraction, run forward, lands where the backward pass says.
        symbols = state.inside if sub.splits else random.uniform(-1, 1, state.symbols())
        reached = Runner(state).run(tensor(symbols[None]), torch.tensor([network.depth]))[-1][0]
        assert reached.numpy() == pytest.approx(forms.at(symbols[None])[0], abs=1e-6)
        checked += 1
    assert checked


@given(example=modules(), seed=strategies.integers(0, 999), radius=strategies.sampled_from([0.5, 0.02, 3]))
@settings(max_examples=30, phases=[Phase.generate])
def test_random_modules(tmp_path_factory, example, seed, radius):
    assert_inside_its_zonotopes(example, tmp_path_factory.mktemp("module") / "network.onnx", seed, radius)


@given(example=modules(), seed=strategies.integers(0, 999))
@settings(max_examples=2, phases=[Phase.generate])
def test_random_modules_from_the_dynamo_exporter(tmp_path_factory, example, seed):
    assert_inside_its_zonotopes(
        example, tmp_path_factory.mktemp("module") / "network.onnx", seed, 0.5, dynamo=True
    )


@pytest.mark.parametrize("radius", [0, 1e-9, 0.3, 30])
@pytest.mark.parametrize("pooling", [nn.MaxPool2d(2), nn.AvgPool2d(2)], ids=["max", "average"])
def test_a_module_with_every_kind_of_activation(tmp_path, pooling, radius):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        image = nn.Conv2d(1, 2, 2), nn.LeakyReLU(0.1), nn.Conv2d(2, 2, 1), nn.ReLU(), pooling, nn.Flatten()
        flat = nn.Linear(8, 4), nn.Tanh(), nn.Linear(4, 4), nn.Sigmoid(), nn.Linear(4, 3), nn.Softmax(dim=1)
    example = Example(nn.Sequential(*image, *flat).eval(), (1, 1, 5, 5))
    assert_inside_its_zonotopes(example, tmp_path / "network.onnx", 0, radius)
