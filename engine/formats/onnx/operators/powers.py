"""Powers, roots, exponentials and logarithms of computed tensors."""

import numpy as np

from ....errors import InputError
from ....ops import CappedExp, Exp, Log, Power, Sigmoid, Softplus
from ..builder import Builder, Value, Variable, common_shape
from ..call import Call, Operator
from ..patterns import one_plus_exp, plainly
from .products import times

_MOST_EXPONENTS = 16


def underflow(call: Call) -> float:
    """The absolute error of a runtime's function that levels off at 0."""
    return 2 * float(np.finfo(np.float64 if call.dtype == np.float64 else np.float32).smallest_normal)


def power(builder: Builder, x: Variable, exponent: float) -> Variable:
    """x to a constant. A power of a root or of an exponential is one function, as is a spelled sigmoid."""
    if exponent in (0, 1):
        return x if exponent else builder.variable(np.ones(x.shape))
    if inner := plainly(builder, x, Exp):
        return builder.activate(inner.activation, builder.scale(inner.argument, np.array(exponent)))
    if (inner := plainly(builder, x, Power)) and inner.activation == Power(0.5) and exponent % 2:
        return builder.activate(Power(exponent / 2), inner.argument)
    if exponent == -1 and (argument := one_plus_exp(builder, x)):
        return builder.activate(Sigmoid(), builder.negate(argument))
    return builder.activate(Power(exponent), x)


def _pow(call: Call) -> Value:
    builder, base, exponent = call.builder, call.value(0), call.value(1)
    shape = common_shape(base, exponent)
    if isinstance(exponent, Variable):
        if not isinstance(base, Variable) and not (base > 0).all():
            raise InputError("its exponent is computed, so its base must be positive")
        logarithm = builder.activate(Log(), base) if isinstance(base, Variable) else np.log(base, dtype=float)
        return builder.activate(
            Exp(error=underflow(call)), builder.variable(times(builder, logarithm, exponent))
        )
    x, exponents = builder.broadcast(call.variable(0), shape), np.broadcast_to(exponent, shape).ravel()
    distinct = np.unique(exponents)
    if len(distinct) > _MOST_EXPONENTS or not np.isfinite(distinct).all():
        raise InputError(f"its exponents must be finite, and at most {_MOST_EXPONENTS} may differ")
    groups = [np.flatnonzero(exponents == each) for each in distinct]
    parts = [power(builder, builder.select(x, own), float(exponents[own[0]])) for own in groups]
    places = np.argsort(np.concatenate(groups)).reshape(shape)
    return builder.rearrange(parts, lambda *arrays: np.concatenate(arrays)[places])


def _log(call: Call) -> Value:
    builder, x = call.builder, call.variable(0)
    if argument := one_plus_exp(builder, x):
        return builder.activate(Softplus(underflow(call)), argument)
    probability, writer = plainly(builder, x, CappedExp), builder.writer(x)
    if probability and writer and writer.operator == "Softmax":
        return probability.argument
    return builder.activate(Log(), x)


OPERATORS: dict[str, Operator] = {
    "Exp": lambda call: call.builder.activate(Exp(error=underflow(call)), call.variable(0)),
    "Log": _log,
    "Pow": _pow,
    "Reciprocal": lambda call: power(call.builder, call.variable(0), -1.0),
    "Sqrt": lambda call: power(call.builder, call.variable(0), 0.5),
}
