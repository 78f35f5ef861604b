"""The verdicts of the forms, against onnxruntime on a grid."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto

from tests.onnx_models import build, model
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import pose
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib
from zonoscope.engine.forms.agreement import Agreement
from zonoscope.engine.forms.monotone import Monotone
from zonoscope.engine.forms.output_range import OutputRange
from zonoscope.engine.forms.radius import find_radii
from zonoscope.engine.forms.robustness import Preparation, Robustness, robustness_of
from zonoscope.engine.forms.saved import box_form_of, form_claim
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.traces import read_trace, trace_bytes

BOX = ((-1.0, 1.0), (-0.5, 1.0))
SIDE = 81
GRID = np.stack(np.meshgrid(*(np.linspace(*ends, SIDE) for ends in BOX), indexing="ij"), axis=-1)
OPTIONS = Options(Tactic("auto"), timeout=60)


@cache
def file(seed, noise=0.0, ending="Identity"):
    """Its y0 rises with x0, and its y1 goes both ways."""
    random = np.random.default_rng(seed)
    u, b, v = (random.normal(size=shape) for shape in ((2, 5), 5, (5, 2)))
    u[0], v[:, 0] = abs(u[0]), abs(v[:, 0])
    v[:, 1] = abs(v[:, 1]) * [1, -1, 1, -1, -1]
    u = u + noise * random.normal(size=u.shape)
    weights = {name: each.astype(np.float32) for name, each in {"u": u, "b": b / 2, "v": v}.items()}
    return model(f"a = Gemm(x, u, b); h = Relu(a); s = MatMul(h, v); y = {ending}(s)", x=("n", 2), **weights)


def run(data, points=GRID):
    (outputs,) = onnxruntime.InferenceSession(data).run(None, {"x": np.float32(points).reshape(-1, 2)})
    return outputs.reshape(points.shape)


def verdict(form, *files):
    return verify(form.problem([read_onnx(data) for data in files], ""), OPTIONS).verdict


@pytest.mark.parametrize(("input", "output", "rising", "cells"), [(1, 0, False, None), (0, 1, True, 8)])
def test_monotone_holds_just_above_the_worst_change_and_fails_just_below(input, output, rising, cells):
    values = np.moveaxis(run(file(1))[..., output], input, 0) * (1 if rising else -1)
    worst = max(float((values[:-k] - values[k:]).max()) for k in range(1, (cells or SIDE - 1) + 1))
    step = cells and cells * (BOX[input][1] - BOX[input][0]) / (SIDE - 1)
    assert worst > 0.01
    assert verdict(Monotone(BOX, input, output, rising, 1.1 * worst, step), file(1)) is Verdict.UNSAT
    assert verdict(Monotone(BOX, input, output, rising, 0.9 * worst, step), file(1)) is Verdict.SAT


@pytest.mark.parametrize(("output", "rising"), [(0, True), (0, False), (1, True)])
def test_the_automatic_tolerance_gives_the_verdict_of_plain_monotonicity(output, rising):
    holds = (np.diff(run(file(1))[..., output], axis=0) * (1 if rising else -1)).min() > -1e-6
    assert holds == (output == 0 and rising)
    form = Monotone(BOX, 0, output, rising)
    form = replace(form, tolerance=form.sampled(read_onnx(file(1))).tolerance())
    assert verdict(form, file(1)) is (Verdict.UNSAT if holds else Verdict.SAT)


def test_the_automatic_tolerance_does_not_cover_a_shallow_dip_that_sampling_sees():
    data = model("h = Relu(x); a = Mul(h, w); b = Mul(x, d); y = Sub(a, b)", x=(1, 1), w=[1.0], d=[0.001])
    form = Monotone(((-1.0, 1.0),), 0, 0)
    assert 0 < form.sampled(read_onnx(data)).tolerance() < 0.001


@pytest.mark.parametrize("output", [None, 0])
def test_agreement_holds_just_above_the_largest_difference_and_fails_just_below(output):
    files = file(2), file(2, noise=0.1)
    worst = float(abs(run(files[0]) - run(files[1]))[..., slice(None) if output is None else output].max())
    assert Agreement(BOX, 0, output).sampled(list(map(read_onnx, files))) == pytest.approx(worst, rel=0.1)
    assert verdict(Agreement(BOX, 1.1 * worst, output), *files) is Verdict.UNSAT
    for order in (files, files[::-1]):
        assert verdict(Agreement(BOX, 0.9 * worst, output), *order) is Verdict.SAT


def test_an_output_range_is_of_the_file_even_where_the_open_problem_lacks_its_last_activation():
    data = file(3, ending="Sigmoid")
    low, high = (float(extreme(run(data)[..., 1])) for extreme in (np.min, np.max))
    slack = (high - low) / 20
    posed = OutputRange(BOX, 1, low - slack, high + slack).problem([read_onnx(data)], "")
    assert posed.network.notes and verify(posed, OPTIONS).verdict is Verdict.UNSAT
    assert OutputRange(BOX, 1, None, None).sampled(posed.network) == pytest.approx((low, high), abs=slack)
    for ends in ((low + slack, None), (None, high - slack)):
        assert verify(OutputRange(BOX, 1, *ends).problem(posed.networks, ""), OPTIONS).verdict is Verdict.SAT


@pytest.mark.parametrize(
    ("norm", "preparation"),
    [(1, Preparation((0.5,), (0.25,), None)), (2, Preparation((0.5,), (0.25, 0.5), (0.0, 1.0)))],
)
def test_a_ball_is_robust_just_inside_the_nearest_other_class(norm, preparation):
    data = model("h = Relu(x); y = Gemm(h, w, b)", x=("n", 2), w=[[1.0, 0], [1.5, 0]], b=[0, 1.0])
    network, pixels = read_onnx(data), np.array(list(itertools.product(np.linspace(0, 1, 401), repeat=2)))
    classes = run(data, (pixels - 0.5) / preparation.deviation).argmax(axis=1)
    form = Robustness((0.9, 0.8), 0, 0, preparation, norm=norm)
    form = replace(form, label=form.predicted(network))
    nearest = float(np.linalg.norm(pixels[classes != form.label] - form.centre, norm, axis=1).min())
    inside, outside = (replace(form, radius=share * nearest) for share in (0.95, 1.02))
    assert verify(inside.problem(network, ""), OPTIONS).verdict is Verdict.UNSAT
    assert verify(outside.problem(network, ""), OPTIONS).verdict is Verdict.SAT
    assert verify(replace(inside, norm=math.inf).problem(network, ""), OPTIONS).verdict is Verdict.SAT


@pytest.mark.parametrize(("norm", "exact"), [(math.inf, 1 / 7), (2, 1 / 5), (1, 1 / 4)])
def test_the_radius_of_a_linear_classifier_is_its_margin_over_the_dual_norm(norm, exact):
    network = read_onnx(model("y = Gemm(x, w, b)", x=(1, 2), w=[[3.0, 0], [4, 0]], b=[1.0, 0]))
    form = Robustness((0.0, 0.0), 0, 0, Preparation(pixel_range=None), norm=norm)
    radii = find_radii(network, form, OPTIONS, step=0.03)
    assert radii.verified < exact < radii.attacked == pytest.approx(radii.verified + 0.03)


@pytest.mark.parametrize("norm", [math.inf, 2])
def test_robustness_of_a_file_that_gives_only_a_label(norm):
    labelled = build("s = Gemm(x, w, b); y = ArgMax<axis=1>(s)", x=(1, 2), w=[[0, 3.0], [0, 0]], b=[0, 1.0])
    labelled.graph.output[0].type.tensor_type.elem_type = TensorProto.INT64
    network = read_onnx(labelled.SerializeToString())
    form = Robustness((0.0, 0.0), 0.3, 1, Preparation(pixel_range=None), norm=norm)
    problem = form.problem(network, "")
    assert form.predicted(network) == 1 and robustness_of(problem) == form
    assert verify(problem, OPTIONS).verdict is Verdict.UNSAT
    assert verify(replace(form, radius=0.35).problem(problem.networks[0], ""), OPTIONS).verdict is Verdict.SAT
    with pytest.raises(InputError, match="only output is a label"):
        Monotone(BOX, 0, 0).text([network])


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (Monotone(BOX, 1, 0, True, 0.0), "y₀ never falls as x₁ rises"),
        (Monotone(BOX, 0, 1, False, 1e-5, 0.5), "y₁ never rises by more than 1e−5 as x₀ rises by up to 0.5"),
        (Agreement(BOX, 0.25), "f and g agree within 0.25 on every output"),
        (OutputRange(BOX, 1, -2.0, 3.0), "y₁ stays in [−2, 3]"),
        (OutputRange(BOX, None, None, 0.0), "every output stays at or below 0"),
    ],
)
def test_a_form_travels_in_a_trace_until_its_text_says_something_else(form, words):
    networks = [read_onnx(file(seed)) for seed in range(1 + isinstance(form, Agreement))]
    problem = read_trace(trace_bytes(ProofTree(form.problem(networks, "")))).trace.problem
    assert box_form_of(problem) == form
    assert form_claim(problem) == f"{words}, for every x in [−1, 1] × [−0.5, 1]"
    text = problem.property.statement.text
    assert text.isascii()
    for old, new in (
        (" -0.5))", " -0.25))"),
        ("[-0.5,", "[-0.25,"),
        ('"box":', '"box":7,"was":'),
        ("{", "["),
    ):
        assert old in text
        assert form_claim(pose(networks, read_vnnlib(text.replace(old, new)))) is None


def test_a_ball_travels_in_a_trace_until_its_text_says_something_else():
    network = read_onnx(file(1))
    form = Robustness((0.9, 0.5), 0.1, 1, class_names=("no", "yes"), norm=2)
    problem = read_trace(trace_bytes(ProofTree(form.problem(network, "")))).trace.problem
    assert robustness_of(problem) == form
    assert form_claim(problem) == "yes wins, for every input within L2 distance 0.1 on a scale of 0 to 1"
    text = problem.property.statement.text
    for old, new in ((" 0.01))", " 0.001))"), ('"norm":2', '"norm":1'), (',"norm":2', "")):
        assert old in text
        assert robustness_of(pose(network, read_vnnlib(text.replace(old, new)))) is None


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (Monotone(BOX, 2, 0), "x2 is not an input"),
        (Monotone(BOX, 0, 2), "y2 is not an output"),
        (Monotone(BOX, 0, 0, tolerance=-1), "the tolerance is -1"),
        (Monotone(BOX, 0, 0, step=0), "the largest step is 0"),
        (Monotone(((1, 1), (0, 1)), 0, 0), "x0 is fixed at 1"),
        (Monotone(((-1e308, 1e308), (0, 1)), 0, 0), "a finite width"),
        (OutputRange(BOX[:1], 0, 0, 1), "there are 1 ranges"),
        (OutputRange(BOX, 0, None, None), "give the least value"),
        (OutputRange(BOX, 0, 2, 1), "2 to 1"),
        (Agreement(BOX, 0.1), "as many inputs, but have 2 and 4"),
    ],
)
def test_a_bad_field_is_named(form, message):
    networks = [read_onnx(file(1)), read_onnx(model("y = Relu(x)"))][: 1 + isinstance(form, Agreement)]
    with pytest.raises(InputError, match=message):
        form.text(networks)
