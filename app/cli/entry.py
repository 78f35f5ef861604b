"""The entry point: it picks the command, and turns its end into an exit status."""

import signal
import sys
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError
from ...engine.kernel_cache import has_kernel_cache
from . import batch, certify, check, evaluate, export, importing, open, radius, show, tile, verify
from .console import complain, say, tolerate_any_encoding
from .parsing import Command, Group
from .signals import stopping_as_on_ctrl_c

_BAD_INPUT = 2
_SIGNALLED = 128
_INTERRUPTED = _SIGNALLED + signal.SIGINT
_COMMANDS: dict[str, Callable[..., None]] = {
    "open": open.run,
    "verify": verify.run,
    "batch": batch.run,
    "radius": radius.run,
    "evaluate": evaluate.run,
    "show": show.run,
    "check": check.run,
    "certify": certify.run,
    "import": importing.run,
    "export": export.run,
    "tile": tile.run,
}
_OWN_OPTIONS = ("--help", "-h", "--version")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 for any verdict, 2 for bad input and 130 for work cut short by Ctrl-C.

    For another signal it is 128 and its number. A bug raises, which Python reports with the status 1.
    """
    return run_program(
        _program(), "zonoscope", _with_command(list(sys.argv[1:] if arguments is None else arguments))
    )


def run_program(program: typer.Typer, name: str, arguments: list[str]) -> int:
    """The exit status, as for `main`."""
    tolerate_any_encoding()
    with stopping_as_on_ctrl_c() as received:
        status = _run(program, name, arguments)
    return _SIGNALLED + received[0] if received and status == _INTERRUPTED else status


def _run(program: typer.Typer, name: str, arguments: list[str]) -> int:
    try:
        status = program(arguments, prog_name=name, standalone_mode=False)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except InputError as error:
        complain(str(error))
    except typer.TyperException as error:
        complain(f"{error.format_message()} (see --help)")
    except RuntimeError:
        if has_kernel_cache():
            raise
        complain("no folder can be written, and the compiled kernels need one: set TMPDIR or NUMBA_CACHE_DIR")
    else:
        return int(status or 0)
    return _BAD_INPUT


def _with_command(arguments: list[str]) -> list[str]:
    """`open` is meant unless a command is named. A bare word that is no file is taken for a command."""
    if arguments:
        first = arguments[0]
        if first in _COMMANDS or first in _OWN_OPTIONS or (first.isalpha() and not _exists(first)):
            return arguments
    return ["open", *arguments]


def _exists(name: str) -> bool:
    try:
        return Path(name).exists()
    except OSError:
        return False


def _program() -> typer.Typer:
    program = typer.Typer(
        cls=Group,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    program.callback()(_overview)
    for name, command in _COMMANDS.items():
        program.command(name, cls=Command)(command)
    return program


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"zonoscope {metadata.version('zonoscope')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A visual debugger for neural-network verification. With no command, it runs 'open'."""
