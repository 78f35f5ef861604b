"""The pictures of one activation and of one term of a product, against numpy's own functions."""

import itertools
import math

import numpy as np
import pytest

from tests.onnx_models import model
from tests.random_problems import chain, condition, dense, on_box
from zonoscope.engine.diagnosis.projection.neuron import neuron_picture
from zonoscope.engine.diagnosis.projection.product import product_picture
from zonoscope.engine.diagnosis.terms import costliest_term
from zonoscope.engine.diagnosis.unbounded import Cause, first_unbounded
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.graph.network import Neuron
from zonoscope.engine.ops import Exp, Jump, Log, Power, Sine, Tanh
from zonoscope.engine.proofs.bound_cache import BoundCache

ROOT = SubProblem()


def pictured(function, lower, upper):
    problem = on_box(chain(dense([[1]]), function), [lower], [upper], condition([[1]], [0]))
    cache = BoundCache(problem)
    picture = neuron_picture(cache, ROOT, 0, Neuron(1, 0), None, magnify=True)
    return picture, first_unbounded(cache.abstractions(ROOT))


@pytest.mark.parametrize(
    ("function", "true", "lower", "upper"),
    [
        (Sine(), np.sin, 1000, 1000.5),
        (Sine(), np.sin, -30, 30),
        (Exp(), np.exp, 0, 40),
        (Exp(), np.exp, 20, 20.01),
        (Tanh(), np.tanh, 0.5, 0.51),
        (Power(0.5), np.sqrt, 0.001, 2),
        (Power(-1), np.reciprocal, -2, -0.01),
    ],
)
def test_a_curve_lies_between_its_two_lines_which_fill_the_frame(function, true, lower, upper):
    picture, unbounded = pictured(function, lower, upper)
    corners, frame, points = picture.placed(picture.parallelogram), picture.frame, np.vstack(picture.curve)
    xs, ys = points[(lower <= points[:, 0]) & (points[:, 0] <= upper)].T
    height = frame.top - frame.bottom
    assert unbounded is None and len(xs) > 100
    assert ys == pytest.approx(picture.placed(np.column_stack([xs, true(xs)]))[:, 1], abs=1e-6 * height)
    assert (np.interp(xs, *corners[:2].T) <= ys + 1e-6 * height).all()
    assert (ys <= np.interp(xs, *corners[[3, 2]].T) + 1e-6 * height).all()
    assert frame.holds(corners) and upper - lower > 0.7 * (frame.right - frame.left)
    assert corners[3, 1] - corners[0, 1] > 0.02 * height


@pytest.mark.parametrize(
    ("function", "lower", "upper", "cause", "pieces"),
    [
        (Power(-1), -1, 2, Cause.POLE, 2),
        (Log(), -1, 2, Cause.DOMAIN, 1),
        (Power(0.5), -3, -1, Cause.DOMAIN, 1),
        (Exp(), 0, 1000, Cause.OVERFLOW, 1),
    ],
)
def test_a_range_with_no_bound_has_its_cause_and_a_finite_picture(function, lower, upper, cause, pieces):
    picture, unbounded = pictured(function, lower, upper)
    assert (unbounded.neuron, unbounded.cause, picture.noise) == (Neuron(1, 0), cause, math.inf)
    assert len(picture.curve) == pieces
    assert np.isfinite(picture.frame).all() and picture.frame.holds(np.vstack(picture.curve))
    assert picture.frame.left < lower < upper < picture.frame.right


def test_no_line_crosses_a_jump():
    picture, _ = pictured(Jump(-1, 0, 1), -1, 2)
    assert [set(piece[:, 1]) for piece in picture.curve] == [{-1}, {1}]
    assert picture.jump.tolist() == [[0, 0], [0, -1], [0, 1]]


def test_a_factor_of_a_matrix_product_is_shown_with_the_term_that_costs_most():
    """[x₀ x₁] times [[x₂ x₃], [x₄ x₅]]. x₂ is wider than x₃, but the second result weighs far more."""
    body = "a, b = Split <axis = 1> (x, sizes); m = Reshape(b, shape); y = MatMul(a, m)"
    network = read_onnx(model(body, x=(1, 6), sizes=[2, 4], shape=[2, 2]))
    lower, upper = [1, 0, -2, 3, 0, 0], [2, 1, 2, 4, 1, 0.5]
    cache = BoundCache(on_box(network, lower, upper, condition([[1, 10]], [0])))
    layer = min(network.activations)
    term = costliest_term(cache.abstractions(ROOT), cache.bounds(ROOT)[0], Neuron(layer, 0))
    picture = product_picture(cache, ROOT, 0, term, None)
    assert (term.result.position, picture.summands) == (1, 2)
    assert set(map(tuple, picture.corners.round(9))) == set(itertools.product([1, 2], [3, 4]))
    assert picture.errors == pytest.approx([0.25, -0.25, 0.25, -0.25])
    assert picture.noise == pytest.approx(0.25 + 0.5 * 0.25)
    assert len(picture.levels) > 3
    for level, curves in picture.levels.items():
        assert all(curve.prod(axis=1) == pytest.approx(level, abs=1e-6) for curve in curves)
    for share, shade in zip((0.25, 0.5, 0.75), picture.shades, strict=True):
        assert np.abs((np.vstack(shade.rings) - [1.5, 3.5]).prod(axis=1)).min() == pytest.approx(share / 4)
