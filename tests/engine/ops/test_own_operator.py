"""Activations that only give their function and their inflections."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch

from tests.onnx_models import model
from zonoscope.engine import Activation, InputError, Options, Verdict, register_operator, verify
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.forms.ranges import ranges_problem
from zonoscope.engine.ops import Tanh


class Mish(Activation):
    onnx = ("Mish",)
    inflections = (-2.2563762, 1.4905712)

    def forward(self, x):
        return x * torch.tanh(torch.logaddexp(x, 0 * x))


class HardSwish(Activation):
    inflections = (-3.0, 3.0)

    def forward(self, x):
        return x * (x / 6 + 0.5).clamp(0, 1)


class Square(Activation):
    def forward(self, x):
        return x * x


@dataclass
class Celu(Activation):
    alpha: float = 1.0
    onnx = ("Celu",)

    def forward(self, x):
        return torch.celu(x, self.alpha)


def activation_of(function, inflections=()):
    members = {"onnx": ("Mine",), "inflections": inflections, "forward": lambda self, x: function(x)}
    return type("Mine", (Activation,), members)


def ranges():
    random = np.random.default_rng(0)
    lower = torch.from_numpy(random.normal(size=300) * 10.0 ** random.integers(-3, 4, 300))
    return lower, lower + torch.from_numpy(random.choice([0, 1e-12, 1e-3, 1, 7, 1e4], 300))


@pytest.mark.parametrize("activation", [Mish(), HardSwish(), Square(), Celu(2.0)], ids=lambda each: each.name)
@pytest.mark.parametrize("slope", [None, 0.0, 0.4, -1.0])
def test_the_derived_bounds_hold_the_graph_and_touch_it(activation, slope):
    lower, upper = ranges()
    x = (lower + torch.linspace(0, 1, 2001, dtype=torch.float64)[:, None] * (upper - lower)).clamp(
        lower, upper
    )
    slopes, offset, noise = activation.relax(
        lower, upper, None if slope is None else torch.full_like(lower, slope)
    )
    away, rounding = (
        activation(x) - slopes * x - offset,
        1e-14 * (1 + activation(x).abs() + (slopes * x).abs()).amax(0),
    )
    assert (away.abs() <= noise + rounding).all()
    reached = torch.minimum(away.amax(dim=0), -away.amin(dim=0))
    assert (reached >= 0.99 * noise - rounding)[upper - lower < 10].all()
    low, high = activation.interval(torch.stack([lower, upper]))
    assert ((low <= activation(x)) & (activation(x) <= high)).all()
    points, wide = activation.split_points(lower, upper), upper - lower > 1e-6
    assert ((lower < points) & (points < upper))[wide].all()


def test_they_equal_the_closed_form():
    lower, upper = ranges()
    derived = activation_of(torch.tanh, (0.0,))().relax(lower, upper)
    torch.testing.assert_close(derived.noise, Tanh().relax(lower, upper).noise, rtol=0, atol=1e-9)


@pytest.mark.parametrize("domain", ["box", "deepz", "deeppoly"])
@pytest.mark.parametrize(("limit", "verdict"), [(-0.3089, Verdict.UNSAT), (-0.3088, Verdict.SAT)])
def test_a_dip_is_found(own_code, domain, limit, verdict):
    """Mish has its least value, -0.30884, at -1.1924."""
    register_operator(Mish)
    network = read_onnx(model("a = MatMul(x, W); y = Mish(a)", (1, 2), W=[[3.0], [2.0]]))
    problem = ranges_problem(network, [(-1, 1)] * 2, f"y0 > {limit}", "dip")
    assert verify(problem, Options(domain=domain)).verdict is verdict


def test_a_node_s_attributes_reach_it_and_onnxruntime_judges_it(own_code):
    register_operator(Celu)
    assert read_onnx(model("y = Celu<alpha=2.0>(x)")).activations[0] == Celu(2.0)
    register_operator(type("Wrong", (Square,), {"onnx": ("Softsign",)}))
    with pytest.raises(InputError, match="differs from onnxruntime"):
        read_onnx(model("y = Softsign(x)"))


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (activation_of(torch.tanh), "between convex and concave near 0:"),
        (activation_of(Mish().forward, (-2.2563762,)), "between convex and concave near 1.490571"),
        (activation_of(Mish().forward, (-2.25, 1.4905712)), "between convex and concave near -2.256376"),
        (activation_of(torch.sin, tuple(np.pi * np.arange(-3, 4))), "between convex and concave"),
        (activation_of(lambda x: x + x.sign(), (0.0,)), "jumps near"),
        (activation_of(torch.log), "not finite at -1e-07"),
        (activation_of(torch.tanh, (1.0, 0.0)), "increasing order"),
        (Square, "expected ONNX names"),
        (int, "expected a subclass of Activation"),
    ],
)
def test_one_that_would_be_unsound_is_refused(own_code, kind, cause):
    with pytest.raises(InputError, match=cause):
        register_operator(kind)
