"""The terms of a property in exact arithmetic: sums of variables, and non-linear functions of such sums."""

from collections.abc import Callable
from enum import IntEnum
from fractions import Fraction
from typing import Literal, NamedTuple


class Kind(IntEnum):
    INPUT = 0
    OUTPUT = 1
    TERM = 2


class Variable(NamedTuple):
    """Number `element` of the flat inputs, of the flat outputs or of the non-linear terms."""

    kind: Kind
    element: int


class Affine(NamedTuple):
    """The sum of `constant` and each variable times its coefficient."""

    coefficients: dict[Variable, Fraction]
    constant: Fraction = Fraction(0)

    @staticmethod
    def of(variable: Variable) -> "Affine":
        return Affine({variable: Fraction(1)})

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for equal sums. It has no fractions, which are slow to hash."""
        summands = ((variable, value.as_integer_ratio()) for variable, value in self.coefficients.items())
        return self.constant.as_integer_ratio(), *sorted(summands)

    @property
    def alone(self) -> Variable | None:
        """The variable, if the sum is nothing else."""
        if len(self.coefficients) != 1 or self.constant:
            return None
        ((variable, coefficient),) = self.coefficients.items()
        return variable if coefficient == 1 else None

    def scaled(self, factor: Fraction | int, shift: Fraction | int = 0) -> "Affine":
        """factor·self + shift, without the variables whose coefficient is 0."""
        scaled = {variable: value for variable, value in self.coefficients.items() if value}
        if factor == 1:
            return Affine(scaled, self.constant + shift if shift else self.constant)
        scaled = {variable: factor * value for variable, value in scaled.items()}
        return Affine(scaled, factor * self.constant + shift)

    def value(self, of: Callable[[Variable], Fraction]) -> Fraction:
        return sum((value * of(variable) for variable, value in self.coefficients.items()), self.constant)


class Term(NamedTuple):
    """|a|, a² or a·b. The operands may use earlier terms."""

    function: Literal["abs", "square", "product"]
    operands: tuple[Affine, ...]
