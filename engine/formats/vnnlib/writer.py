"""Writes a property as VNN-LIB 1.0, in the plain forms that other verifiers read."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import InputError
from ...specs.property import Condition, Property, Region


def write_vnnlib(property: Property, comments: Sequence[str] = ()) -> str:
    """VNN-LIB 1.0 text that `read_vnnlib` reads back to the same numbers, with `comments` at the top.

    A property with several networks or with terms beyond its outputs keeps the text that it was read from.
    """
    property = property.stated
    heading = [
        f"; {_printable(line)}".rstrip() for comment in comments for line in comment.splitlines() or [""]
    ]
    if property.composition and property.statement:
        return "\n".join([*heading, property.statement.text.removeprefix("\ufeff")])
    lines = [
        *heading,
        *([""] if heading else []),
        *(f"(declare-const X_{i} Real)" for i in range(property.inputs)),
        *(f"(declare-const Y_{i} Real)" for i in range(property.outputs)),
        "",
        *(_one_box(property.regions[0]) if len(property.regions) == 1 else _several_boxes(property.regions)),
    ]
    return "\n".join(lines) + "\n"


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def _one_box(region: Region) -> Iterator[str]:
    yield "; The input box."
    yield from (f"(assert {bound})" for bound in _bounds(region))
    yield ""
    yield "; The unsafe outputs. The property holds if no input in the box gives one."
    if len(region.conditions) == 1:
        yield from (f"(assert {row})" for row in _rows(region.conditions[0]))
    else:
        yield "(assert (or"
        yield from (f"    {_form('and', _rows(condition))}" for condition in region.conditions)
        yield "))"


def _several_boxes(regions: Sequence[Region]) -> Iterator[str]:
    yield "; Each input box with its unsafe outputs. The property holds if no input in a box gives one."
    yield "(assert (or"
    for region in regions:
        unsafe = [_rows(condition) for condition in region.conditions]
        conjunctions = [_form("and", rows) for rows in unsafe]
        parts = unsafe[0] if len(unsafe) == 1 else [_form("or", conjunctions)]
        yield f"    {_form('and', [*_bounds(region), *parts])}"
    yield "))"


def _bounds(region: Region) -> Iterator[str]:
    yield from _ranges(np.arange(len(region.lower)), region.lower.numpy(), region.upper.numpy())
    for group in region.groups:
        boxes = (_ranges(group.positions, *ends) for ends in zip(*group.ends, strict=True))
        yield _form("or", [_form("and", list(box)) for box in boxes])


def _ranges(inputs: np.ndarray, lowers: np.ndarray, uppers: np.ndarray) -> Iterator[str]:
    for i, lower, upper in zip(inputs.tolist(), lowers.tolist(), uppers.tolist(), strict=True):
        yield f"(>= X_{i} {_number(lower)})"
        yield f"(<= X_{i} {_number(upper)})"


def _rows(condition: Condition) -> list[str]:
    rows = zip(condition.rows.tolist(), condition.offsets.tolist(), condition.strict.tolist(), strict=True)
    return [_inequality(*row) for row in rows]


def _inequality(coefficients: Sequence[float], offset: float, strict: bool) -> str:
    """coefficients·y + offset ≤ 0, with each output on the side where its coefficient is positive."""
    smaller: list[str] = []
    larger: list[str] = []
    for i, value in enumerate(coefficients):
        if value:
            term = f"Y_{i}" if abs(value) == 1 else f"(* {_number(abs(value))} Y_{i})"
            (smaller if value > 0 else larger).append(term)
    or_equal = "" if strict else "="
    if not larger:
        return f"(<{or_equal} {_sum(smaller or ['(* 0.0 Y_0)'])} {_number(-offset)})"
    if offset or not smaller:
        smaller.append(_number(offset))
    return f"(>{or_equal} {_sum(larger)} {_sum(smaller)})"


def _sum(terms: Sequence[str]) -> str:
    return terms[0] if len(terms) == 1 else _form("+", terms)


def _form(operator: str, operands: Sequence[str]) -> str:
    return f"({operator} {' '.join(operands)})"


def _number(value: float) -> str:
    """The shortest decimal that reads back as `value`, with no exponent."""
    if not math.isfinite(value):
        raise InputError(f"the property holds the number {value}, but VNN-LIB has finite numbers only")
    return np.format_float_positional(value + 0.0, trim="0")
