"""torch modules: given directly, and exported by both of torch's exporters."""

import tempfile
from pathlib import Path

import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from torch import nn

from tests.onnx_models import assert_agrees
from tests.random_modules import Example, Residual, View, export, modules
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import load_network
from zonoscope.engine.formats.torch_module import network_from_module

SEEDED = settings(derandomize=True, deadline=None, phases=[Phase.generate])


def assert_computes(network, example):
    inputs = torch.randn(3, *example.input_shape[1:], generator=torch.Generator().manual_seed(0))
    expected = example.module(inputs).detach().double()
    torch.testing.assert_close(network(inputs.double().flatten(1)), expected, rtol=1e-4, atol=1e-4)
    assert_agrees(network)


def exported(example, **options):
    with tempfile.TemporaryDirectory() as folder:
        return load_network(export(example, Path(folder, "network.onnx"), **options))


@settings(SEEDED, max_examples=40)
@given(modules(), st.booleans())
def test_the_tracing_exporter(example, dynamic_batch):
    assert_computes(exported(example, dynamo=False, dynamic_batch=dynamic_batch), example)


@settings(SEEDED, max_examples=2)
@given(modules())
def test_the_dynamo_exporter(example):
    assert_computes(exported(example, dynamo=True), example)


def test_the_dynamo_exporter_with_weights_in_a_side_file(tmp_path):
    torch.manual_seed(0)
    block = Residual(nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU6())
    head = nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1), View(), nn.Linear(8, 3, bias=False)
    example = Example(nn.Sequential(block, *head).eval(), (1, 8, 4, 4))
    path = export(example, tmp_path / "network.onnx", dynamo=True)
    assert (tmp_path / "network.onnx.data").stat().st_size > 0
    assert_computes(load_network(path), example)


@settings(SEEDED, max_examples=20)
@given(modules())
def test_a_module_given_directly(example):
    assert_computes(network_from_module(*example), example)


def test_the_module_is_left_as_it_was_and_its_weights_are_kept_exactly():
    module = nn.Sequential(nn.Conv1d(1, 2, 2), nn.BatchNorm1d(2), nn.Dropout(), nn.ReLU().eval())
    before = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    random_state = torch.get_rng_state()
    network = network_from_module(module, (1, 1, 5))
    assert [layer.training for layer in module.modules()] == [True, True, True, True, False]
    assert all(torch.equal(tensor, before[name]) for name, tensor in module.state_dict().items())
    assert torch.equal(torch.get_rng_state(), random_state)
    assert network.nodes[0].operation.weight.flatten().tolist() == module[0].weight.flatten().tolist()


def test_a_float64_module_stays_float64():
    module = nn.Sequential(nn.Conv2d(1, 2, 2), nn.ReLU(), nn.Flatten(), nn.Linear(8, 2)).double()
    inputs = torch.linspace(-1, 1, 9, dtype=torch.float64)[None]
    outputs = network_from_module(module, (1, 1, 3, 3))(inputs)
    torch.testing.assert_close(outputs, module(inputs.reshape(1, 1, 3, 3)), rtol=0, atol=1e-14)


class Branching(nn.Module):
    def forward(self, x):
        return -x if x.sum() > 1000 else x


class Flooring(nn.Module):
    def forward(self, x):
        return x.floor()


class Counting(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return x * self.calls


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (Branching(), "depends on the values of its input"),
        (Counting(), "differs from the module"),
        (nn.Linear(2, 2), r"cannot be exported for an input of shape \[1, 3\]"),
        (Flooring(), "Floor on a computed tensor"),
        ({"weight": torch.zeros(1)}, "expected a torch.nn.Module, but found dict"),
    ],
)
def test_an_unusable_module_is_refused(module, message):
    with pytest.raises(InputError, match=message):
        network_from_module(module, (1, 3))
