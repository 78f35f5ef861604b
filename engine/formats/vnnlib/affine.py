"""Combines a term into coefficients and a constant, in exact arithmetic."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from operator import add, sub
from typing import NamedTuple

from .expressions import Comparison, Term
from .limits import MAX_BITS
from .syntax import Fault
from .variables import Variable

_ZERO, _ONE = Fraction(0), Fraction(1)


class Affine(NamedTuple):
    """The sum of `constant` and each variable times its coefficient."""

    coefficients: dict[Variable, Fraction]
    constant: Fraction


def difference(comparison: Comparison) -> Affine:
    """The left side minus the right side. Raises Fault if a term is not linear."""
    sides = _combine(comparison.left), _combine(comparison.right)
    return _sum(sides, comparison.position, subtract=True)


def _combine(term: Term) -> Affine:
    if isinstance(term, Decimal):
        return Affine({}, Fraction(term))
    if isinstance(term, Variable):
        return Affine({term: _ONE}, _ZERO)
    operands = [_combine(operand) for operand in term.operands]
    if term.operator == "-" and len(operands) == 1:
        operands.insert(0, Affine({}, _ZERO))
    if term.operator in "+-":
        return _sum(operands, term.position, subtract=term.operator == "-")
    if term.operator == "/":
        operands[1:] = [_reciprocal(divisor, term.position) for divisor in operands[1:]]
    return _product(operands, term.position)


def _sum(operands: Sequence[Affine], position: int, *, subtract: bool) -> Affine:
    coefficients, constant = dict(operands[0].coefficients), operands[0].constant
    combine = sub if subtract else add
    for operand in operands[1:]:
        if operand.constant:
            constant = _checked(combine(constant, operand.constant), position)
        for variable, coefficient in operand.coefficients.items():
            total = combine(coefficients.get(variable, _ZERO), coefficient)
            coefficients[variable] = _checked(total, position)
    return Affine(coefficients, constant)


def _reciprocal(divisor: Affine, position: int) -> Affine:
    if divisor.coefficients:
        raise Fault(position, "a division by a variable is non-linear; only linear terms are supported")
    if not divisor.constant:
        raise Fault(position, "a division by zero")
    return Affine({}, 1 / divisor.constant)


def _product(operands: Sequence[Affine], position: int) -> Affine:
    varying = [operand for operand in operands if operand.coefficients]
    if len(varying) > 1:
        raise Fault(position, "a product of variables is non-linear; only linear terms are supported")
    factor = _ONE
    for operand in operands:
        if not operand.coefficients:
            factor = _checked(factor * operand.constant, position)
    if not varying:
        return Affine({}, factor)
    coefficients, constant = varying[0]
    scaled = {variable: _checked(factor * value, position) for variable, value in coefficients.items()}
    return Affine(scaled, _checked(factor * constant, position))


def _checked(number: Fraction, position: int) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise Fault(position, f"the arithmetic here gives a number past the limit of {MAX_BITS:,} bits")
    return number
