"""Element-wise sums and products."""

from ..builder import Value
from ..call import Call, Operator


def _add(call: Call) -> Value:
    return call.builder.add(call.variable(0), call.value(1))


def _sub(call: Call) -> Value:
    return call.builder.subtract(call.variable(0), call.value(1))


OPERATORS: dict[str, Operator] = {"Add": _add, "Sub": _sub}
