"""Groups the branches of a property by their input box, and lays their rows out as tensors."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray

from ...model.property import Condition, Region
from ..quota import Size, demand
from .branches import Branch, Clause
from .constraints import Row
from .limits import MAX_NUMBERS
from .syntax import Fault
from .variables import Variable, Variables

_ALWAYS_VIOLATED = Clause(rows=[Row({}, -1.0, False)])
_Array = NDArray[np.float64]


def regions(branches: Sequence[Branch], variables: Variables) -> tuple[Region, ...]:
    """One region for each distinct box.

    Branches of different ORs may contradict each other. Such a combination holds no input and is left out.
    """
    inputs, outputs = variables.count(output=False), variables.count(output=True)
    if not branches:
        raise Fault(None, "the assertions are false whatever the network does, so there is nothing to verify")
    bounding = [tuple(clause for clause in branch if clause.lower or clause.upper) for branch in branches]
    judging = [
        tuple(clause for clause in branch if clause.rows) or (_ALWAYS_VIOLATED,) for branch in branches
    ]
    _check_size(set(bounding), set(judging), outputs)

    boxes = {clauses: _box(clauses, inputs, variables) for clauses in dict.fromkeys(bounding)}
    block = cache(lambda clause: _block(clause.rows, outputs))
    condition = cache(lambda clauses: _condition([block(clause) for clause in clauses]))
    grouped: dict[bytes, list[Condition]] = {}
    for clauses, rows in zip(bounding, judging, strict=True):
        if isinstance(box := boxes[clauses], bytes):
            grouped.setdefault(box, []).append(condition(rows))
    if not grouped:
        raise next(box for box in boxes.values() if isinstance(box, Fault))
    if set(judging) == {(_ALWAYS_VIOLATED,)}:
        raise Fault(None, "no assertion constrains an output; is the file cut short?")
    return tuple(_region(box, conditions) for box, conditions in grouped.items())


def _check_size(bounding: set[Branch], judging: set[Branch], outputs: int) -> None:
    bounds = sum(len(clause.lower) + len(clause.upper) for clause in chain.from_iterable(bounding))
    coefficients = outputs * sum(len(clause.rows) for clause in chain.from_iterable(judging))
    demand(Size.NUMBERS, bounds + coefficients)
    if bounds + coefficients > MAX_NUMBERS:
        raise Fault(
            None,
            f"the property multiplies out to {bounds:,} input bounds and {coefficients:,} output "
            f"coefficients; the limit is {MAX_NUMBERS:,} in all",
        )


def _box(clauses: Branch, inputs: int, variables: Variables) -> bytes | Fault:
    """The lower and then the upper corner, as the bytes of their float64s, or else why the box is empty."""
    merged = Clause(dict(clauses[0].lower), dict(clauses[0].upper)) if clauses else Clause()
    for clause in clauses[1:]:
        for bound in chain(clause.lower.values(), clause.upper.values()):
            merged.tighten(bound)
    if len(clauses) > 1 and (fault := merged.contradiction(variables)):
        return fault
    for side, ends in (("lower", merged.lower), ("upper", merged.upper)):
        if len(ends) < inputs:
            name = variables.name(Variable(False, next(i for i in range(inputs) if i not in ends)))
            raise Fault(None, f"input {name} has no {side} bound; every input needs both, in every branch")
    corners = np.array([[ends[i].inner for i in range(inputs)] for ends in (merged.lower, merged.upper)])
    for element in np.flatnonzero(corners[0] > corners[1]).tolist():
        # No float64 lies in so narrow a range.
        corners[:, element] = float(merged.lower[element].exact)
    corners += 0.0  # Turns -0.0 into 0.0.
    return corners.tobytes()


def _block(rows: Sequence[Row], outputs: int) -> _Array:
    """Each row's coefficients, then its offset, then whether it is strict."""
    block = np.zeros((len(rows), outputs + 2))
    for values, row in zip(block, rows, strict=True):
        values[[*row.coefficients, -2, -1]] = [*row.coefficients.values(), row.offset, row.strict]
    return block


def _condition(blocks: Sequence[_Array]) -> Condition:
    block = np.concatenate(blocks)
    columns = block[:, :-2].copy(), block[:, -2].copy(), block[:, -1] != 0
    return Condition(*map(torch.from_numpy, columns))


def _region(box: bytes, conditions: Sequence[Condition]) -> Region:
    lower, upper = (torch.from_numpy(corner.copy()) for corner in np.frombuffer(box).reshape(2, -1))
    return Region(lower, upper, tuple(conditions))
