"""Designs, against onnxruntime and against their own numbers worked through by numpy."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose

from tests.random_problems import chain, condition, dense, for_seeds, on_box, tensor, worked_example
from zonoscope import sample_models
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.forms.design import Design, Slot, design_of
from zonoscope.engine.ops import Tanh
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.search.options import Options
from zonoscope.engine.search.verify import verify
from zonoscope.sample_models.training import worked_example as maker

WORKED = Design(
    ((-1, 1), (-1, 1)),
    (((1, -2, 1), (1, 1, -2)), ((-1, 1, -2), (1, 1, 1)), ((1, 1, -2), (1, -2, -1))),
    "y0 > y1",
)


def outputs(design, inputs):
    for number, rows in enumerate(np.array(rows, np.float32).astype(float) for rows in design.layers):
        inputs = (inputs.clip(min=0) if number else inputs) @ rows[:, :-1].T + rows[:, -1]
    return inputs


def test_the_worked_example_is_a_design_and_its_files_are_written_as_shipped(tmp_path):
    assert design_of(worked_example()) == WORKED
    maker.make(tmp_path)
    shipped = Path(sample_models.__file__).parent / "data"
    for name in ("worked_example.onnx", "worked_example.vnnlib"):
        assert (tmp_path / name).read_bytes() == (shipped / name).read_bytes()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("designs")


@pytest.mark.parametrize("seed", range(8))
def test_the_saved_pair_is_the_design(seed, folder):
    random = np.random.default_rng(seed)
    widths = random.integers(1, 5, seed % 4 + 2)
    layers = [random.normal(size=(m, n + 1)).round(seed % 3 * 4) for n, m in pairwise(widths)]
    box = np.sort(random.normal(size=(widths[0], 2)).round(1))
    design = Design(box, layers, "y0 >= 0.5 and (y0 < 3.5 or 2.5 * y0 > 9.5)")
    problem = design.problem("a name")
    (folder / "n.onnx").write_bytes(problem.network.original.onnx)
    (folder / "p.vnnlib").write_text(problem.property.statement.text, encoding="utf-8")
    assert design_of(load_problem(folder / "n.onnx", folder / "p.vnnlib")) == design

    inputs = random.normal(size=(5, widths[0])).astype(np.float32)
    session = onnxruntime.InferenceSession(folder / "n.onnx")
    ran = np.vstack([session.run(None, {"x": x[None]})[0] for x in inputs])
    assert_allclose(ran, outputs(design, inputs), atol=1e-4)
    assert_allclose(problem.network(tensor(inputs)), outputs(design, inputs), atol=1e-12)


@for_seeds(3)
def test_a_new_neuron_or_layer_keeps_the_outputs(seed):
    inputs = np.random.default_rng(seed).normal(size=(20, 3)) * 3
    grown = WORKED.widened(0).widened(1).widened(2).deepened().widened(4)
    assert grown.widths == (3, 3, 3, 3, 3)
    assert_allclose(outputs(grown, inputs)[:, :2], outputs(WORKED, inputs[:, :2]))
    assert grown.narrowed(4).flattened().narrowed(2).narrowed(1).narrowed(0) == WORKED


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda it: it.with_number(Slot(1, 0, 0), 1e39), "out of range"),
        (lambda it: it.with_number(Slot(1, 0, 0), 1e-40), "out of range"),
        (lambda it: it.with_number(Slot(1, 0, 0), np.nan), "out of range"),
        (lambda it: it.with_number(Slot(0, 1, 0), 2), "x1 would range from 2 to 1"),
        (lambda it: it.narrowed(3), "y1 is not an output"),
        (lambda it: it.narrowed(1).narrowed(1), "from 1 to 4 neurons"),
        (lambda it: it.widened(1).widened(1).widened(1), "from 1 to 4 neurons"),
        (lambda it: it.deepened().deepened(), "from 0 to 3 hidden layers"),
        (lambda it: it.flattened().flattened().flattened(), "no hidden layer"),
        (lambda it: replace(it, claim=""), "no condition"),
        (lambda it: replace(it, claim="y0 > 0\ny1 > 0"), "one line"),
    ],
)
def test_a_bad_edit_is_refused(edit, cause):
    with pytest.raises(InputError, match=cause):
        edit(WORKED)


def test_a_point_that_is_no_float32_still_gives_a_counterexample():
    design = Design(((0.1, 0.1),), (((1, 0),),), "y0 > 1")
    assert verify(design.problem(""), Options()).verdict is Verdict.SAT


@pytest.mark.parametrize(
    "network",
    [
        chain(dense([[0.1]])),
        chain(dense([[5000]])),
        chain(dense([[1]]), Tanh(), dense([[1]])),
        chain(dense([[1]]), dense([[1]])),
        chain(dense(np.ones((5, 1))), Tanh(), dense(np.ones((1, 5)))),
    ],
)
def test_a_problem_that_a_design_would_change_has_none(network):
    assert design_of(on_box(network, [0], [1], condition([[1]], [0]))) is None
