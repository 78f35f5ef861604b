"""Checked access to one ONNX node's operands and attributes."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from onnx import AttributeProto, NodeProto, helper

from ...errors import InputError
from .builder import Builder, Value, Variable
from .parsing import Array, to_array

_Choice = TypeVar("_Choice", bound=int | str)


class Call:
    """The argument of an `Operator`. An attribute that it never reads makes the node an error.

    `types` are the operands' types in the file. `dtype` is the result's: that of the first operand with a
    floating-point type, or else of the first computed one, unless the operator sets another.
    """

    def __init__(
        self,
        node: NodeProto,
        opset: int,
        operands: Sequence[Value | None],
        types: Sequence[np.dtype | None],
        builder: Builder,
    ) -> None:
        self.node = node
        self.operator = node.op_type
        self.outputs = len(node.output)
        self.opset = opset
        self.operands = operands
        self.types = types
        reals = (each for each in types if each is not None and each.kind == "f")
        computed = (each for each, x in zip(types, operands, strict=True) if isinstance(x, Variable))
        self.dtype = next(chain(reals, computed), None)
        self.builder = builder
        self._attributes = {attribute.name: attribute for attribute in node.attribute}
        self.unread = set(self._attributes)

    @property
    def computed(self) -> bool:
        """Whether an operand depends on the network's input."""
        return any(isinstance(operand, Variable) for operand in self.operands)

    def given(self, position: int) -> bool:
        return position < len(self.operands) and self.operands[position] is not None

    def value(self, position: int) -> Value:
        if position >= len(self.operands) or (operand := self.operands[position]) is None:
            raise InputError(f"its input {position} is missing")
        return operand

    def values(self) -> list[Value]:
        return [self.value(position) for position in range(max(len(self.operands), 1))]

    def variable(self, position: int) -> Variable:
        return self.builder.variable(self.value(position))

    def constant(self, position: int, role: str) -> Array:
        value = self.value(position)
        if isinstance(value, Variable):
            raise InputError(f"its {role} must be constant, and not computed from the network's input")
        return value

    def indices(self, position: int, role: str) -> Array:
        array = self.constant(position, role)
        if array.dtype.kind not in "iu":
            raise InputError(f"its {role} must be integers, not {array.dtype}")
        return array.astype(np.int64)

    def setting(self, name: str, position: int) -> list[int] | None:
        """Integers that early opsets give as the attribute `name`, and later ones as an operand."""
        if self.given(position):
            return [int(number) for number in self.indices(position, name).ravel()]
        return self.integers(name, []) if self.has(name) else None

    def required(self, name: str, position: int) -> list[int]:
        """A `setting` that has no default."""
        numbers = self.setting(name, position)
        if numbers is None:
            raise InputError(f"it does not give its {name}")
        return numbers

    def has(self, name: str) -> bool:
        return name in self._attributes

    def attributes(self) -> dict[str, object]:
        """All attributes by name, for a registered activation, which must have one input."""
        if len(self.operands) != 1:
            raise InputError(f"it has {len(self.operands)} inputs, and an activation has one")
        self.unread.clear()
        return {name: _decoded(each) for name, each in self._attributes.items()}

    def refuse_unread(self) -> None:
        if self.unread:
            raise InputError(f"the attribute {min(map(str, self.unread))} is not supported")

    def ignore(self, *names: str) -> None:
        """Accept attributes that have no bearing on the result."""
        self.unread.difference_update(names)

    def integer(self, name: str, default: int | None = None) -> int:
        return int(self._attribute(name, AttributeProto.INT, default))

    def real(self, name: str, default: float | None = None) -> float:
        """A float attribute. ONNX stores these, and their defaults, in float32."""
        number = float(np.float32(self._attribute(name, AttributeProto.FLOAT, default)))
        if np.isnan(number):
            raise InputError(f"the attribute {name} is NaN")
        return number

    def integers(self, name: str, default: Sequence[int] | None = None) -> list[int]:
        return list(self._attribute(name, AttributeProto.INTS, default))

    def reals(self, name: str) -> list[float]:
        return list(self._attribute(name, AttributeProto.FLOATS, None))

    def text(self, name: str) -> str:
        return str(self._attribute(name, AttributeProto.STRING, None))

    def strings(self, name: str, default: Sequence[str]) -> list[str]:
        found = self._attribute(name, AttributeProto.STRINGS, default)
        return [each.decode("utf-8", errors="replace") if isinstance(each, bytes) else each for each in found]

    def tensor(self, name: str) -> Array:
        return to_array(self._attribute(name, AttributeProto.TENSOR, None))

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.choice(name, int(default), int(not default)))

    def choice(self, name: str, default: _Choice, *others: _Choice) -> _Choice:
        """The value of an attribute, which must be `default` or one of `others`."""
        kind = AttributeProto.STRING if isinstance(default, str) else AttributeProto.INT
        found = self._attribute(name, kind, default)
        options: list[_Choice] = [default, *others]
        if found in options:
            return options[options.index(found)]
        expected = " or ".join(repr(option) for option in options)
        raise InputError(f"the attribute {name} = {found!r} is not supported: expected {expected}")

    def _attribute(self, name: str, kind: int, default: object) -> Any:
        self.unread.discard(name)
        if name not in self._attributes:
            if default is None:
                raise InputError(f"the attribute {name} is missing")
            return default
        if self._attributes[name].type != kind or self._attributes[name].ref_attr_name:
            expected = AttributeProto.AttributeType.Name(kind).lower()
            raise InputError(f"the attribute {name} must be of type {expected}")
        return _decoded(self._attributes[name])


Operator = Callable[[Call], Value | list[Value]]
"""Lowers one node, and gives its output or outputs."""


def _decoded(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return value.decode("utf-8", errors="replace") if isinstance(value, bytes) else value


def axis_of(axis: int, rank: int) -> int:
    """`axis`, which may be negative, as an index from 0 to `rank` - 1."""
    if not -rank <= axis < rank:
        raise InputError(f"the axis {axis} does not exist in a tensor with {rank} axes")
    return axis % rank
