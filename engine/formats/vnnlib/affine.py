"""Combines a term into coefficients and a constant, in exact arithmetic.

A product is never multiplied out: (y - y')² is bounded far more tightly than its monomials are.
"""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from operator import add, sub

from ...specs.composition import InputMap
from ...specs.terms import Affine, Kind, Term, Variable
from .expressions import Comparison, Expression
from .limits import MAX_BITS, MAX_DEGREE, MAX_SUBSTITUTED
from .syntax import Fault
from .variables import Variables

_ZERO, _ONE = Fraction(0), Fraction(1)


class Algebra:
    """Turns expressions into sums of compiled inputs, outputs and `terms`, each of which is listed once.

    With no `inputs`, the compiled inputs are the declared ones.
    """

    def __init__(self, variables: Variables, inputs: InputMap | None = None) -> None:
        self.variables, self.inputs = variables, inputs
        self.terms: list[Term] = []
        self._known: dict[object, Variable] = {}
        self._degrees: list[int] = []
        self._on_outputs: set[Variable] = set()
        self._compiled = {element: k for k, element in enumerate(inputs.own)} if inputs else {}
        self._substituted = 0

    def compiled(self, element: int) -> int | None:
        """The compiled input that a declared input is, unless it is a sum."""
        if self.inputs is None:
            return element
        if definition := self.inputs.defined.get(element):
            return copied.element if (copied := definition.alone) else None
        return self._compiled[element]

    def input_name(self, k: int) -> str:
        """Compiled input k, as the file would write it."""
        if self.inputs is None:
            return self.variables.name(Variable(Kind.INPUT, k))
        own = self.variables.name(Variable(Kind.INPUT, self.inputs.own[k]))
        return f"{own} - {self.input_name(self.inputs.bases[k])}" if k in self.inputs.bases else own

    def on_outputs(self, affine: Affine) -> bool:
        """Whether it involves an output, directly or through a term."""
        return any(each.kind is Kind.OUTPUT or each in self._on_outputs for each in affine.coefficients)

    def at_most_zero(self, comparison: Comparison) -> Affine:
        """The side that an inequality makes the smaller, minus the other."""
        sides = self._combine(comparison.left), self._combine(comparison.right)
        return total(
            sides if comparison.relation[0] == "<" else sides[::-1], comparison.position, subtract=True
        )

    def term(self, term: Term, position: int) -> Variable:
        key = term.function, *(operand.key for operand in term.operands)
        if key not in self._known:
            degrees = [max(map(self._degree, operand.coefficients)) for operand in term.operands]
            degree = sum(degrees) * (2 if term.function == "square" else 1)
            if degree > MAX_DEGREE:
                raise Fault(position, f"a polynomial here has a degree past the limit of {MAX_DEGREE}")
            self._known[key] = variable = Variable(Kind.TERM, len(self.terms))
            self.terms.append(term)
            self._degrees.append(degree)
            if any(map(self.on_outputs, term.operands)):
                self._on_outputs.add(variable)
        return self._known[key]

    def _degree(self, variable: Variable) -> int:
        return self._degrees[variable.element] if variable.kind is Kind.TERM else 1

    def _combine(self, expression: Expression) -> Affine:
        if isinstance(expression, Decimal):
            return Affine({}, Fraction(expression))
        if isinstance(expression, Variable):
            return self._variable(expression)
        operator, position = expression.operator, expression.position
        operands = [self._combine(operand) for operand in expression.operands]
        if operator == "abs":
            factor, unit = _factored(operands[0], position)
            if unit is None:
                return Affine({}, abs(factor))
            return Affine({self.term(Term("abs", (unit,)), position): abs(factor)})
        if operator == "-" and len(operands) == 1:
            operands.insert(0, Affine({}))
        if operator in "+-":
            return total(operands, position, subtract=operator == "-")
        if operator == "/":
            operands[1:] = [_reciprocal(divisor, position) for divisor in operands[1:]]
        return self._product(operands, position)

    def _variable(self, variable: Variable) -> Affine:
        if variable.kind is Kind.OUTPUT or self.inputs is None:
            return Affine({variable: _ONE}, _ZERO)
        if (definition := self.inputs.defined.get(variable.element)) is None:
            return Affine.of(Variable(Kind.INPUT, self._compiled[variable.element]))
        self._substituted += len(definition.coefficients) - 1
        check_substituted(self._substituted)
        return definition

    def _product(self, operands: Sequence[Affine], position: int) -> Affine:
        factor, varying = _ONE, [operand for operand in operands if operand.coefficients]
        constants = [operand.constant for operand in operands if not operand.coefficients]
        if len(varying) > 1:
            factors, units = zip(*(_factored(operand, position) for operand in varying), strict=True)
            constants, varying = [*constants, *factors], [unit for unit in units if unit]
        for constant in constants:
            factor = _checked(factor * constant, position)
        if not varying:
            return Affine({}, factor)
        coefficients, constant = self._multiplied(varying, position)
        scaled = {variable: _checked(factor * value, position) for variable, value in coefficients.items()}
        return Affine(scaled, _checked(factor * constant, position))

    def _multiplied(self, factors: list[Affine], position: int) -> Affine:
        """In pairs, so that the fewest layers compute it, and equal factors first, as a square is tighter."""
        while len(factors) > 1:
            keys = [each.key for each in factors]
            by_key, counts = dict(zip(keys, factors, strict=True)), Counter(keys)
            ordered = [by_key[key] for key, count in counts.items() for _ in range(count - count % 2)]
            ordered += [by_key[key] for key, count in counts.items() if count % 2]
            pairs = zip(ordered[::2], ordered[1::2], strict=False)
            factors = [self._pair(*pair, position) for pair in pairs] + ordered[len(ordered) // 2 * 2 :]
        return factors[0]

    def _pair(self, first: Affine, second: Affine, position: int) -> Affine:
        if first.coefficients != second.coefficients:
            operands = sorted((first, second), key=lambda each: (sorted(each.coefficients), each.key))
            return Affine.of(self.term(Term("product", tuple(operands)), position))
        half = (second.constant - first.constant) / 2  # (u - h)(u + h) = u² - h²
        return Affine({self.term(Term("square", (first.scaled(1, half),)), position): _ONE}, -(half**2))


def total(operands: Sequence[Affine], position: int | None, *, subtract: bool = False) -> Affine:
    """The sum, or the first less the others. A variable that cancels is kept, with the coefficient 0."""
    coefficients, constant = dict(operands[0].coefficients), operands[0].constant
    combine = sub if subtract else add
    for operand in operands[1:]:
        if operand.constant:
            constant = _checked(combine(constant, operand.constant), position)
        for variable, coefficient in operand.coefficients.items():
            coefficients[variable] = _checked(
                combine(coefficients.get(variable, _ZERO), coefficient), position
            )
    return Affine(coefficients, constant)


def check_substituted(steps: int) -> None:
    if steps > MAX_SUBSTITUTED:
        message = (
            f"substituting the equalities among the inputs passes the limit of {MAX_SUBSTITUTED:,} steps"
        )
        raise Fault(None, message)


def _factored(affine: Affine, position: int) -> tuple[Fraction, Affine | None]:
    """A number, times a sum whose largest coefficient is 1. So sums that are proportional become equal."""
    if not any(affine.coefficients.values()):
        return affine.constant, None
    factor = max((value for _, value in sorted(affine.coefficients.items())), key=abs)
    if factor == 1:
        return factor, affine.scaled(1)
    unit = affine.scaled(1 / factor)
    for number in (unit.constant, *unit.coefficients.values()):
        _checked(number, position)
    return factor, unit


def _reciprocal(divisor: Affine, position: int) -> Affine:
    if divisor.coefficients:
        raise Fault(position, "a division by a variable is not supported; multiply both sides by it")
    if not divisor.constant:
        raise Fault(position, "a division by zero")
    return Affine({}, 1 / divisor.constant)


def _checked(number: Fraction, position: int | None) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise Fault(position, f"the arithmetic here gives a number past the limit of {MAX_BITS:,} bits")
    return number
