"""The pieces of VNN-LIB text that forms write, and the comment in which a form travels with its text."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from ..formats.onnx.graph import OnnxNetwork
from ..graph.network import Network, Shape
from ..specs.problem import Problem

_COMMENT = re.compile(r";[^\r\n]*")


def form_comment(kind: str, fields: Mapping[str, object]) -> str:
    return f"zonoscope-{kind}-1 {json.dumps(fields, separators=(',', ':'))}"


def saved_fields(problem: Problem, kind: str) -> Any:
    """What `form_comment` has put in the problem's text, or None. Anyone may have edited it."""
    statement = problem.property.statement
    _, found, rest = (statement.text if statement else "").partition(f"; zonoscope-{kind}-1 ")
    try:
        return json.loads(rest.partition("\n")[0]) if found else None
    except (ValueError, RecursionError):
        return None


def states(problem: Problem, text: str) -> bool:
    """Whether the problem's own text is this one, apart from comments and spacing."""
    if (statement := problem.property.statement) is None:
        return False
    return _COMMENT.sub("", statement.text).split() == _COMMENT.sub("", text).split()


def decimal(value: float) -> Decimal:
    """The shortest that reads back as `value`. The format `f` writes it with no exponent."""
    return Decimal(repr(float(value) + 0.0))


def joined(operator: str, operands: Sequence[str]) -> str:
    """One operand a line."""
    return operands[0] if len(operands) == 1 else "\n    ".join([f"({operator}", *operands]) + ")"


class Declared(NamedTuple):
    """A `declare-network` of version 2.0, and its names for the elements of the flat input and output."""

    text: str
    inputs: list[str]
    outputs: list[str]


def declare(network: Network, name: str, equal_to: str | None = None) -> Declared:
    """The network f has the tensors X_f and Y_f, or X0_f, X1_f, … where it has several."""
    if isinstance(network, OnnxNetwork):
        ports = network.graph.original.ports
        kind = network.graph.original.dtype.name
        inputs, outputs = [port.shape for port in ports], list(network.graph.output_shapes)
    else:
        kind, inputs, outputs = "float64", [network.input_shape], [network.shape(network.depth)]
    lines = [f"(declare-network {name}", *([f"(equal-to {equal_to})"] if equal_to else [])]

    def elements(side: str, letter: str, shapes: Iterable[Shape], several: bool) -> list[str]:
        names = []
        for k, shape in enumerate(shapes):
            tensor = f"{letter}{k if several else ''}_{name}"
            lines.append(f"(declare-{side} {tensor} {kind} {_indices(shape)})")
            names += [tensor + (_indices(index) if shape else "") for index in np.ndindex(shape)]
        return names

    names = (
        elements("input", "X", inputs, len(inputs) > 1),
        elements("output", "Y", outputs, len(outputs) > 1),
    )
    return Declared("\n    ".join(lines) + ")", *names)


def _indices(numbers: Sequence[int]) -> str:
    return f"[{','.join(map(str, numbers))}]"
