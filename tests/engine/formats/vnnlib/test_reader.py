"""What the reader makes of files small enough to check by eye."""

import math
from fractions import Fraction

import numpy as np
import pytest

from zonoscope.engine.formats.vnnlib import read_vnnlib

DECLARATIONS = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0", "Y_1"))
UNIT_BOX = "(assert (<= 0 X_0 1))\n(assert (<= 0 X_1 1))\n"


def read(*assertions, box=UNIT_BOX):
    return read_vnnlib(DECLARATIONS + box + "".join(f"(assert {assertion})\n" for assertion in assertions))


def boxes(property):
    return [(region.lower.tolist(), region.upper.tolist()) for region in property.regions]


def conditions(region):
    """Each row as (coefficient of Y_0, coefficient of Y_1, offset, strict)."""
    return [
        [
            (*row, offset, strict)
            for row, offset, strict in zip(
                c.rows.tolist(), c.offsets.tolist(), c.strict.tolist(), strict=True
            )
        ]
        for c in region.conditions
    ]


@pytest.mark.parametrize(
    ("assertion", "expected"),
    [
        ("(>= Y_1 Y_0)", [[(1, -1, 0, False)]]),
        ("(< 2 Y_0)", [[(-1, 0, 2, True)]]),
        ("(<= (- Y_0 Y_1 1) (+ (* 2 Y_1 3) (- Y_0) 4))", [[(2, -7, -5, False)]]),
        ("(<= (* 2 (+ Y_0 1)) (/ Y_1 4))", [[(2, -0.25, 2, False)]]),
        ("(= Y_0 1)", [[(1, 0, -1, False), (-1, 0, 1, False)]]),
        ("(== Y_0 1)", [[(1, 0, -1, False), (-1, 0, 1, False)]]),
        ("(!= Y_0 1)", [[(1, 0, -1, True)], [(-1, 0, 1, True)]]),
        ("(not (distinct Y_0 1))", [[(1, 0, -1, False), (-1, 0, 1, False)]]),
        ("(not (and (<= Y_0 1) (> Y_1 2)))", [[(-1, 0, 1, True)], [(0, 1, -2, False)]]),
        ("(=> (<= Y_0 1) (> Y_1 2))", [[(-1, 0, 1, True)], [(0, -1, 2, True)]]),
        ("(or (<= Y_0 1)(<= Y_1 2))", [[(1, 0, -1, False)], [(0, 1, -2, False)]]),
        ("(or false (< 1 0) (and true (<= Y_0 1)))", [[(1, 0, -1, False)]]),
        ("(<= (+ X_0 Y_0) (+ X_0 1))", [[(1, 0, -1, False)]]),
    ],
)
def test_output_conditions(assertion, expected):
    (region,) = read(assertion).regions
    assert conditions(region) == expected


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        ("3", 3),
        ("+3.", 3),
        ("-.5", -0.5),
        ("(- 0.5)", -0.5),
        ("1e-3", 0.001),
        ("2.5E+2", 250),
        ("(/ 1 3)", 1 / 3),
        ("(+ 0.1 0.2)", 0.3),
        ("(- 100000000000000000001 100000000000000000000)", 1),
    ],
)
def test_numbers_are_combined_exactly_and_rounded_once(spelling, value):
    assert conditions(read(f"(>= Y_0 {spelling})").regions[0]) == [[(-1, 0, value, False)]]


def test_an_assert_binds_every_branch_of_every_or():
    property = read("(or (<= X_0 0.25) (>= X_0 0.75))", "(or (<= Y_0 1) (<= Y_0 2))", "(<= Y_1 3)")
    assert boxes(property) == [([0, 0], [0.25, 1]), ([0.75, 0], [1, 1])]
    for region in property.regions:
        assert conditions(region) == [[(0, 1, -3, False), (1, 0, -limit, False)] for limit in (1, 2)]


def test_branches_with_one_box_share_a_region():
    property = read(
        "(or (and (<= X_0 0.5) (<= Y_0 1)) (and (>= X_0 0.5) (<= Y_0 2)) (and (<= X_0 5e-1) (<= Y_0 3)))"
    )
    assert boxes(property) == [([0, 0], [0.5, 1]), ([0.5, 0], [1, 1])]
    assert [[rows[0][2] for rows in conditions(region)] for region in property.regions] == [[-1, -3], [-2]]


def test_branches_of_two_ors_that_exclude_each_other_are_left_out():
    halves = "(or (and (<= X_0 0.25) (<= {0} 1)) (and (>= X_0 0.75) (<= {0} 2)))"
    property = read(halves.format("Y_0"), halves.format("Y_1"))
    assert [conditions(region) for region in property.regions] == [
        [[(1, 0, -limit, False), (0, 1, -limit, False)]] for limit in (1, 2)
    ]


def test_a_branch_with_no_output_constraint_is_always_violated():
    property = read("(or (<= X_0 0.5) (<= Y_0 1))")
    assert conditions(property.regions[0]) == [[(0, 0, -1, False)]]


def test_the_tightest_of_repeated_bounds_counts():
    property = read("(>= X_0 0.5)", "(>= X_0 0.25)", "(= X_1 0.1)", "(<= Y_0 0)")
    assert boxes(property) == [([0.5, 0.1], [1, 0.1])]


@pytest.mark.parametrize(
    ("bounds", "lower", "upper"),
    [
        ("(< 0 X_0 1)", 0, 1),
        ("(<= 0.1 X_0 0.3)", Fraction(1, 10), Fraction(3, 10)),
        ("(<= 0.3 X_0 0.9)", Fraction(3, 10), Fraction(9, 10)),
        ("(> 0.3 X_0 0.1)", Fraction(1, 10), Fraction(3, 10)),
        ("(<= 1 (* 3 X_0) 2)", Fraction(1, 3), Fraction(2, 3)),
        ("(< -2 (* -4 X_0) -1)", Fraction(1, 4), Fraction(1, 2)),
        ("(and (>= X_0 0.5) (not (<= X_0 0.5)))", Fraction(1, 2), 1),
    ],
)
def test_ends_are_rounded_outwards_for_proofs_and_inwards_for_counterexamples(bounds, lower, upper):
    property = read(bounds, "(<= Y_0 0)")
    (region,) = property.regions
    for corner, end in ((region.lower, float(lower)), (region.upper, float(upper))):
        assert abs(corner[0].item() - end) <= math.ulp(end)
    assert Fraction(region.outer[0, 0].item()) <= lower and upper <= Fraction(region.outer[1, 0].item())
    for corner, outer in zip(region.inner, region.outer, strict=True):
        assert property.statement.violated_by(corner.numpy(), np.zeros(2))
        assert abs(corner[0] - outer[0]) <= math.ulp(corner[0])


def test_an_input_pinned_between_floats_gets_the_nearest():
    assert boxes(read("(= (* 3 X_0) 1)", "(<= Y_0 0)")) == [([1 / 3, 0], [1 / 3, 1])]


def test_layout_and_solver_commands_change_nothing():
    text = (
        '\ufeff(set-logic QF_LRA)(set-info :source |a ; (b|)(set-info :note "c ) d")\r\n'
        "(declare-fun Y_0 () Real)(declare-const X_0 Real)\r"
        "; (assert (<= X_0 0.5))\r(assert\t(<= X_0 ; 7)\n 1))(assert(>= X_0 0))\n"
        "(assert (<= Y_0 0))(check-sat)(exit) ; no final newline"
    )
    property = read_vnnlib(text)
    assert boxes(property) == [([0], [1])]
    assert property.statement.text == text


def test_version_2_indexes_tensors_in_row_major_order():
    bounds = (f"(assert (== image[0, {i},{j}] {10 * i + j}))" for j in range(3) for i in range(2))
    property = read_vnnlib(
        "(vnnlib-version <2.0>)\n"
        "(declare-network f (declare-input image float32 [1, 2, 3]) (declare-output score Real[2,1]))\n"
        f"{' '.join(bounds)}(assert (> score[1,0] score [0,0]))"
    )
    assert boxes(property) == [([0, 1, 2, 10, 11, 12],) * 2]
    assert conditions(property.regions[0]) == [[(1, -1, 0, True)]]


def test_version_2_takes_scalars():
    property = read_vnnlib(
        "(declare-network f (declare-input x Real []) (declare-output y Real []))"
        "(assert (<= 0 x 1)) (assert (<= y 0))"
    )
    assert (property.inputs, property.outputs) == (1, 1)


@pytest.mark.parametrize(
    ("assertion", "inputs", "outputs", "violated"),
    [
        ("(<= Y_0 0.1)", [0, 1], [0.1, 0], False),  # That float64 is above one tenth.
        ("(> Y_0 0.1)", [0, 1], [0.1, 0], True),
        ("(<= Y_0 0.3)", [0, 1], [0.3, 0], True),
        ("(< Y_0 0.1)", [0, 1], [0.1, 0], False),
        ("(<= Y_0 0.1)", [0, math.nextafter(1, 2)], [0, 0], False),
        ("(> (+ Y_0 Y_1) Y_0)", [0, 0], [1e300, 1e-300], True),
        ("(not (<= Y_0 0))", [0, 0], [math.nan, 0], False),
        ("(>= (* 2 Y_0) 0)", [0, 0], [math.inf, 0], False),
    ],
)
def test_the_statement_is_evaluated_exactly(assertion, inputs, outputs, violated):
    statement = read(assertion).statement
    assert statement.violated_by(np.array(inputs, float), np.array(outputs, float)) is violated
