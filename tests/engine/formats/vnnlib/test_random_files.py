"""Random expressions, properties and damage."""

import operator
import re
from fractions import Fraction
from itertools import product

import numpy as np
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.vnnlib import read_vnnlib, write_vnnlib
from zonoscope.engine.specs.property import Condition, Property, Region

quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)

HEAD = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0", "Y_1"))
HEAD += "(assert (<= -2 X_0 2))\n(assert (<= -2 X_1 2))\n"
RELATIONS = {
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
    "=": operator.eq,
    "!=": operator.ne,
}

# An expression is a nested tuple. Halves keep float64 exact, and make ties common.
halves = st.integers(-4, 4).map(lambda numerator: numerator / 2)
relations = st.sampled_from(list(RELATIONS))
output_terms = st.recursive(
    st.sampled_from(["Y_0", "Y_1"]) | halves,
    lambda terms: (
        st.tuples(st.sampled_from("+-"), terms, terms)
        | st.tuples(st.just("-"), terms)
        | st.tuples(st.just("*"), halves, terms)
    ),
    max_leaves=3,
)
inputs = st.sampled_from(["X_0", "X_1"])
input_terms = inputs | st.tuples(st.just("*"), st.sampled_from([-2.0, 0.5]), inputs)
comparisons = (
    st.tuples(relations, output_terms, output_terms)
    | st.tuples(relations, st.sampled_from(["Y_0", "Y_1"]), halves)
    | st.tuples(relations, input_terms, halves)
    | st.tuples(relations, halves, input_terms)
)
formulas = st.recursive(
    comparisons,
    lambda parts: (
        st.tuples(st.just("not"), parts)
        | st.tuples(st.sampled_from(["and", "or"]), parts, parts)
        | st.tuples(st.sampled_from(["and", "or"]), parts, parts, parts)
    ),
    max_leaves=6,
)


def written(expression):
    return f"({' '.join(map(written, expression))})" if isinstance(expression, tuple) else str(expression)


def evaluated(expression, point):
    if not isinstance(expression, tuple):
        return Fraction(point.get(expression, expression))
    head, values = expression[0], [evaluated(operand, point) for operand in expression[1:]]
    if len(values) == 1:
        return not values[0] if head == "not" else -values[0]
    if head in ("and", "or"):
        return all(values) if head == "and" else any(values)
    return {**RELATIONS, "+": operator.add, "-": operator.sub, "*": operator.mul}[head](*values)


def unsafe(property, x, y):
    """Whether the regions call each of the points [points, 2] unsafe."""
    found = torch.zeros(len(x), dtype=torch.bool)
    for region in property.regions:
        inside = ((region.lower <= x) & (x <= region.upper)).all(dim=1)
        for condition in region.conditions:
            found |= inside & condition.violated(y)
    return found.tolist()


@quick
@given(st.lists(formulas, min_size=1, max_size=2), st.integers(0, 1000))
def test_regions_and_statement_agree_with_the_expression(assertions, seed):
    try:
        property = read_vnnlib(HEAD + "".join(f"(assert {written(formula)})" for formula in assertions))
    except InputError as error:
        assert re.search("inverted bounds|constrains an output|nothing to verify", str(error))
        assume(False)
    points = np.random.default_rng(seed).integers(-5, 6, (40, 4)) / 2
    expected = [
        max(abs(point[:2])) <= 2
        and evaluated(
            ("and", ("=", 0, 0), *assertions), dict(zip(("X_0", "X_1", "Y_0", "Y_1"), point, strict=True))
        )
        for point in points
    ]
    assert unsafe(property, *torch.from_numpy(points).split(2, dim=1)) == expected
    assert [property.statement.violated_by(point[:2], point[2:]) for point in points] == expected


numbers = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, 1.0, -1.0])
rows = st.tuples(st.tuples(numbers, numbers), numbers, st.booleans())
ranges = st.tuples(numbers, numbers).map(lambda ends: tuple(sorted(ends)))
regions = st.tuples(
    st.tuples(ranges, ranges), st.lists(st.lists(rows, min_size=1, max_size=2), min_size=1, max_size=2)
)
remarks = st.text(' a;()"|\\\n\r\t\0\x0b\x1c\x85\u2028\ufeffé网')  # Whatever might end a comment or a line.


def built(box, conditions):
    def condition(rows):
        columns = zip(zip(*rows, strict=True), (torch.float64, torch.float64, torch.bool), strict=True)
        return Condition(*(torch.tensor(column, dtype=dtype) for column, dtype in columns))

    return Region(*torch.tensor(box, dtype=torch.float64).T, tuple(map(condition, conditions)))


def listed(property):
    return [
        (
            region.lower.tolist(),
            region.upper.tolist(),
            [(c.rows.tolist(), c.offsets.tolist(), c.strict.tolist()) for c in region.conditions],
        )
        for region in property.regions
    ]


@quick
@given(st.lists(regions, min_size=1, max_size=3, unique_by=lambda region: region[0]), st.lists(remarks))
def test_a_written_property_reads_back_to_the_same_numbers(described, comments):
    property = Property(tuple(built(*region) for region in described))
    assert listed(read_vnnlib(write_vnnlib(property, comments))) == listed(property)


INTACT = (
    HEAD + "(assert (or (and (> X_0 0.5) (<= (* 2 Y_0) (- 1e-3))) (not (= Y_0 Y_1)))) ; end\n",
    "(vnnlib-version <2.0>)\n"
    "(declare-network f (declare-input X float32 [1,1]) (declare-output Y Real [2]))\n"
    "(assert (>= X[0,0] -1.0))(assert (<= X[0,0] (/ 1 3)))\n(assert (or (!= Y[0] 0.5) (< Y[1] Y[0])))",
)
FRAGMENTS = [
    *'()[],;"|-+*/.e09 \n\0é٣',
    "",
    "()",
    "1e999",
    "X_0",
    "Y[1]",
    "X",
    "and",
    "not",
    "assert",
    "true",
]


def check_refused_or_valid(text):
    try:
        property = read_vnnlib(text)
    except InputError as error:
        assert str(error).isprintable()
        return
    for region in property.regions:
        assert (region.lower <= region.upper).all() and region.conditions
        assert all(len(c.rows) and c.rows.isfinite().all() for c in region.conditions)
    assert property.statement.violated_by(np.zeros(property.inputs), np.zeros(property.outputs)) in (
        True,
        False,
    )


def test_every_truncation_is_refused_or_valid():
    for text in INTACT:
        for length in range(len(text) + 1):
            check_refused_or_valid(text[:length])


def test_every_replaced_token_is_refused_or_valid():
    for text in INTACT:
        for token, fragment in product(re.finditer(r"[\w.-]+|\S", text), FRAGMENTS):
            check_refused_or_valid(text[: token.start()] + fragment + text[token.end() :])


@quick
@given(
    st.sampled_from(INTACT),
    st.lists(st.tuples(st.integers(0, 220), st.integers(0, 12), st.sampled_from(FRAGMENTS)), min_size=1),
)
def test_a_mutated_file_is_refused_or_valid(text, edits):
    for start, length, fragment in edits:
        text = text[:start] + fragment + text[start + length :]
    check_refused_or_valid(text)
