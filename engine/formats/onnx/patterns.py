"""Recognises a function that an exporter has spelled with several nodes, so that it is relaxed as one.

Every match is an identity in real arithmetic with the file's own constants. Where one is rounded, as √2 is,
a scaling on either side of the activation makes up the difference. The nodes that it replaces stay unread.
"""

from fractions import Fraction
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...ops import (
    Activation,
    Erf,
    Exp,
    Gelu,
    HardSwish,
    Linear,
    Mish,
    Power,
    Product,
    ReLU,
    Scale,
    Sigmoid,
    Silu,
    Softplus,
    Sum,
    Tanh,
    TanhGelu,
)
from ...ops.gated import TANH_CUBIC, TANH_RATE
from .builder import Builder, Variable

_LONGEST = 8
"""The most nodes in a row that a pattern looks back through."""
_Polynomial = dict[int, Fraction]


class Affine(NamedTuple):
    """factor·core + shift, with the same two numbers for every element."""

    core: Variable
    factor: Fraction
    shift: Fraction


class Applied(NamedTuple):
    """factor·activation(argument) + shift."""

    activation: Activation
    argument: Variable
    factor: Fraction
    shift: Fraction


def affine(builder: Builder, x: Variable, shifts: int = 1) -> Affine:
    """x, seen through uniform scalings and up to so many uniform shifts. Two shifts might cancel."""
    factor, shift = Fraction(1), Fraction(0)
    for _ in range(_LONGEST):
        operation, sources = _source(builder, x)
        if isinstance(operation, Scale) and operation.bias is None and (weight := _one(operation.weight)):
            factor *= weight
        elif (
            shifts and isinstance(operation, Sum) and operation.count == 1 and (bias := _one(operation.bias))
        ):
            shift, shifts = shift + factor * bias, shifts - 1
        else:
            break
        x = sources[0]
    return Affine(x, factor, shift)


def applied(builder: Builder, x: Variable) -> Applied | None:
    """x as an affine function of an element-wise activation, if it is one."""
    core, factor, shift = affine(builder, x)
    operation, sources = _source(builder, core)
    if isinstance(operation, Activation) and operation.elementwise:
        return Applied(operation, sources[0], factor, shift)
    return None


def plainly(builder: Builder, x: Variable, kind: type[Activation]) -> Applied | None:
    """`applied`, if x is the very result of that kind of activation."""
    found = applied(builder, x)
    return (
        found
        if found and isinstance(found.activation, kind) and found.factor == 1 and not found.shift
        else None
    )


def one_plus_exp(builder: Builder, x: Variable) -> Variable | None:
    """z, if x is 1 + exp(z)."""
    found = applied(builder, x)
    return (
        found.argument
        if found and isinstance(found.activation, Exp) and found.factor == found.shift == 1
        else None
    )


def fused_product(builder: Builder, a: Variable, b: Variable) -> Variable | None:
    """a·b as one activation, if both are functions of the same tensor that make a power or a gated unit."""
    if a.shape != b.shape:
        return None
    if a.tensor == b.tensor:
        return builder.activate(Power(2.0), a)
    for plain, other in ((a, b), (b, a)):
        x, factor, _ = affine(builder, plain, shifts=0)
        terms = _polynomial(builder, other, x)
        if terms and len(terms) == 1:
            ((degree, weight),) = terms.items()
            return _scaled(builder, builder.activate(Power(degree + 1.0), x), factor * weight)
        if gate := _gate(builder, other, x):
            activation, rate, height = gate
            unit = builder.activate(activation, _scaled(builder, x, rate))
            return _scaled(builder, unit, factor * height / rate)
    return None


def _gate(builder: Builder, y: Variable, x: Variable) -> tuple[Activation, Fraction, Fraction] | None:
    """If y is height·g(rate·x) for the gate g of an activation: that activation, the rate and the height."""
    if (found := applied(builder, y)) is None:
        return _hard_gate(builder, y, x)
    activation, argument, factor, shift = found
    terms, sign = _polynomial(builder, argument, x) or {}, 1 if factor == shift else -1
    if isinstance(activation, Sigmoid) and not shift and terms.keys() == {1}:
        return Silu(), terms[1], factor
    if isinstance(activation, Erf) and abs(factor) == abs(shift) and terms.keys() == {1}:
        return Gelu(), sign * terms[1] * Fraction(sqrt(2)), 2 * shift
    if isinstance(activation, Tanh) and abs(factor) == abs(shift) and terms.keys() == {1, 3}:
        rate = sign * terms[1] / Fraction(TANH_RATE)
        cubic = float(terms[3] / terms[1] / rate**2)
        return (TanhGelu(cubic), rate, 2 * shift) if abs(cubic / TANH_CUBIC - 1) < 1e-6 else None
    if isinstance(activation, Tanh) and not shift and (soft := plainly(builder, argument, Softplus)):
        terms = _polynomial(builder, soft.argument, x) or {}
        exact = isinstance(soft.activation, Softplus) and soft.activation.threshold == inf
        return (Mish(), terms[1], factor) if exact and terms.keys() == {1} else None
    return None


def _hard_gate(builder: Builder, y: Variable, x: Variable) -> tuple[Activation, Fraction, Fraction] | None:
    """`_gate` for min(relu(rate·x + cap / 2), cap), which is how a Clip or a HardSigmoid is lowered."""
    clipped, factor, _ = affine(builder, y, shifts=0)
    clipping = next(
        (each for each in builder.clippings[-_LONGEST:] if each.result.tensor == clipped.tensor), None
    )
    if (
        clipping is None
        or np.ptp(clipping.upper) != 0
        or not (relu := plainly(builder, clipping.source, ReLU))
    ):
        return None
    cap, terms = Fraction(clipping.upper.flat[0].item()), _polynomial(builder, relu.argument, x) or {}
    if cap > 0 and terms.keys() == {0, 1} and 2 * terms[0] == cap:
        return HardSwish(), 6 * terms[1] / cap, factor * cap
    return None


def _polynomial(builder: Builder, y: Variable, x: Variable, depth: int = _LONGEST) -> _Polynomial | None:
    """y's coefficients by the power of x, if it is a polynomial in which no two terms have been added up."""
    if y.tensor == x.tensor:
        return {1: Fraction(1)}
    operation, sources = _source(builder, y)
    if isinstance(operation, Product) and operation.batch == y.size and operation.inner == 1:
        _, sources = _source(builder, sources[0])
    elif not isinstance(operation, Scale | Sum | Power):
        return None
    parts = [found for each in sources if depth and (found := _polynomial(builder, each, x, depth - 1))]
    if len(parts) < len(sources):
        return None
    if isinstance(operation, Sum):
        if operation.bias is not None:
            parts.append({0: _one(operation.bias)})
        terms = {degree: weight for part in parts for degree, weight in part.items() if weight}
        return terms if len(terms) == sum(map(len, parts)) else None
    if isinstance(operation, Scale):
        parts.append({0: _one(operation.weight) if operation.bias is None else Fraction(0)})
    if isinstance(operation, Power):
        whole = operation.exponent in (2, 3) and len(parts[0]) == 1
        return (
            {k * int(operation.exponent): w ** int(operation.exponent) for k, w in parts[0].items()}
            if whole
            else None
        )
    single, other = sorted(parts, key=len)
    ((degree, weight),) = single.items() if len(single) == 1 else [(0, Fraction(0))]
    return {k + degree: w * weight for k, w in other.items()} if weight else None


def _source(builder: Builder, x: Variable) -> tuple[Linear | Activation | None, list[Variable]]:
    """The operation that writes x, and its operands in the shape of x, as an element-wise one has them."""
    node = builder.writer(x)
    return (node.operation, [Variable(source, x.shape) for source in node.inputs]) if node else (None, [])


def _one(numbers: Tensor | None) -> Fraction:
    """The number that all of them equal, or else 0."""
    return Fraction(numbers[0].item() if numbers is not None and (numbers == numbers[0]).all() else 0)


def _scaled(builder: Builder, x: Variable, factor: Fraction) -> Variable:
    return builder.scale(x, np.array(float(factor)))
