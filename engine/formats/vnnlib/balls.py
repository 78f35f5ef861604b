"""Recognises L1 and L2 balls among the constraints on the inputs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import torch

from ...specs.balls import Ball
from ...specs.composition import rounded
from ...specs.input_groups import Array
from ...specs.terms import Affine, Kind, Term, Variable
from .affine import Algebra
from .propagation import root_above


class Distance(NamedTuple):
    """Σ wᵢ·|xᵢ - cᵢ| or Σ wᵢ·(xᵢ - cᵢ)², for positive weights. `least` is the smallest of them."""

    norm: Literal[1, 2]
    centre: dict[int, Fraction]
    least: Fraction


def distance_in(row: Affine, terms: Sequence[Term]) -> Distance | None:
    """The distance that the row is, apart from its constant."""
    if not all(each.kind is Kind.TERM and value > 0 for each, value in row.coefficients.items()):
        return None
    own = [terms[each.element] for each in row.coefficients]
    centre = dict(filter(None, map(_centred, own)))
    if len(centre) < len(own) or len({term.function for term in own}) != 1:
        return None
    return Distance(1 if own[0].function == "abs" else 2, centre, min(row.coefficients.values()))


def completed(row: Affine, algebra: Algebra, position: int) -> Affine:
    """An equal row in which w·x² + b·x is one square, if it has only inputs and positive squares of them."""
    squares: dict[Variable, tuple[Fraction, Fraction]] = {}
    linear = {each: value for each, value in row.coefficients.items() if each.kind is not Kind.TERM}
    for each in row.coefficients.keys() - linear:
        term, weight = algebra.terms[each.element], row.coefficients[each]
        if term.function != "square" or weight < 0 or not (found := _centred(term)):
            return row
        squares[Variable(Kind.INPUT, found[0])] = weight, found[1]
    if len(squares) + len(linear) < len(row.coefficients) or squares.keys().isdisjoint(linear):
        return row
    constant = row.constant
    for variable, (weight, centre) in sorted(squares.items()):
        moved = centre - linear.pop(variable, 0) / (2 * weight)
        constant += weight * (centre**2 - moved**2)
        linear[algebra.term(Term("square", (Affine.of(variable).scaled(1, -moved),)), position)] = weight
    return Affine(linear, constant)


def of_half_spaces(rows: Sequence[Affine], algebra: Algebra) -> Iterator[Affine]:
    """For each whole set of 2ⁿ rows ±x₁ ± … ± xₙ ≤ b, an L1 ball that holds their solutions."""
    sets = defaultdict[tuple[Variable, ...], dict[tuple[int, ...], Fraction]](dict)
    for row in rows:
        inputs, sizes = tuple(sorted(row.coefficients)), set(map(abs, row.coefficients.values()))
        if len(sizes) == 1 and inputs[-1].kind is Kind.INPUT:
            signs, end = (
                tuple(1 if row.coefficients[v] > 0 else -1 for v in inputs),
                -row.constant / min(sizes),
            )
            sets[inputs][signs] = min(end, sets[inputs].get(signs, end))
    for inputs, ends in sets.items():
        if len(ends) == 2 ** len(inputs):  # Each is s·(x - c) ≤ r, and the signs s add up to 0.
            centre = [
                Fraction(sum(s[k] * end for s, end in ends.items()), len(ends)) for k in range(len(inputs))
            ]
            radius = max(
                end - sum(s * c for s, c in zip(signs, centre, strict=True)) for signs, end in ends.items()
            )
            offsets = (Affine.of(each).scaled(1, -c) for each, c in zip(inputs, centre, strict=True))
            yield Affine({algebra.term(Term("abs", (each,)), 0): Fraction(1) for each in offsets}, -radius)


def ball_of(rows: Sequence[Affine], terms: Sequence[Term], box: Array) -> Ball | None:
    """The smallest ball that a row states over all the inputs that can vary in `box` [2, inputs]."""
    varying, balls = set((box[0] < box[1]).nonzero()[0].tolist()), []
    for row in rows:
        if row.constant < 0 and (distance := distance_in(row, terms)) and varying <= distance.centre.keys():
            centre, limit = box[0].copy(), -row.constant / distance.least
            centre[list(varying)] = [rounded(distance.centre[k]) for k in varying]
            if math.isfinite(centre.sum()):
                radius = limit if distance.norm == 1 else root_above(limit)
                radius += sum(abs(Fraction(centre[k]) - distance.centre[k]) for k in varying)
                above = math.nextafter(near, math.inf) if (near := rounded(radius)) < radius else near
                balls.append(Ball(distance.norm, torch.from_numpy(centre), above))
    return min(balls, key=lambda ball: ball.radius, default=None)


def _centred(term: Term) -> tuple[int, Fraction] | None:
    """(i, c), if the term is |xᵢ - c| or (xᵢ - c)²."""
    (variable, *others), constant = term.operands[0]
    if term.function == "product" or others or variable.kind is not Kind.INPUT:
        return None
    return variable.element, -constant
