"""A property as a range for each input, and conditions on the outputs such as `y0 > y1 or y2 <= 3`."""

import ast
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch

from ..errors import InputError
from ..formats.load import pose_written
from ..graph.network import Network
from ..specs.problem import Problem
from ..specs.property import Condition, Property, Region
from .box_form import check_box
from .outputs import output_count

_LONGEST_LINE = 2000
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*"})
_OUTPUT = re.compile(r"y(?:_?(\d+)|\[(\d+)\])")
_Inequality = tuple[np.ndarray, bool]
"""Coefficients and then a constant, whose sum must be above 0, or at least 0 if the flag is set."""


def ranges_property(network: Network, ranges: Sequence[tuple[float, float]], text: str) -> Property:
    """The property that each line of `text` holds on the box `ranges` [inputs, 2]. It has no VNN-LIB text."""
    check_box(network, ranges)
    lower, upper = torch.tensor(ranges, dtype=torch.float64).T.contiguous()
    return Property((Region(lower, upper, read_conditions(text, output_count(network))),))


def ranges_problem(network: Network, ranges: Sequence[tuple[float, float]], text: str, name: str) -> Problem:
    """`ranges_property` posed of the network, with VNN-LIB text so that it can be saved."""
    comments = ["Throughout the input box, each of these must hold:", *text.splitlines()]
    return pose_written(network, ranges_property(network, ranges, text), comments, name)


def read_conditions(text: str, outputs: int) -> tuple[Condition, ...]:
    """The unsafe set: one `Condition` for each clause of the lines of `text`, which are parsed, never run."""
    conditions: list[Condition] = []
    for number, line in enumerate(text.splitlines(), start=1):
        try:
            if line.strip():
                with np.errstate(all="ignore"):
                    conditions += map(_violation, _clauses(_parse(line), outputs))
        except RecursionError:
            raise InputError(f"condition {number} is nested too deeply") from None
        except InputError as error:
            raise InputError(f"condition {number}, {line.strip()[:60]!r}: {error}") from None
    if not conditions:
        raise InputError("no condition on the outputs is given: write one such as y0 > y1")
    return tuple(conditions)


def write_conditions(conditions: Sequence[Condition]) -> str:
    """Text that `read_conditions` reads back to the same conditions."""

    def side(terms: list[tuple[int, float]], constant: float) -> str:
        parts = [f"y{k}" if weight == 1 else f"{weight!r} * y{k}" for k, weight in terms if weight > 0]
        return " + ".join([*parts, repr(constant + 0)] if constant or not parts else parts)

    def inequality(row: list[float], offset: float, strict: bool) -> str:
        terms = list(enumerate(row))
        opposite = list(enumerate(-weight for weight in row))
        equal = "=" * strict
        if max(row) > 0:
            return f"{side(terms, 0)} >{equal} {side(opposite, -offset)}"
        return f"{side(opposite, 0)} <{equal} {side([], offset)}"

    return "\n".join(
        " or ".join(map(inequality, each.rows.tolist(), each.offsets.tolist(), each.strict.tolist()))
        for each in conditions
    )


def _parse(line: str) -> ast.expr:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"it is longer than {_LONGEST_LINE:,} characters")
    plain = _OUTPUT.sub(r"y\1\2", unicodedata.normalize("NFKC", line.translate(_SIGNS)).strip().lower())
    try:
        return ast.parse(re.sub(r"(?<=[\d.])\s*(?=y\d)", "*", plain), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise InputError("expected a comparison such as y0 > y1 or 2 * y0 - y1 <= 3.5") from None


def _clauses(node: ast.expr, outputs: int) -> Iterator[list[_Inequality]]:
    """An AND of ORs."""
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        for part in node.values:
            yield from _clauses(part, outputs)
    elif isinstance(node, ast.BoolOp):
        parts = [list(_clauses(part, outputs)) for part in node.values]
        if any(len(part) > 1 for part in parts):
            raise InputError("an 'and' or a chain of comparisons cannot stand inside an 'or'")
        yield [inequality for (clause,) in parts for inequality in clause]
    elif isinstance(node, ast.Compare):
        sides = pairwise(_linear(side, outputs) for side in (node.left, *node.comparators))
        for (left, right), sign in zip(sides, node.ops, strict=True):
            if not isinstance(sign, ast.Gt | ast.GtE | ast.Lt | ast.LtE):
                raise InputError("only <, <=, > and >= can compare outputs")
            difference = left - right if isinstance(sign, ast.Gt | ast.GtE) else right - left
            yield [(difference, isinstance(sign, ast.GtE | ast.LtE))]
    else:
        raise InputError("expected a comparison such as y0 > y1, with a point in any decimal number")


def _linear(node: ast.expr, outputs: int) -> np.ndarray:
    terms = np.zeros(outputs + 1)
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            terms[-1] = float(str(value))
        case ast.Name(id=name) if re.fullmatch(r"y\d{1,9}", name) and int(name[1:]) < outputs:
            terms[int(name[1:])] = 1
        case ast.Name(id=name):
            raise InputError(f"{name[:20]} is not an output: expected y0 to y{outputs - 1}")
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            terms = _linear(operand, outputs) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(op=ast.Add() | ast.Sub() as sign, left=left, right=right):
            terms, other = _linear(left, outputs), _linear(right, outputs)
            terms = terms - other if isinstance(sign, ast.Sub) else terms + other
        case ast.BinOp(op=ast.Mult() | ast.Div() as sign, left=left, right=right):
            terms, factor = _linear(left, outputs), _linear(right, outputs)
            if factor[:-1].any() and isinstance(sign, ast.Mult):
                terms, factor = factor, terms
            if factor[:-1].any():
                raise InputError("outputs can only be multiplied or divided by numbers")
            terms = terms * factor[-1] if isinstance(sign, ast.Mult) else terms / factor[-1]
        case _:
            raise InputError("only outputs, numbers, +, -, * and / can be used")
    return terms


def _violation(clause: list[_Inequality]) -> Condition:
    """The unsafe set of a clause: where all of its inequalities fail."""
    terms = torch.from_numpy(np.stack([terms for terms, _ in clause]) + 0)
    if not terms.isfinite().all():
        raise InputError("a number is too large, or is divided by 0")
    if not terms[:, :-1].any(dim=1).all():
        raise InputError("a comparison does not depend on any output")
    strict = torch.tensor([equal for _, equal in clause])
    return Condition(terms[:, :-1].clone(), terms[:, -1].clone(), strict)
