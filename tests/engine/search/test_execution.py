"""The rounding that a proof is said to cover, against onnxruntime."""

import numpy as np
import pytest
import torch

from tests.filed_problems import filed
from tests.onnx_models import model
from tests.random_problems import condition, on_box, samples
from zonoscope.engine import verify
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.proofs.execution import margin_rounding

BODIES = {
    "cancelling": "a = Add(z, big); h = Sub(a, big)",
    "relu": "h = Relu(z)",
    "leaky": "h = LeakyRelu<alpha=0.1>(z)",
    "smooth": "a = Tanh(z); b = Sigmoid(z); h = Mul(a, b)",
    "softmax": "h = Softmax(z)",
    "normalised": "h = LayerNormalization(z, g)",
    "sine": "a = Add(z, big); h = Sin(a)",
}


@pytest.mark.parametrize("name", BODIES)
def test_no_execution_is_further_from_real_arithmetic(name):
    body = f"z = MatMul(x, w); {BODIES[name]}; y = MatMul(h, v)"
    network = read_onnx(model(body, x=(1, 20), w=(20, 8), v=(8, 2), g=(8,), big=[3e4]))
    centre = np.random.default_rng(0).normal(0, 0.3, 20)
    problem = on_box(network, centre - 0.01, centre + 0.01, goal := condition([[1, -1]], [0]))
    points = samples(np.random.default_rng(0), centre - 0.01, centre + 0.01)
    executed = goal.margin(torch.from_numpy(np.stack([network.original(point) for point in points])))
    worst = float((executed - goal.margin(network(torch.from_numpy(points)))).abs().max())
    assert 0 < worst < margin_rounding(problem, DEEPZ.propagate(problem, SubProblem()), goal) < 1e5 * worst


@pytest.mark.parametrize(("margin", "covered"), [(0.5, True), (2e-6, False)])
def test_a_proof_says_whether_it_covers_the_rounding(margin, covered):
    result = verify(filed(margin=margin).problem)
    assert (result.verdict, result.rounding.type, result.rounding.covered) == ("unsat", "float32", covered)
    assert 1e-6 < result.rounding.rounding < 1e-4


def test_only_a_proof_has_one():
    assert verify(filed(margin=-0.1).problem).rounding is None


def test_float64_rounds_less_and_overflow_has_no_bound():
    def rounding(dtype, scale):
        network = read_onnx(model("a = Mul(x, s); y = Div(a, s)", x=(1, 1), dtype=dtype, s=[scale]))
        problem = on_box(network, [1], [1e10], goal := condition([[1]], [0]))
        return margin_rounding(problem, DEEPZ.propagate(problem, SubProblem()), goal)

    assert (
        rounding(np.float64, 1e30) < 1e-3 < rounding(np.float32, 3.0) < np.inf == rounding(np.float32, 1e30)
    )
