"""Takes the commands of a file in order, and gathers what they declare and assert."""

import re

from .expressions import Connective, Formula, formula
from .syntax import Fault, Form, forms, shown
from .variables import Variables

_SETTINGS = ("set-logic", "set-info", "set-option")
_QUERIES = ("check-sat", "get-model", "get-value", "exit")
_VERSION = re.compile(r"<?[12](\.[0-9]+){0,2}>?")


def read_commands(text: str, sharing: bool = False) -> tuple[Variables, Connective]:
    """The variables that the text declares, and the conjunction of all its assertions."""
    variables = Variables()
    assertions: list[Formula] = []
    query = None
    for form in forms(text, sharing):
        command = form.head
        if command == "assert":
            if query:
                raise Fault(form.position, f"an assert follows {query}; expected one query in a file")
            if len(form.items) != 2:
                raise Fault(form.position, f"assert takes one condition, but has {len(form.items) - 1}")
            assertions.append(formula(form.items[1], form.position, variables))
        elif command in ("declare-const", "declare-fun"):
            variables.declare_constant(form)
        elif command == "declare-network":
            variables.declare_network(form)
        elif command == "vnnlib-version":
            _check_version(form)
        elif command in _QUERIES:
            query = command
        elif command not in _SETTINGS:
            raise Fault(form.position, f"the command {shown(command)} is not supported")
    return variables, Connective("and", tuple(assertions), 0)


def _check_version(form: Form) -> None:
    version = "".join(item if isinstance(item, str) else "(…)" for item in form.items[1:])
    if not _VERSION.fullmatch(version):
        raise Fault(form.position, f"vnnlib-version {shown(version)} is not supported; expected <2.0>")
