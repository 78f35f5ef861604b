"""How the one network of a problem is made from the networks and the terms of a property.

Its inputs are the declared inputs that no equality defines. Its outputs are those of each network in turn,
and then the `extras`. So any constraint of the property is a row over its outputs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .input_groups import Array
from .terms import Affine, Term, Variable


class Part(NamedTuple):
    """A declared network, and its numbers of inputs and outputs. Its hidden values count as outputs."""

    name: str
    inputs: int
    outputs: int


@dataclass(frozen=True)
class InputMap:
    """The declared inputs as functions of the compiled ones.

    Compiled input k stands for the declared input `own[k]`. It is that input, or else its offset from the
    compiled input `bases[k]`. `defined` has a sum of compiled inputs for each declared input that is not one.
    """

    own: tuple[int, ...]
    defined: Mapping[int, Affine] = field(default_factory=dict)
    bases: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Composition:
    """The `extras` and the `terms`' operands are sums of compiled inputs, declared outputs and terms."""

    parts: tuple[Part, ...]
    inputs: InputMap
    terms: tuple[Term, ...]
    extras: tuple[Affine, ...]
    between_floats: Mapping[tuple[int, float], Fraction]
    """For a compiled input whose range holds no float64: from it and the nearest one to a number in it."""

    def declared_inputs(self, point: Array) -> Array:
        """The inputs of all the networks at a finite compiled `point`. Each is rounded once."""

        def exact(variable: Variable) -> Fraction:
            value = float(point[variable.element])
            return self.between_floats.get((variable.element, value), Fraction(value))

        declared = np.empty(sum(part.inputs for part in self.parts))
        declared[list(self.inputs.own)] = point
        for element, definition in self.inputs.defined.items():
            copied = definition.alone
            declared[element] = point[copied.element] if copied else rounded(definition.value(exact))
        return declared


def rounded(number: Fraction) -> float:
    """The nearest float64, which may be infinite."""
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf
