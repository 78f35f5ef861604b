"""The text that the writer gives."""

import math

import pytest
import torch

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.vnnlib import write_vnnlib
from zonoscope.engine.specs.property import class_wins


def robustness(lower, upper, classes):
    return class_wins(*torch.tensor([[lower], [upper]], dtype=torch.float64), 0, classes)


def commands(text):
    return " ".join(line.strip() for line in text.splitlines() if line and not line.startswith(";"))


def test_robustness_has_the_competitions_form_and_plain_decimals():
    assert commands(write_vnnlib(robustness(-1e-7, 1e17, 3))) == (
        "(declare-const X_0 Real) (declare-const Y_0 Real) (declare-const Y_1 Real) (declare-const Y_2 Real) "
        "(assert (>= X_0 -0.0000001)) (assert (<= X_0 100000000000000000.0)) "
        "(assert (or (and (>= Y_1 Y_0)) (and (>= Y_2 Y_0)) ))"
    )


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n", "\x0b", "\x85", "\u2028"])
def test_a_comment_cannot_inject_a_command(line_end):
    property = robustness(0, 1, 2)
    text = write_vnnlib(property, [f"cat{line_end}(assert false)"])
    assert text.startswith("; cat\n; (assert false)\n")
    assert commands(text) == commands(write_vnnlib(property))


def test_an_infinite_bound_is_refused():
    with pytest.raises(InputError, match="finite"):
        write_vnnlib(robustness(0, math.inf, 2))
