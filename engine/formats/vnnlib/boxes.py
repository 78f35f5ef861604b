"""Turns exact bounds on the inputs into boxes of float64s: nearest, rounded outwards and rounded inwards."""

from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np
import torch

from ...specs.input_groups import Array, InputGroup
from ...specs.property import Region
from .branches import Branch, Clause, Group, bounded_inputs, disjoint_groups
from .limits import MAX_GROUP_BOUNDS
from .syntax import Fault
from .variables import Variable, Variables


class Boxes:
    """Collects distinct input boxes as `regions` with no conditions, and the statement's `between_floats`."""

    def __init__(self, variables: Variables) -> None:
        self._variables, self._inputs = variables, variables.count(output=False)
        self.regions: dict[bytes, Region] = {}
        self.between_floats: dict[tuple[int, float], Fraction] = {}

    def box(self, clauses: Branch) -> bytes | Fault:
        """Add a branch's box and return its key in `regions`, or else a Fault that says why it is empty."""
        merged = Clause.joined(clauses)
        if len(clauses) > 1 and (fault := merged.contradiction(self._variables)):
            return fault
        ends, groups, others = np.empty((3, 2, self._inputs)), [], np.ones(self._inputs, np.bool_)
        disjunctions = [group for clause in clauses for group in clause.disjunctions]
        if (disjoint := disjoint_groups(disjunctions) if disjunctions else []) is None:
            raise Fault(
                None, f"ORs over the same inputs multiply out past the limit of {MAX_GROUP_BOUNDS:,} bounds"
            )
        for group in disjoint:
            if isinstance(found := self._alternatives(group, merged), Fault):
                return found
            positions, (own, outer, inner) = found
            for kind, each in enumerate((own, outer, inner)):
                ends[kind][:, positions] = each[0].min(axis=0), each[1].max(axis=0)
            others[positions] = False
            groups += [InputGroup(positions, own, inner)] if len(positions) else []
        ends[:, :, others] = self._ends(merged, np.flatnonzero(others).tolist())

        key = b"".join(part.tobytes() for part in (ends[0], *(group.ends for group in groups)))
        (lower, upper), outer, inner = torch.from_numpy(ends)
        if (same := self.regions.get(key)) and same.outer is not None:  # The two differ by under a float64.
            outer = torch.stack([outer[0].minimum(same.outer[0]), outer[1].maximum(same.outer[1])])
        self.regions[key] = replace(same or Region(lower, upper, (), None, inner, tuple(groups)), outer=outer)
        return key

    def _alternatives(self, group: Group, box: Clause) -> tuple[np.ndarray, Array] | Fault:
        """The group's inputs, and the ends [3, 2, alternatives, inputs] of those that meet the box."""
        inputs = sorted(bounded_inputs(group))
        lower, upper = ({k: ends[k] for k in inputs if k in ends} for ends in (box.lower, box.upper))
        clauses = [Clause.joined([Clause(lower, upper), *branch]) for branch in group]
        faults = [clause.contradiction(self._variables) for clause in clauses]
        kept = [
            self._ends(clause, inputs) for clause, fault in zip(clauses, faults, strict=True) if not fault
        ]
        if not kept:
            return next(fault for fault in faults if fault)
        return np.array(inputs, np.intp), np.stack(kept, axis=2)

    def _ends(self, clause: Clause, inputs: list[int]) -> Array:
        """[3, 2, inputs]: the lower and the upper ends, in each of the ways of `Bound.rounded`."""
        for side, bounds in (("lower", clause.lower), ("upper", clause.upper)):
            if missing := [k for k in inputs if k not in bounds]:
                name = self._variables.name(Variable(False, missing[0]))
                raise Fault(
                    None, f"input {name} has no {side} bound; every input needs both, in every branch"
                )
        rounded = (bounds[k].rounded() for bounds in (clause.lower, clause.upper) for k in inputs)
        ends = np.fromiter(chain.from_iterable(rounded), np.float64).reshape(2, -1, 3).transpose(2, 0, 1)
        for place in np.flatnonzero((ends[0, 0] > ends[0, 1]) | (ends[2, 0] > ends[2, 1])).tolist():
            k = inputs[place]
            middle = (Fraction(clause.lower[k].exact) + Fraction(clause.upper[k].exact)) / 2
            ends[::2, :, place] = float(middle)
            self.between_floats[k, float(middle)] = middle
        return np.ascontiguousarray(ends + 0.0)  # Adding turns -0.0 into 0.0.
