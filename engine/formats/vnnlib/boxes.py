"""Turns exact bounds on the inputs into boxes of float64s: nearest, rounded outwards and rounded inwards."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import numpy as np
import torch

from ...specs.composition import rounded
from ...specs.input_groups import Array, InputGroup
from ...specs.property import Region
from ...specs.terms import Affine
from .affine import Algebra
from .balls import ball_of, of_half_spaces
from .branches import Branch, Clause, Group, bounded_inputs, disjoint_groups
from .constraints import Bound, Inequality
from .limits import MAX_GROUP_BOUNDS
from .propagation import Ranges
from .syntax import Fault


class Boxes:
    """Collects distinct input boxes as `regions` with no conditions, and the statement's `between_floats`."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra, self._ranges = algebra, Ranges(algebra.terms, {}, {})
        self._inputs = len(algebra.inputs.own) if algebra.inputs else algebra.variables.count(output=False)
        self.regions: dict[bytes, Region] = {}
        self.between_floats: dict[tuple[int, float], Fraction] = {}

    def box(self, clauses: Branch) -> bytes | Fault:
        """Add a branch's box and return its key in `regions`, or else a Fault that says why it is empty."""
        merged = Clause.joined(clauses)
        if len(clauses) > 1 and (fault := merged.contradiction(self._algebra)):
            return fault
        rows = [row.affine for clause in clauses for row in self.on_inputs(clause)]
        rows += of_half_spaces(rows, self._algebra)
        self._narrow(merged, rows)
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
        if ball := ball_of(rows, self._algebra.terms, ends[0]) if rows else None:
            key += np.append(ball.centre, [ball.norm, ball.radius]).tobytes()
        (lower, upper), outer, inner = torch.from_numpy(ends)
        if (same := self.regions.get(key)) and same.outer is not None:  # The two differ by under a float64.
            outer = torch.stack([outer[0].minimum(same.outer[0]), outer[1].maximum(same.outer[1])])
        region = same or Region(lower, upper, (), None, inner, tuple(groups), ball)
        self.regions[key] = replace(region, outer=outer)
        return key

    def on_inputs(self, clause: Clause) -> list[Inequality]:
        """The clause's rows that involve no output."""
        return [row for row in clause.rows if not self._algebra.on_outputs(row.affine)]

    def needed_rows(self, clause: Clause) -> list[Inequality]:
        """The clause's rows, without those that its own bounds on the inputs imply."""
        if not self.on_inputs(clause):
            return clause.rows
        ranges = self._ranges_of(clause)

        def implied(row: Inequality) -> bool:
            most = None if self._algebra.on_outputs(row.affine) else ranges.ends(row.affine)[1]
            return most is not None and (most < 0 if row.strict else most <= 0)

        return [row for row in clause.rows if not implied(row)]

    def _ranges_of(self, clause: Clause) -> Ranges:
        self._ranges.lower, self._ranges.upper = (
            {k: Fraction(bound.exact) for k, bound in side.items()} for side in (clause.lower, clause.upper)
        )
        return self._ranges

    def _narrow(self, clause: Clause, rows: Sequence[Affine]) -> None:
        """Add the bounds that the rows imply, unless a strict bound opposite would leave no room."""
        if not rows:
            return
        ranges = self._ranges_of(clause)
        ranges.narrow(rows)
        for upper, ends, opposite in (
            (False, ranges.lower, clause.upper),
            (True, ranges.upper, clause.lower),
        ):
            for k, end in ends.items():
                if k not in opposite or not opposite[k].strict or opposite[k].exact != end:
                    clause.tighten(Bound(k, upper, end, False, rounded(end), 0))

    def _alternatives(self, group: Group, box: Clause) -> tuple[np.ndarray, Array] | Fault:
        """The group's inputs, and the ends [3, 2, alternatives, inputs] of those that meet the box."""
        inputs = sorted(bounded_inputs(group))
        lower, upper = ({k: ends[k] for k in inputs if k in ends} for ends in (box.lower, box.upper))
        clauses = [Clause.joined([Clause(lower, upper), *branch]) for branch in group]
        faults = [clause.contradiction(self._algebra) for clause in clauses]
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
                name = self._algebra.input_name(missing[0])
                raise Fault(
                    None, f"input {name} has no {side} bound; every input needs both, in every branch"
                )
        floats = (bounds[k].rounded() for bounds in (clause.lower, clause.upper) for k in inputs)
        ends = np.fromiter(chain.from_iterable(floats), np.float64).reshape(2, -1, 3).transpose(2, 0, 1)
        for place in np.flatnonzero((ends[0, 0] > ends[0, 1]) | (ends[2, 0] > ends[2, 1])).tolist():
            k = inputs[place]
            middle = (Fraction(clause.lower[k].exact) + Fraction(clause.upper[k].exact)) / 2
            ends[::2, :, place] = float(middle)
            self.between_floats[k, float(middle)] = middle
        return np.ascontiguousarray(ends + 0.0)  # Adding turns -0.0 into 0.0.
