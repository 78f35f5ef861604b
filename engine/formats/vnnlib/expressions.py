"""The expression tree of an assertion, as the file has it: nothing is simplified or rounded."""

import math
import re
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from ...specs.terms import Variable
from .limits import MAX_DIGITS
from .syntax import Fault, Form, shown
from .variables import Variables

_NUMBER = re.compile(r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE]([-+]?[0-9]++))?")
_RELATIONS = {"<=": "<=", "<": "<", ">=": ">=", ">": ">", "=": "=", "==": "=", "!=": "!=", "distinct": "!="}


class Arithmetic(NamedTuple):
    """`+`, `-`, `*` or `/`, applied from left to right, or `abs`. `-` with one operand negates it."""

    operator: str
    operands: "tuple[Expression, ...]"
    position: int


Expression = Decimal | Variable | Arithmetic


class Comparison(NamedTuple):
    """`relation` is one of `<=`, `<`, `>=`, `>`, `=` and `!=`."""

    relation: str
    left: Expression
    right: Expression
    position: int


class Connective(NamedTuple):
    """`and`, `or` or `not`. With no parts, `and` is true and `or` is false."""

    operator: str
    parts: "tuple[Formula, ...]"
    position: int


Formula = Comparison | Connective


def formula(item: Form | str, position: int, variables: Variables) -> Formula:
    """Parse a Boolean expression. `position`, for errors, is that of the enclosing form."""
    if isinstance(item, str):
        if item not in ("true", "false"):
            raise Fault(position, f"found {shown(item)} where a comparison such as (<= X_0 1.0) belongs")
        return Connective("and" if item == "true" else "or", (), position)
    if isinstance(known := item.meaning, Comparison):
        return known
    head, operands, position = item.head, item.items[1:], item.position
    if relation := _RELATIONS.get(head):
        if len(operands) == 2:
            left, right = _term(operands[0], position, variables), _term(operands[1], position, variables)
            item.meaning = comparison = Comparison(relation, left, right, position)
            return comparison
        _require_operands(item, 2, exactly=relation == "!=")
        terms = [_term(operand, position, variables) for operand in operands]
        chain = tuple(Comparison(relation, left, right, position) for left, right in pairwise(terms))
        return Connective("and", chain, position)
    if head not in ("and", "or", "not", "=>"):
        raise Fault(position, f"{shown(head)} is not supported here; expected and, or, not or a comparison")
    _require_operands(item, 2 if head == "=>" else 1, exactly=head == "not")
    parts = [formula(operand, position, variables) for operand in operands]
    if head == "=>":
        premises = (Connective("not", (part,), position) for part in parts[:-1])
        return Connective("or", (*premises, parts[-1]), position)
    return Connective(head, tuple(parts), position)


def _term(item: Form | str, position: int, variables: Variables) -> Expression:
    if isinstance(item, str):
        term = variables.terms.get(item)
        if term is None:
            number = _NUMBER.fullmatch(item)
            term = _literal(number, position) if number else variables.element(item, position)
            variables.terms[item] = term
        return term
    if item.head not in ("+", "-", "*", "/", "abs"):
        raise Fault(
            item.position, f"{shown(item.head)} is not supported in a term; expected +, -, *, / or abs"
        )
    _require_operands(item, 2 if item.head == "/" else 1, exactly=item.head == "abs")
    operands = [_term(operand, item.position, variables) for operand in item.items[1:]]
    if item.head == "-" and len(operands) == 1 and isinstance(operands[0], Decimal):
        return operands[0].copy_negate()  # (- 0.5) is how SMT-LIB spells a negative literal.
    return Arithmetic(item.head, tuple(operands), item.position)


def _literal(number: re.Match[str], position: int) -> Decimal:
    word, exponent = number[0], number[1]
    if len(word) > MAX_DIGITS or (exponent and abs(int(exponent)) > MAX_DIGITS):
        raise Fault(position, f"the number {shown(word)} is past the limit of {MAX_DIGITS:,} digits")
    if math.isinf(float(word)):
        raise Fault(position, f"the number {shown(word)} is too large for float64")
    return Decimal(word)


def _require_operands(form: Form, count: int, *, exactly: bool) -> None:
    found = len(form.items) - 1
    if found < count or (exactly and found > count):
        expected = str(count) if exactly else f"at least {count}"
        raise Fault(form.position, f"the number of operands of {form.head} is {found}; expected {expected}")
