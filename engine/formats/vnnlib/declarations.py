"""Reads the declaration of a network in version 2.0."""

import re
from collections.abc import Sequence
from math import prod

from ...specs.declarations import Declaration, DeclaredNetwork, Role
from .limits import MAX_VARIABLES
from .syntax import Fault, Form, shown

_INDEXED = re.compile(r"([^\[\]]+)(?:\[([^\[\]]*)\])?")
_INDEX = re.compile(r"\s*[0-9]{1,18}\s*")
_REAL_TYPES = {"real", "float", "double", "float16", "bfloat16", "float32", "float64"}
_WHOLE_TYPE = re.compile(r"int|u?int(8|16|32|64)")
_ROLES: dict[str, Role] = {"declare-input": "input", "declare-hidden": "hidden", "declare-output": "output"}
_RELATIONS = ("equal-to", "isomorphic-to")
_MAX_AXES = 32


def declared_network(form: Form, earlier: Sequence[DeclaredNetwork]) -> DeclaredNetwork:
    """Read `(declare-network f (declare-input X float32 [1,2]) (declare-output Y float32 [1,3]))`."""
    if len(form.items) < 2 or not isinstance(name := form.items[1], str) or not name.isprintable():
        raise Fault(form.position, "declare-network needs the network's name")
    if any(each.name == name for each in earlier):
        raise Fault(form.position, f"the network {shown(name)} is declared twice")
    tensors, relations = [], []
    for part in form.items[2:]:
        if isinstance(part, str):
            raise Fault(form.position, f"found {shown(part)} where a declare-input or -output belongs")
        if part.head in _RELATIONS:
            relations.append(part)
        else:
            tensors.append(_tensor(part))
    ordered = tuple(each for role in _ROLES.values() for each in tensors if each.role == role)
    network = DeclaredNetwork(name, ordered)
    if not (network.having("input") and network.having("output")):
        raise Fault(form.position, "declare-network needs at least one declare-input and one declare-output")
    if len(relations) > 1:
        raise Fault(form.position, "a network takes at most one of equal-to and isomorphic-to")
    return _related(network, relations[0], earlier) if relations else network


def _related(network: DeclaredNetwork, form: Form, earlier: Sequence[DeclaredNetwork]) -> DeclaredNetwork:
    names = {each.name: each for each in earlier if not (each.equal_to or each.isomorphic_to)}
    if len(form.items) != 2 or not isinstance(name := form.items[1], str) or name not in names:
        raise Fault(
            form.position, f"{form.head} must name an earlier network that has no equal-to or isomorphic-to"
        )
    own, theirs = (
        [(tensor.role, tensor.shape) for tensor in each.tensors if tensor.role != "hidden"]
        for each in (network, names[name])
    )
    if own != theirs:
        raise Fault(
            form.position,
            f"{shown(network.name)} is {form.head} {shown(name)}, but their tensors differ in shape",
        )
    return (
        network._replace(equal_to=name) if form.head == "equal-to" else network._replace(isomorphic_to=name)
    )


def _tensor(form: Form) -> Declaration:
    if (role := _ROLES.get(form.head)) is None:
        expected = ", ".join((*_RELATIONS, *_ROLES))
        raise Fault(form.position, f"{shown(form.head)} is not supported in a network; expected {expected}")
    match form.items:
        case [_, str(name), str(typed), *rest] if typed.endswith("]") and len(rest) <= 1:
            sort, shape = split_indices(typed, form.position)
        case _:
            raise Fault(form.position, f"expected a name, type and shape: ({form.head} X float32 [1,2])")
    quoted = rest[0] if rest and isinstance(rest[0], str) else ""
    source = quoted[1:-1] if quoted.startswith('"') else ""
    if role == "hidden" and not source:
        raise Fault(
            form.position, 'expected the ONNX name of the tensor: (declare-hidden H float32 [1,2] "name")'
        )
    check_type(name, sort, role != "input", form.position)
    if not 0 < prod(shape) <= MAX_VARIABLES:
        raise Fault(
            form.position,
            f"{shown(name)} has {prod(shape):,} elements; expected 1 to {MAX_VARIABLES:,}, the limit",
        )
    return Declaration(name, sort, shape, role, source)


def check_type(name: str, sort: str, output: bool, position: int) -> None:
    if sort.lower() not in _REAL_TYPES and not (output and _WHOLE_TYPE.fullmatch(sort.lower())):
        expected = "Real, a float type or an integer type" if output else "Real or a float type"
        raise Fault(position, f"{shown(name)} has the type {shown(sort)}; expected {expected}")


def split_indices(word: str, position: int) -> tuple[str, tuple[int, ...]]:
    if indexed := _INDEXED.fullmatch(word):
        indices = indexed[2].split(",", _MAX_AXES - 1) if (indexed[2] or "").strip() else []
        if all(_INDEX.fullmatch(index) for index in indices):
            return indexed[1], tuple(int(index.strip()) for index in indices)
    raise Fault(position, f"cannot read {shown(word)}: expected up to {_MAX_AXES} whole numbers, as in [0,1]")
