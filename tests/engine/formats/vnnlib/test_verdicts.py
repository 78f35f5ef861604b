"""Decimals, shapes and results mean what the property's file says."""

from fractions import Fraction

import numpy as np
import pytest

from tests.onnx_models import model
from tests.verdicts import problem, settle
from zonoscope.engine import InputError, Verdict, pose
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.results import competition_result
from zonoscope.engine.formats.vnnlib import read_vnnlib


@pytest.mark.parametrize(
    ("box", "unsafe", "verdicts"),
    [
        ((0, 0.1), "(>= Y_0 0.1000000000000000055)", {Verdict.UNSAT, Verdict.UNKNOWN}),
        ((0.3, 1), "(< Y_0 0.29999999999999999)", {Verdict.UNSAT, Verdict.UNKNOWN}),
        ((0, "0.25000000000000000001"), "(> Y_0 0.25)", {Verdict.UNKNOWN}),
        ((0, 0.25), "(> Y_0 0.25)", {Verdict.UNSAT}),
        ((0.1, 0.1), "(>= Y_0 0.05)", {Verdict.SAT}),
    ],
)
def test_decimals_mean_exactly_what_they_say(box, unsafe, verdicts):
    assert settle(problem(model("y = Relu(x)", (1, 1), dtype=np.float64), box, unsafe)).verdict in verdicts


def test_a_counterexample_lies_inside_the_decimals():
    posed = problem(model("y = Relu(x)", (1, 1), dtype=np.float64), (0, 0.1), "(>= Y_0 0.09)")
    assert Fraction(settle(posed).counterexample.inputs[0]) <= Fraction(1, 10)


def version_2(inputs, outputs):
    size = np.prod(inputs)
    names = [f"X[{','.join(map(str, np.unravel_index(k, inputs)))}]" for k in range(size)]
    return read_vnnlib(
        f"(vnnlib-version <2.0>) (declare-network f (declare-input X float32 {inputs})"
        f" (declare-output Y real {outputs}))"
        + "".join(f"(assert (= {name} {k}))" for k, name in enumerate(names))
        + f"(assert (>= Y[{','.join('0' * len(outputs))}] -1))"
    )


def test_a_result_has_the_form_of_its_propertys_version():
    posed = pose(read_onnx(model("y = Neg(x)", (1, 2))), version_2([1, 2], [2]))
    found = settle(posed).counterexample
    text = competition_result("sat", found.inputs, found.outputs, posed.property.statement.tensors)
    assert text.splitlines() == ["sat", "X float32 [1,2]", "0.0", "1.0", "Y real [2]", "-0.0", "-1.0"]


@pytest.mark.parametrize(
    ("inputs", "outputs", "kind"),
    [([3, 2], [3, 2], "input"), ([6], [3, 2], "input"), ([2, 3], [2, 3], "output")],
)
def test_a_declared_shape_must_be_the_networks(inputs, outputs, kind):
    with pytest.raises(InputError, match=rf"declares the {kind} . with the shape .* has the shape"):
        pose(read_onnx(model("y = Transpose(x)", (2, 3))), version_2(inputs, outputs))
