"""Each sample shows what its summary claims."""

import math
from importlib import resources

import numpy as np
import onnx
import pytest
import torch

from tests.random_problems import QUICK
from zonoscope.engine.diagnosis.critical import diagnose
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.errors import InputError
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.sample_models.catalogue import SAMPLES, digit_images, find_sample
from zonoscope.sample_models.shipped import DATA
from zonoscope.sample_models.training import worked_example

DIGIT_SAMPLES = [sample.name for sample in SAMPLES if sample.digit is not None]


def run(problem, strategy):
    return verify(problem, Options(Tactic(strategy), max_fixes=16, timeout=None))


def test_the_samples_and_their_problems_have_short_names():
    assert {sample.name: sample.problem().name for sample in SAMPLES} == {
        "worked-example": "Worked example",
        "classifier": "Spiral classifier",
        "classifier-counterexample": "Spiral classifier, counterexample",
        "mnist-3x10": "MNIST 3 × 10, digit 7",
        "mnist-3x50": "MNIST 3 × 50, digit 3",
        "transformer": "Tiny transformer, digit 9",
        "pendulum": "Pendulum on a cart",
    }


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("worked-example", 1, 1), ("classifier", 4, 8), ("mnist-3x10", 3, 15), ("mnist-3x50", 3, 15)],
)
def test_deepz_fails_and_surgeon_proves(name, least, most):
    problem = find_sample(name).problem()
    assert run(problem, "deepz").verdict is Verdict.UNKNOWN
    result = run(problem, "surgeon")
    assert result.verdict is Verdict.UNSAT
    assert least <= result.fixes <= most


@pytest.mark.parametrize(("name", "kind"), [("transformer", "MatMul"), ("pendulum", "Product")])
def test_a_product_is_the_root_cause_and_auto_proves(name, kind):
    problem = find_sample(name).problem()
    cache, root = BoundCache(problem, QUICK), SubProblem()
    worst = int(np.argmin([bound.value for bound in cache.bounds(root)]))
    assert problem.network.activations[diagnose(cache, root, worst).root_cause].name == kind
    assert run(problem, "auto").verdict is Verdict.UNSAT


def test_the_pendulum_follows_its_equations():
    weights = {
        w.name: onnx.numpy_helper.to_array(w) for w in onnx.load(DATA / "pendulum.onnx").graph.initializer
    }
    angle, rate = start = 0.9, -0.2
    for _ in range(3):
        hidden = np.maximum(weights["controller.0.weight"] @ [angle, rate] + weights["controller.0.bias"], 0)
        push = 9.8 * (weights["controller.2.weight"] @ hidden + weights["controller.2.bias"]).item()
        rate += 0.1 * (9.8 * math.sin(angle) - push * math.cos(angle))
        angle += 0.1 * rate
    network = find_sample("pendulum").problem().network
    assert network(torch.tensor([start]).double())[0].tolist() == pytest.approx([angle, rate], abs=1e-5)


@pytest.mark.parametrize("name", ["classifier", "classifier-counterexample"])
def test_a_classifier_box_is_large_enough_to_see(name):
    (region,) = find_sample(name).problem().property.regions
    assert region.lower.min() >= -1 and region.upper.max() <= 1
    assert (region.upper - region.lower).min() >= 0.3


def test_the_counterexample_box_crosses_a_boundary_at_one_corner():
    problem = find_sample("classifier-counterexample").problem()
    (region,) = problem.property.regions
    corners = torch.cartesian_prod(*region.inner.T)
    points = torch.cat([corners, corners.mean(dim=0, keepdim=True)])
    pairs = zip(points.numpy(), problem.network(points).numpy(), strict=True)
    violated = [problem.property.statement.violated_by(inputs, outputs) for inputs, outputs in pairs]
    assert violated == [False, False, False, True, False]
    assert run(problem, "surgeon").verdict is Verdict.SAT


@pytest.mark.parametrize("name", DIGIT_SAMPLES)
def test_every_image_is_classified_as_its_digit(name):
    images = digit_images()
    assert images.shape == (10, 28, 28)
    outputs = find_sample(name).problem().network(torch.from_numpy(images).flatten(1))
    assert outputs.argmax(dim=1).tolist() == list(range(10))


@pytest.mark.parametrize("radius", [0, 0.1])
def test_the_box_surrounds_the_chosen_digit_within_the_range_of_pixels(radius):
    (region,) = find_sample("mnist-3x10").problem(digit=0, radius=radius).property.regions
    pixels = digit_images()[0].ravel()
    assert np.array_equal(region.lower.numpy(), np.maximum(pixels - radius, 0))
    assert np.array_equal(region.upper.numpy(), np.minimum(pixels + radius, 1))
    assert [int(condition.rows.argmax()) for condition in region.conditions] == [0] * 9
    assert [int(condition.rows.argmin()) for condition in region.conditions] == list(range(1, 10))


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        *(("mnist-3x10", "digit", digit) for digit in (-1, 10, 2.5)),
        *(("mnist-3x10", "radius", radius) for radius in (-0.1, 2, math.nan)),
        ("classifier", "digit", 0),
        ("worked-example", "radius", 0.1),
    ],
)
def test_a_bad_choice_is_refused(name, option, value):
    with pytest.raises(InputError, match=option):
        find_sample(name).problem(**{option: value})


def test_an_unknown_name_lists_the_samples():
    with pytest.raises(InputError, match=r"'mnist'.*worked-example, classifier"):
        find_sample("mnist")


def test_the_worked_example_agrees_with_its_files_and_its_script(tmp_path):
    worked_example.make(tmp_path)
    data = resources.files("zonoscope.sample_models") / "data"
    for name in ("worked_example.onnx", "worked_example.vnnlib"):
        assert (tmp_path / name).read_bytes() == (data / name).read_bytes()
    statement = find_sample("worked-example").problem().property.statement
    assert statement.text == (data / "worked_example.vnnlib").read_text(encoding="utf-8")
