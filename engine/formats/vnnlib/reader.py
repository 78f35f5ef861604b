"""From the text of a VNN-LIB file to a property."""

from contextlib import suppress
from math import prod

from ...errors import InputError
from ...specs.composition import Composition, InputMap, Part
from ...specs.property import Property
from .affine import Algebra
from .branches import branches
from .commands import read_commands
from .names import Names
from .regions import regions
from .statement import VnnlibStatement
from .substitution import substitution
from .syntax import Fault, line_at
from .variables import Variables

_LARGE = 2**19


def read_vnnlib(text: str, grouping: bool = True) -> Property:
    """The property whose unsafe set the assertions state, in VNN-LIB 1.0 or 2.0.

    Terms are combined exactly, and each bound, coefficient and offset is rounded once to float64. Without
    `grouping`, every OR over the inputs is multiplied out into boxes, however many.

    Raises:
        InputError: for anything malformed, unsupported or past a limit, with its line where it has one.
    """
    # Thousands of boxes repeat most of their bounds. Reading each once is far faster, but misplaces a fault.
    if len(text) > _LARGE:
        with suppress(Fault):
            return _read(text, grouping, sharing=True)
    try:
        return _read(text, grouping, sharing=False)
    except Fault as fault:
        place = "" if fault.position is None else f"line {line_at(text, fault.position)}: "
        raise InputError(f"{place}{fault}") from None


def _read(text: str, grouping: bool, sharing: bool) -> Property:
    variables, assertion = read_commands(text, sharing)
    mapped, definitions = substitution(assertion, variables)
    algebra = Algebra(variables, mapped)
    found, extras, between = regions(branches(assertion, algebra, grouping), algebra)
    networks = tuple(variables.networks)
    inputs = mapped or InputMap(tuple(range(variables.count(output=False))))
    pinned = {(inputs.own[k], at): exact for (k, at), exact in between.items() if k not in inputs.bases}
    statement = VnnlibStatement(text, assertion, networks, pinned, definitions)
    plain = not (mapped or extras or len(networks) > 1 or any(each.having("hidden") for each in networks))
    if plain and len(statement.tensors) <= 2:
        return Property(found, statement)
    composition = Composition(_parts(variables), inputs, tuple(algebra.terms), extras, between)
    names = Names(variables, composition)
    return Property(found, statement, None, None if plain else composition, names.inputs, names.outputs)


def _parts(variables: Variables) -> tuple[Part, ...]:
    parts = []
    for network in variables.networks:
        inputs, total = (
            sum(prod(t.shape) for t in own) for own in (network.having("input"), network.tensors)
        )
        parts.append(Part(network.name, inputs, total - inputs))
    return tuple(parts) or (Part("", variables.count(output=False), variables.count(output=True)),)
