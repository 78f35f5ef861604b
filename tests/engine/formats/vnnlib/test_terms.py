"""Constraints among inputs, polynomials and balls compile to rows that mean what the file says."""

import math
import operator
import random
import re
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import torch

from tests.onnx_models import model
from zonoscope.engine import InputError, pose
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.formats.vnnlib import read_vnnlib, write_vnnlib
from zonoscope.engine.proofs.counterexample import confirm

WEIGHTS = np.array([[1, -0.5], [0.5, 1], [-1, 2]], np.float32)
NETWORK = read_onnx(model("r = Relu(x); y = MatMul(r, w)", (1, 3), w=WEIGHTS))
INPUTS, OUTPUTS = ("X_0", "X_1", "X_2"), ("Y_0", "Y_1")
BOX = [("<=", -2, name, 2) for name in INPUTS]
UNSAFE = "(>= Y_0 0)"
OPERATIONS = {
    **{"<=": operator.le, "<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "and": operator.and_, "or": operator.or_},
    **{"abs": np.abs, "not": np.logical_not},
}


def written(expression):
    return f"({' '.join(map(written, expression))})" if isinstance(expression, tuple) else str(expression)


def read(*assertions, inputs=3):
    names = *(f"X_{k}" for k in range(inputs)), *OUTPUTS
    lines = [f"(declare-const {name} Real)" for name in names]
    return read_vnnlib("\n".join([*lines, *(f"(assert {written(each)})" for each in assertions)]))


def evaluated(expression, values):
    if not isinstance(expression, tuple):
        return values.get(expression, expression)
    return OPERATIONS[expression[0]](*(evaluated(each, values) for each in expression[1:]))


def random_term(draw, names, depth):
    """Powers of 2 keep float64 exact, and make ties common."""
    kind = draw.choice(["+", "-", "*", "abs", "scale", "shift"]) if depth and draw.random() < 0.8 else None
    if kind is None:
        return draw.choice(names)
    inner = random_term(draw, names, depth - 1)
    if kind in ("scale", "shift"):
        return "*" if kind == "scale" else "+", draw.choice([-1, 0.5, 2]), inner
    return ("abs", inner) if kind == "abs" else (kind, inner, random_term(draw, names, depth - 1))


def random_formula(draw, names, depth):
    if depth and draw.random() < 0.6:
        parts = [random_formula(draw, names, depth - 1) for _ in range(2)]
        return draw.choice([("and", *parts), ("or", *parts), ("not", parts[0])])
    right = draw.choice([0, 0.5, 1, random_term(draw, names, 1)])
    return draw.choice(["<=", "<=", "<", ">=", "=", "!="]), random_term(draw, names, 2), right


RELATIONS = [
    ("=", "X_2", "X_0"),
    ("=", "X_2", ("+", "X_1", 0.5)),
    ("=", ("+", "X_0", "X_1"), ("-", 1, "X_2")),
    ("<=", ("abs", ("-", "X_1", "X_0")), 0.5),
    ("<=", ("+", ("*", ("-", "X_2", "X_0"), ("-", "X_2", "X_0")), ("abs", "X_1")), 1),
    ("<=", ("+", ("*", "X_0", "X_0"), ("-", ("*", "X_1", "X_1"), "X_1")), 2),
    ("or", ("and", ("=", "X_1", "X_0"), ("<", "X_2", 0)), ("and", ("=", "X_0", "X_1"), ("<", 1, "X_2"))),
    ("or", ("=", "X_1", "X_0"), ("=", "X_2", "X_0")),
]


def compiled_points(property, x):
    """For declared inputs [points, inputs]: the compiled ones, and whether they give those back."""
    if property.composition is None:
        return x, np.ones(len(x), bool)
    inputs = property.composition.inputs
    z = x[:, list(inputs.own)]
    z[:, list(inputs.bases)] -= z[:, list(inputs.bases.values())]
    return z, (np.array([property.composition.declared_inputs(point) for point in z]) == x).all(axis=1)


def test_the_compiled_problem_is_unsafe_exactly_where_the_expression_is():
    draw, x = random.Random(0), np.array(list(product(np.arange(-2, 2.5, 0.5), repeat=3)))
    y, posed, unsafe_points = np.maximum(x, 0) @ WEIGHTS, 0, 0
    values = dict(zip(INPUTS + OUTPUTS, np.hstack([x, y]).T, strict=True))
    for _ in range(60):
        assertions = draw.sample(RELATIONS, draw.randrange(3))
        assertions += [random_formula(draw, INPUTS, 1)] * draw.randrange(2)
        assertions += [random_formula(draw, INPUTS + OUTPUTS * 2, 2)]
        try:
            problem = pose(NETWORK, read(*BOX, *assertions))
        except InputError as error:
            assert re.search("inverted bounds|constrains an output|nothing to verify", str(error))
            continue
        expected = np.all([evaluated(each, values) & np.ones(len(x), bool) for each in assertions], axis=0)
        z, found = compiled_points(problem.property, x)
        outputs, somewhere = problem.network(torch.from_numpy(z)), np.zeros(len(x), bool)
        for region in problem.property.regions:
            inside = ((region.lower.numpy() <= z) & (z <= region.upper.numpy())).all(axis=1)
            somewhere |= inside & np.any(
                [each.violated(outputs).numpy() for each in region.conditions], axis=0
            )
        assert ((found & somewhere) == expected).all(), list(map(written, assertions))
        for k in draw.sample(range(len(x)), 5):
            assert problem.property.statement.violated_by(x[k], y[k]) == expected[k]
            assert np.array_equal(problem.network.original(z[k]), outputs[k])
        posed, unsafe_points = posed + 1, unsafe_points + expected.sum()
    assert posed > 40 and unsafe_points > 2000


def ends(property):
    (region,) = property.regions
    return list(zip(region.lower.tolist(), region.upper.tolist(), strict=True))


@pytest.mark.parametrize(
    ("assertions", "box", "names"),
    [
        (["(<= 0 X_0 1)", "(<= 0 X_1 1)", "(= X_2 X_0)", "(<= X_2 0.5)"], [(0, 0.5), (0, 1)], ("x₀", "x₁")),
        (
            ["(<= 0 X_0 1)", "(= X_1 0.5)", "(<= -0.25 (- X_2 X_0) 0.25)"],
            [(0, 1), (0.5, 0.5), (-0.25, 0.25)],
            ("x₀", "x₁", "x₂ − x₀"),
        ),
        (["(<= 0 X_0)", "(<= X_0 X_1 X_2 1)"], [(0, 1)] * 3, ("x₀", "x₁", "x₂")),
        (
            ["(>= X_0 0)", "(>= X_1 0)", "(>= X_2 0.5)", "(<= (+ X_0 (* 2 X_1) X_2) 1.5)"],
            [(0, 1), (0, 0.5), (0.5, 1.5)],
            ("x₀", "x₁", "x₂"),
        ),
        (
            ["(= (+ X_0 X_1) 1)", "(= (- X_0 X_1) 0.5)", "(<= (abs X_2) 1)"],
            [(0.75, 0.75), (-1, 1)],
            ("x₀", "x₂"),
        ),
    ],
)
def test_inputs_get_their_box_from_their_constraints(assertions, box, names):
    property = read(*assertions, UNSAFE)
    assert (ends(property), property.input_names) == (box, names)


CENTRE = 0.5, -1, 0
OFFSETS = [("-", name, c) for name, c in zip(INPUTS, CENTRE, strict=True)]
HALF_SPACES = [
    ("<=", ("+", *(("*", s, each) for s, each in zip(signs, OFFSETS, strict=True))), 0.25)
    for signs in product((1, -1), repeat=3)
]


@pytest.mark.parametrize(
    ("assertions", "norm"),
    [
        ([("<=", ("+", *(("abs", each) for each in OFFSETS)), 0.25)], 1),
        (HALF_SPACES, 1),
        ([("<=", ("+", *(("*", 2, each, each) for each in OFFSETS)), 0.125)], 2),
        (["(<= (+ (* X_0 X_0) (- X_0) (* X_1 (+ X_1 2)) (* X_2 X_2)) -1.1875)"], 2),
    ],
)
def test_a_ball_alone_is_recognised_and_gives_the_box(assertions, norm):
    property = read(*assertions, UNSAFE)
    ball = property.regions[0].ball
    assert (ball.norm, tuple(ball.centre.tolist()), ball.radius) == (norm, CENTRE, 0.25)
    assert ends(property) == [(c - 0.25, c + 0.25) for c in CENTRE]


@pytest.mark.parametrize(
    "assertions",
    [
        HALF_SPACES[1:],
        ["(<= (+ (* X_0 X_0) (* X_1 X_1)) 1)"],
        ["(>= (+ (* X_0 X_0) (* X_1 X_1) (* X_2 X_2)) 1)"],
        ["(<= (+ (* X_0 X_0) (* X_1 X_1) (abs X_2)) 1)"],
    ],
)
def test_other_sets_are_no_ball(assertions):
    assert read(*BOX, *assertions, UNSAFE).regions[0].ball is None


def test_a_balls_radius_and_box_are_rounded_outwards():
    (region,) = read("(<= (+ (* (- X_0 0.1) (- X_0 0.1)) (* X_1 X_1) (* X_2 X_2)) 2)", UNSAFE).regions
    moved = abs(Fraction(region.ball.centre[0].item()) - Fraction("0.1"))
    assert 2 <= (Fraction(region.ball.radius) - moved) ** 2 < 2 + 1e-14
    assert Fraction(region.outer[1, 1].item()) ** 2 >= 2


@pytest.mark.parametrize(("term", "function"), [("(* {0} {0})", "Square"), ("(abs {0})", "ReLU")])
def test_a_large_ball_is_one_layer_and_one_output_and_its_surface_gives_counterexamples(term, function):
    draw, size = np.random.default_rng(0), 150
    centre = draw.random(size).round(3)
    distance = " ".join(term.format(f"(- X_{k} {c})") for k, c in enumerate(centre))
    property = read(f"(<= (+ {distance}) 0.25)", "(or (>= Y_0 -1000) (>= Y_1 1000))", inputs=size)
    problem = pose(read_onnx(model("y = MatMul(x, w)", (1, size), w=(size, 2))), property)
    assert [each.name for each in problem.network.activations.values()] == [function]
    assert property.output_names[2:] == ("‖x − c‖²" if function == "Square" else "‖x − c‖₁",)
    ball = property.regions[0].ball
    for direction in draw.normal(size=(4, size)):
        point = centre + ball.radius * direction / np.linalg.norm(direction, ball.norm)
        expected = np.linalg.norm(point - centre, ball.norm) ** ball.norm
        assert math.isclose(problem.network(torch.from_numpy(point)[None])[0, 2], expected)
        found = confirm(problem, 0, 1, point)
        assert found.condition == 0 and (found.inputs.astype(np.float32) == found.inputs).all()
        offsets = (Fraction(x) - Fraction(str(c)) for x, c in zip(found.inputs, centre, strict=True))
        assert sum(abs(each) ** ball.norm for each in offsets) <= Fraction(1, 4)


def test_many_short_sums_beside_a_long_one():
    size, x = 40, np.random.default_rng(0).random(40)
    box = [("<=", 0, f"X_{k}", 1) for k in range(size)]
    pairs = [("*", ("+", f"X_{k}", ("*", 0.5, f"X_{k - 1}")), "Y_0") for k in range(1, size)]
    long = ("*", ("+", *(f"X_{k}" for k in range(size))), "Y_1")
    network = read_onnx(model("y = MatMul(x, w)", (1, size), w=(size, 2)))
    problem = pose(network, read(*box, (">=", ("+", long, *pairs), 0), inputs=size))
    first, second, total = problem.network(torch.from_numpy(x)[None])[0].tolist()
    assert math.isclose(total, (x[1:] + x[:-1] / 2).sum() * first + x.sum() * second)


def test_an_offset_or_a_defined_input_gives_a_counterexample_of_the_file():
    near = "(<= -0.1 (- X_1 X_0) 0.1)", "(= X_2 (+ X_0 0.1))"
    problem = pose(NETWORK, read("(<= 0.3 X_0 0.7)", *near, "(>= Y_0 -100)"))
    for point in product((0.3, 0.456, 0.7), (-0.1, 0.1)):
        found = confirm(problem, 0, 0, np.array(point))
        (first, second, third), outputs = problem.property.declared(found.inputs, found.outputs)
        assert np.float32(second) == second and abs(Fraction(second) - Fraction(first)) <= Fraction("0.1")
        assert third == float(Fraction(first) + Fraction("0.1"))
        assert np.array_equal(outputs, NETWORK.original(np.array([first, second, third])))
        assert np.array_equal(confirm(problem, 0, 0, found.inputs).inputs, found.inputs)
        assert not problem.property.statement.violated_by(np.array([first, second, third + 1e-9]), outputs)


def test_terms_have_names_and_a_written_property_keeps_them():
    property = read(*BOX, "(>= (+ (* Y_0 X_0) (* (- Y_1 Y_0) (- Y_0 Y_1)) (abs (- X_1 0.5))) X_2)")
    assert property.output_names == ("y₀", "y₁", "x₂", "x₀·y₀", "(y₀ − y₁)²", "|x₁ − 0.5|")
    assert read_vnnlib(write_vnnlib(property, ["A comment."])).composition == property.composition


def test_an_input_that_became_an_offset_keeps_its_own_bounds_as_rows():
    property = read(*BOX, "(<= 0 (- X_2 X_0) 0.5)", UNSAFE)
    (condition,) = property.regions[0].conditions
    assert (property.input_names[2], property.output_names[2:]) == ("x₂ − x₀", ("x₂",))
    assert (condition.rows.tolist(), condition.offsets.tolist()) == ([[0, 0, 1], [-1, 0, 0]], [-2, 0])


def test_a_strict_row_with_a_rounded_term_has_no_tie():
    (exact,), (rounded,) = (
        read(*BOX, f"(< (* Y_0 (- X_0 {c})) 0)").regions[0].conditions for c in ("0.5", "0.1")
    )
    assert exact.ties.all() and not rounded.ties.any()
