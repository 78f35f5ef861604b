"""Bounds and attacks in an L1 or L2 ball, against scipy's optimisers and against onnxruntime."""

import numpy as np
import pytest
import torch
from scipy.optimize import linprog, minimize

from tests.onnx_models import model
from zonoscope.engine import Options, Run, Verdict, check, verify
from zonoscope.engine.domains.balls import BallInBox
from zonoscope.engine.domains.forms import Forms
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.forms.robustness import Robustness

INPUTS = 12


def least(ball, weights):
    """The least of weights·(x - centre), by a linear program or by SLSQP."""
    lower, upper = ball.shift - ball.half, ball.shift + ball.half
    if ball.norm == 1:
        ends = [(0, end) for end in (*upper, *-lower)]
        return linprog(np.r_[weights, -weights], np.ones((1, 2 * INPUTS)), [ball.radius], bounds=ends).fun
    inside = {"type": "ineq", "fun": lambda x: ball.radius**2 - x @ x}
    return minimize(
        weights.dot, np.zeros(INPUTS), bounds=np.c_[lower, upper], constraints=inside, tol=1e-12
    ).fun


@pytest.mark.parametrize("norm", [1, 2])
def test_a_form_gets_its_least_value_over_the_ball_and_the_box(norm):
    random = np.random.default_rng(norm)
    for radius in (0.1, 0.7, 2, 30):
        half, weights = random.uniform(0.1, 1, INPUTS), random.normal(size=INPUTS)
        ball = BallInBox(norm, radius, half * random.choice([-1, -0.3, 0, 1], INPUTS), half, 0)
        found = ball.shrunk(Forms(np.array([weights @ ball.shift]), (weights * half)[None], np.zeros(1)))
        exact, bound = least(ball, weights), (found.centre - found.radius)[0]
        assert exact - 1e-3 <= bound <= exact + 1e-7
        point = ball.shift + half * ball.minimisers(weights[None])[0]
        assert np.linalg.norm(point, norm) < radius
        assert weights @ point <= exact * 0.98


@pytest.mark.parametrize("norm", [1, 2])
def test_no_bound_passes_a_real_margin_in_the_ball_whatever_is_split(norm):
    body = "a = Gemm(x, u, b); h = Relu(a); c = Gemm(h, v); g = Relu(c); y = Gemm(g, w)"
    network = read_onnx(model(body, (1, INPUTS), u=(INPUTS, 10), b=(10,), v=(10, 10), w=(10, 2)))
    random = np.random.default_rng(0)
    centre = random.random(INPUTS).round(1)
    label, verdicts = int(network.original(centre).argmax()), []
    for radius in np.array([0.05, 0.2, 0.35, 0.5, 2]) * (3 - norm):
        problem = Robustness(tuple(centre), radius, label, norm=norm).problem(network, "")
        moves = random.normal(size=(20000, INPUTS)) ** (5 if norm == 1 else 1)
        points = (centre + radius * moves / np.linalg.norm(moves, norm, axis=1, keepdims=True)).clip(0, 1)
        scores = network(torch.from_numpy(points))
        result = verify(problem, Options(max_fixes=12))
        assert result.bound <= float((scores[:, label] - scores[:, 1 - label]).min())
        assert Run(problem).node().bound <= result.bound
        if found := result.counterexample:
            assert np.linalg.norm(found.inputs - centre, norm) <= radius
            assert network.original(found.inputs).argmax() != label
        elif result.verdict is Verdict.UNSAT:
            assert check(result.trace).verdict is Verdict.UNSAT
        verdicts.append(result.verdict)
    assert (verdicts[0], verdicts[-1]) == (Verdict.UNSAT, Verdict.SAT)
