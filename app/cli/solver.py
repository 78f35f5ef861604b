"""`zonoscope-vnnlib`: the command line that the VNN-LIB 2.0 standard lays down for a solver.

Standard output has only what the standard puts there. A query's element type says which arithmetic its
verdict is about, so one that holds only in the other arithmetic is `unknown` here.
"""

import sys
import time
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError, Interrupted
from ...engine.search.options import Options
from . import arguments
from .console import complain, say
from .entry import run_program
from .parsing import Command, Group
from .threads import limit_threads

_CAPABILITIES = {
    "--onnx-element-types": ("real", "float16", "float32", "float64"),
    "--vnnlib-versions": ("1.0", "2.0"),
    "--hidden-node-theories": ("NH", "H"),
    "--multiple-input-output-theories": ("SIO", "MIO"),
    "--multiple-inputs-output-theories": ("SIO", "MIO"),
    "--multiple-network-theories": ("SNET", "MENET", "MINET", "MNET"),
    "--multiple-node-comparison-theories": ("SNC", "MNC"),
    "--arithmetic-complexity-theories": ("BND", "OUTC", "LIN", "POLY"),
    "--optimised-disjunctive-reasoning": ("true",),
    "--serialise-assignments": ("true",),
}
"""The standard spells one flag in two ways."""
_OF_THE_READER = "--onnx-opset-versions", "--onnx-operators"


def main(given: Sequence[str] | None = None) -> int:
    """The status is 0 for any verdict, and 2 for bad input."""
    program = typer.Typer(cls=Group, add_completion=False, pretty_exceptions_enable=False)
    program.callback(invoke_without_command=True)(_overview)
    program.command("verify", cls=Command)(_verify)
    for name, hidden in (("supports", False), ("capabilities", True)):
        program.command(name, cls=Command, hidden=hidden, context_settings={"ignore_unknown_options": True})(
            _supports
        )
    return run_program(program, "zonoscope-vnnlib", list(sys.argv[1:] if given is None else given))


def _overview(
    context: typer.Context,
    name: Annotated[bool, typer.Option("--name", help="Print the solver's name.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print its version.")] = False,
) -> None:
    """zonoscope as a solver of the VNN-LIB 2.0 standard."""
    if name or version:
        say("zonoscope" if name else metadata.version("zonoscope"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        raise InputError("expected --name, --version, supports or verify (see --help)")


def _supports(flag: Annotated[str, typer.Argument(metavar="FLAG", help="Such as --onnx-operators.")]) -> None:
    """Print what the solver supports, an item on each line."""
    if flag in _OF_THE_READER:
        items = _operators() if flag == "--onnx-operators" else _opsets()
    elif not (items := list(_CAPABILITIES.get(flag, ()))):
        raise InputError(
            f"unknown flag {flag}: expected one of {', '.join([*_OF_THE_READER, *_CAPABILITIES])}"
        )
    for item in items:
        say(item)


def _opsets() -> list[str]:
    from onnx.defs import onnx_opset_version

    from ...engine.formats.onnx.lowering import OLDEST_OPSET

    return [str(OLDEST_OPSET), str(onnx_opset_version())]


def _operators() -> list[str]:
    from onnx.defs import has

    from ...engine.formats.onnx.operators import ON_CONSTANTS, OPERATORS, SHAPES

    return sorted(filter(has, {*OPERATORS, *ON_CONSTANTS, *SHAPES}))


def _verify(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The query in VNN-LIB.")],
    named: Annotated[
        list[str], typer.Option("--network", metavar="NAME=FILE", help="A file for each declared network.")
    ],
    timeout: Annotated[
        int | None, typer.Option(metavar="S", min=0, help="The time limit in seconds.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--serialise-assignments", "--assignments", metavar="DIR", help="Write NAME.pb for each variable."
        ),
    ] = None,
) -> None:
    """Print sat and an assignment, unsat, unknown or timed-out."""
    started = time.monotonic()
    networks, property = arguments.problem_files([query], named)

    from ...engine.formats.atomic import write_atomically
    from ...engine.formats.load import load_problem
    from ...engine.formats.results import competition_result, tensor_files
    from ...engine.search.verify import verify
    from .element_types import assignment, check_types, doubt
    from .loading import load_in_time

    limit_threads()
    try:
        problem = load_in_time(lambda: load_problem(networks, property), started, timeout)
    except Interrupted:
        say("timed-out")
        return
    check_types(problem)
    if folder is not None:
        _make_folder(folder)
    result = verify(problem, Options(timeout=timeout), started=started)
    if (why := doubt(result)) or result.verdict.value not in ("sat", "unsat"):
        complain(why or result.reason)
        say("timed-out" if result.verdict.value == "timeout" else "unknown")
        return
    found, statement = result.counterexample, problem.property.statement
    inputs, outputs = assignment(problem, found) if found else (None, None)
    tensors = statement.tensors if statement else ()
    if folder is not None and inputs is not None and outputs is not None:
        for name, data in tensor_files(inputs, outputs, tensors).items():
            write_atomically(folder / name, data)
        inputs = outputs = None
    print(competition_result(result.verdict.value, inputs, outputs, tensors), end="", flush=True)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be made: {error.strerror}") from None
