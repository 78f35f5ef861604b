"""From the text of a VNN-LIB file to a property."""

from ...errors import InputError
from ...specs.property import Property
from .branches import branches
from .commands import read_commands
from .regions import regions
from .statement import VnnlibStatement
from .syntax import Fault, line_at


def read_vnnlib(text: str, grouping: bool = True) -> Property:
    """The property whose unsafe set the assertions state, in VNN-LIB 1.0 or 2.0.

    Terms are combined exactly, and each bound, coefficient and offset is rounded once to float64. Without
    `grouping`, every OR over the inputs is multiplied out into boxes, however many.

    Raises:
        InputError: for anything malformed, unsupported or past a limit, with its line where it has one.
    """
    try:
        variables, assertion = read_commands(text)
        found, between_floats = regions(branches(assertion, variables, grouping), variables)
        return Property(found, VnnlibStatement(text, assertion, variables.tensors, between_floats))
    except Fault as fault:
        place = "" if fault.position is None else f"line {line_at(text, fault.position)}: "
        raise InputError(f"{place}{fault}") from None
