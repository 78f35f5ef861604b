"""Easy problems that `auto` must settle: ranges, ties, final activations, twins and flags."""

import itertools

import numpy as np
import pytest
import torch

from tests.onnx_models import model
from tests.verdicts import HIDDEN, problem, settle
from zonoscope.engine import Options, Search, Tactic, Verdict, pose, verify
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib, write_vnnlib

WEIGHTS = {"w": (6, 24), "b": (24,), "v": (24, 24)}


ROOT_CASES = {
    "tanh": ("y = Tanh(s)", {}, "(or (>= Y_0 1.01) (<= Y_0 -1.01))"),
    "a scaled tanh": ("t = Tanh(s); y = Mul(t, k)", {"k": 2.0}, "(or (>= Y_0 2.01) (< Y_0 -2))"),
    "sigmoid": ("y = Sigmoid(s)", {}, "(or (< Y_0 0) (>= Y_0 1.001))"),
    "softmax": ("y = Softmax(s)", {}, "(or (< Y_0 0) (> Y_0 1))"),
    "softplus": ("y = Softplus(s)", {}, "(< Y_0 0)"),
    "elu": ("y = Elu<alpha=2.0>(s)", {}, "(<= Y_0 -2.001)"),
    "relu": ("y = Relu(s)", {}, "(< Y_0 0)"),
    "a sum of relus": ("t = Relu(s); y = MatMul(t, k)", {"k": [[0.3], [0.1], [0.0], [7.0]]}, "(< Y_0 0)"),
    "abs": ("y = Abs(s)", {}, "(< Y_0 0)"),
    "clip": ("y = Clip(s, l, k)", {"l": -0.25, "k": 0.5}, "(or (> Y_0 0.5) (< Y_0 -0.25))"),
    "a scaled clip": (
        "t = Clip(s, l, k); m = Mul(t, n); y = Add(m, k)",
        {"l": -1.0, "k": 1.0, "n": 2.5},
        "(or (> Y_0 3.5) (< Y_0 -1.5))",
    ),
    "a float16 clip": (
        "t = Clip(s, l, k); f = Cast<to=10>(t); y = Cast<to=1>(f)",
        {"l": -1.0, "k": 1.0},
        "(or (> Y_0 1) (< Y_0 -1))",
    ),
    "a clip over its limit": (
        "t = Clip(s, l, k); y = Div(t, k)",
        {"l": 0.0, "k": 6.0},
        "(or (> Y_0 1) (< Y_0 0))",
    ),
    "tanh of a relu": ("t = Relu(s); y = Tanh(t)", {}, "(< Y_0 0)"),
    "hard sigmoid": ("y = HardSigmoid(s)", {}, "(or (> Y_0 1) (< Y_0 0))"),
    "overlapping pools": (
        "t = Clip(s, l, k); i = Reshape(t, n); p = MaxPool<kernel_shape=[3], pads=[1,1]>(i);"
        " y = MaxPool<kernel_shape=[3]>(p)",
        {"l": 0.0, "k": 6.0, "n": [1, 1, 4]},
        "(or (> Y_0 6) (< Y_1 0))",
    ),
}


@pytest.mark.parametrize("name", ROOT_CASES)
def test_what_intervals_prove_needs_no_fix(name):
    ending, constants, unsafe = ROOT_CASES[name]
    data = model(f"{HIDDEN}; {ending}", (1, 6), u=(24, 4), **WEIGHTS, **constants)
    assert settle(problem(data, (-3, 3), unsafe), max_fixes=0).verdict is Verdict.UNSAT


def test_a_tie_is_no_proof_where_the_decimal_lies_below_the_limit():
    """The float nearest to 0.1 is above one tenth, in both types."""
    for dtype in (np.float32, np.float64):
        data = model("y = Min(x, k)", (1, 1), k=0.1, dtype=dtype)
        assert settle(problem(data, (0, 1), "(> Y_0 0.1)")).verdict is Verdict.SAT


@pytest.mark.parametrize(
    ("ending", "unsafe"),
    [
        ("y = Sigmoid(s)", lambda score: f"(>= Y_0 {1 / (1 + np.exp(-score))})"),
        ("t = Tanh(s); y = Mul(t, k)", lambda score: f"(<= Y_0 {-2 * np.tanh(score)})"),
        ("t = Sub(s, limit); y = Relu(t)", lambda score: "(> Y_0 0)"),
    ],
)
@pytest.mark.parametrize(("gap", "verdict"), [(0.01, Verdict.UNSAT), (-0.01, Verdict.SAT)])
def test_a_final_activation_costs_nothing(ending, unsafe, gap, verdict):
    weights = {"x": (1, 2), "w": (2, 24), "b": (24,), "v": (24, 24), "u": [[0.02], [-0.02]] * 12}
    grid = np.array(list(itertools.product(np.linspace(-1, 1, 61), repeat=2)))
    plain = read_onnx(model(f"{HIDDEN}; y = Identity(s)", **weights))
    limit = max(plain.original(point)[0] for point in grid) + gap
    posed = problem(model(f"{HIDDEN}; {ending}", **weights, k=-2.0, limit=limit), (-1, 1), unsafe(limit))
    assert "restated" in posed.network.notes[0]
    assert settle(posed).verdict is verdict
    assert pose(posed.network, posed.property).network.notes == posed.network.notes


@pytest.mark.parametrize("layer", ["Gemm(x, w, b)", "Conv(x, w, b)"])
def test_identical_neurons_cancel_at_the_root(layer):
    random, shape = np.random.default_rng(0), (1, 40) if "Gemm" in layer else (1, 40, 1, 1)
    half, signs = random.normal(size=(30, 40)), np.repeat([[1.0], [-1.0]], 30, axis=0)
    rows = np.vstack([half, half])
    data = model(
        f"g = {layer}; r = Relu(g); f = Flatten(r); y = MatMul(f, v)",
        shape,
        w=(rows.T if "Gemm" in layer else rows[:, :, None, None]).tolist(),
        b=[0.1, -0.2] * 30,
        v=signs.tolist(),
    )
    assert settle(problem(data, (-1, 1), "(>= Y_0 0.001)"), max_fixes=0).verdict is Verdict.UNSAT


@pytest.mark.parametrize(
    ("body", "dtype"),
    [
        ("g = Gemm(x, w); r = Clip(g, l, h); y = MatMul(r, v)", np.float32),
        ("g = Gemm(x, w); r = Relu(g); y = MatMul(r, v)", np.float16),
        (
            "g = Gemm(x, w); r = Tanh(g); k = Gemm(x, w); q = Tanh(k); d = Sub(r, q); y = ReduceSum(d)",
            np.float32,
        ),
    ],
    ids=["clipped", "float16", "two branches"],
)
def test_identical_neurons_cancel_wherever_they_are(body, dtype):
    half = np.random.default_rng(0).normal(size=(40, 6)) / 6
    weights = {"w": np.hstack([half, half]).tolist(), "v": [[1.0]] * 6 + [[-1.0]] * 6, "l": -1.0, "h": 1.0}
    data = model(body, (1, 40), dtype=dtype, **weights)
    assert settle(problem(data, (-1, 1), "(>= Y_0 0.1)"), max_fixes=0).verdict is Verdict.UNSAT


@pytest.mark.parametrize("activation", ["Sigmoid", "Tanh", "Softplus", "Elu", "Softmax"])
@pytest.mark.parametrize(("gap", "verdict"), [(1e-3, Verdict.UNSAT), (-1e-4, Verdict.SAT)])
def test_bisection_bounds_smooth_layers_tightly_and_soundly(activation, gap, verdict):
    """No node's bound may pass the margin of a point in it."""
    data = model(
        f"g = Gemm(x, w, b); r = {activation}(g); y = Gemm(r, v)", (1, 2), w=(2, 6), b=(6,), v=(6, 1)
    )
    grid = torch.cartesian_prod(*[torch.linspace(-2, 2, 401, dtype=torch.float64)] * 2)
    outputs = read_onnx(data)(grid)[:, 0]
    limit = float(outputs.max()) + gap
    result = settle(problem(data, (-2, 2), f"(>= Y_0 {limit})"))
    assert result.verdict is verdict
    for node, bound in enumerate(result.trace.bound[:200]):
        lower, upper = result.trace.subproblem(node).box(result.trace.problem.property)
        inside = ((lower <= grid) & (grid <= upper)).all(dim=1)
        assert not inside.any() or bound <= limit - outputs[inside].max()


def flags(count):
    return [f"(or (= X_{k} 0) (= X_{k} 1))" for k in range(count)]


def one_hot(first, size):
    inputs = range(first, first + size)
    hot = (" ".join(f"(= X_{k} {int(k == on)})" for k in inputs) for on in inputs)
    return f"(or {' '.join(f'(and {each})' for each in hot)})"


GROUPS = {
    "flags": (flags(12), list(itertools.product((0, 1), repeat=12))),
    "one-hot": (
        [one_hot(first, 10) for first in (0, 10, 20, 30)],
        [np.eye(10)[list(on)].ravel() for on in itertools.product(range(10), repeat=4)],
    ),
    "overlapping": (
        [*flags(8), "(or (<= X_0 0) (<= X_1 0))", "(or (>= X_2 1) (>= X_1 1))"],
        [x for x in itertools.product((0, 1), repeat=8) if not (x[0] and x[1]) and (x[1] or x[2])],
    ),
}


@pytest.mark.parametrize(("gap", "verdict"), [(0.001, Verdict.UNSAT), (-0.001, Verdict.SAT)])
@pytest.mark.parametrize(("name", "activation"), list(itertools.product(GROUPS, ["Relu", "Tanh"])))
def test_flags_and_one_hot_groups_get_the_verdict_of_trying_them_all(name, gap, verdict, activation):
    assertions, allowed = GROUPS[name]
    size = len(allowed[0])
    data = model(
        f"g = Gemm(x, w, b); r = {activation}(g); y = Gemm(r, v)", (1, size), w=(size, 8), b=(8,), v=(8, 1)
    )
    highest = max(map(float, read_onnx(data)(torch.tensor(np.array(allowed, float)))))
    posed = problem(data, None, *assertions, f"(>= Y_0 {highest + gap})")
    assert len(posed.property.regions) == 1
    result = settle(posed)
    assert result.verdict is verdict
    assert verdict is Verdict.UNSAT or (result.counterexample.inputs == np.array(allowed)).all(axis=1).any()


def test_flags_inside_each_branch_of_an_or_are_not_multiplied_out():
    data, listed = model("y = ReduceSum(x)", (1, 20)), " ".join(flags(20))
    posed = problem(data, None, f"(or (and {listed} (>= Y_0 20.5)) (and {listed} (<= Y_0 -0.5)))")
    assert [len(region.conditions) for region in posed.property.regions] == [2]
    assert settle(posed).verdict is Verdict.UNSAT


def test_a_violation_between_the_flags_values_is_no_counterexample():
    """Σ min(x, 1 - x) is 0 at every corner, and 3.5 in the middle."""
    data = model("n = Sub(k, x); m = Min(x, n); y = ReduceSum(m)", (1, 7), k=1.0)
    posed = problem(data, None, *flags(7), "(>= Y_0 0.25)")
    again = pose(posed.network, read_vnnlib(write_vnnlib(posed.property)))
    assert settle(again).verdict is Verdict.UNSAT
    explained = verify(posed, Options(Tactic("surgeon"), Search(steps=20), max_fixes=3))
    assert (explained.fixes, explained.counterexample) == (3, None)
    assert min(explained.trace.seen) == pytest.approx(0.25)
