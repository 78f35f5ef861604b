"""Groups the branches of a property by their input box, and lays their rows out as tensors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray

from ...specs.property import Condition, Region
from ...specs.terms import Affine
from ..quota import Size, demand
from .affine import Algebra
from .boxes import Boxes
from .branches import Branch, Clause
from .constraints import Inequality
from .extras import Extras, Row
from .limits import MAX_NUMBERS
from .syntax import Fault

_ALWAYS_VIOLATED = Clause(rows=[Inequality(Affine({}, Fraction(-1)), False, 0)])
_Array = NDArray[np.float64]


def regions(
    branches: Sequence[Branch], algebra: Algebra
) -> tuple[tuple[Region, ...], tuple[Affine, ...], dict[tuple[int, float], Fraction]]:
    """One region for each distinct box, and the composition's `extras` and `between_floats`.

    Branches of different ORs may contradict each other. Such a combination holds no input and is left out.
    """
    builder, declared = Boxes(algebra), algebra.variables.count(output=True)
    if not branches:
        raise Fault(None, "the assertions are false whatever the network does, so there is nothing to verify")
    clauses = dict.fromkeys(chain.from_iterable(branches))
    on_inputs = {c for c in clauses if c.lower or c.upper or c.disjunctions or builder.on_inputs(c)}
    exact = {clause: builder.needed_rows(clause) for clause in clauses} | {
        _ALWAYS_VIOLATED: _ALWAYS_VIOLATED.rows
    }
    extras = Extras(chain.from_iterable(exact.values()), algebra, declared)
    rows = {clause: list(map(extras.row, own)) for clause, own in exact.items()}
    bounding = [tuple(c for c in branch if c in on_inputs) for branch in branches]
    constraining = [tuple(c for c in branch if rows[c]) or (_ALWAYS_VIOLATED,) for branch in branches]
    outputs = declared + len(extras.sums)
    _check_size(set(bounding), outputs * sum(len(rows[c]) for branch in set(constraining) for c in branch))

    boxes = {clauses: builder.box(clauses) for clauses in dict.fromkeys(bounding)}
    block = cache(lambda clause: _block(rows[clause], outputs))
    condition = cache(lambda clauses: _condition([block(clause) for clause in clauses]))
    grouped: dict[bytes, list[Condition]] = {}
    for key, own in zip(bounding, constraining, strict=True):
        if isinstance(box := boxes[key], bytes):
            grouped.setdefault(box, []).append(condition(own))
    if not grouped:
        raise next(box for box in boxes.values() if isinstance(box, Fault))
    if not any(algebra.on_outputs(row.affine) for clause in clauses for row in clause.rows):
        raise Fault(None, "no assertion constrains an output; is the file cut short?")
    found = (replace(builder.regions[box], conditions=tuple(own)) for box, own in grouped.items())
    return tuple(found), tuple(extras.sums), builder.between_floats


def _check_size(bounding: set[Branch], coefficients: int) -> None:
    def count(branches: Iterable[Branch]) -> int:
        clauses = chain.from_iterable(branches)
        return sum(len(each.lower) + len(each.upper) + sum(map(count, each.disjunctions)) for each in clauses)

    bounds = count(bounding)
    demand(Size.NUMBERS, bounds + coefficients)
    if bounds + coefficients > MAX_NUMBERS:
        raise Fault(
            None,
            f"the property multiplies out to {bounds:,} input bounds and {coefficients:,} output "
            f"coefficients; the limit is {MAX_NUMBERS:,} in all",
        )


def _block(rows: Sequence[Row], outputs: int) -> _Array:
    """Each row's coefficients, then its offset, and whether it is strict and rounded."""
    block = np.zeros((len(rows), outputs + 3))
    for values, row in zip(block, rows, strict=True):
        values[[*row.coefficients, -3, -2, -1]] = [*row.coefficients.values(), *row[1:]]
    return block


def _condition(blocks: Sequence[_Array]) -> Condition:
    block = np.concatenate(blocks)
    columns = block[:, :-3].copy(), block[:, -3].copy(), block[:, -2] != 0, block[:, -1] != 0
    return Condition(*map(torch.from_numpy, columns))
