"""`zonoscope check`: what a trace or a certificate proves, the grades of hand-ins, or a challenge's par."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError, Interrupted
from ...engine.search.options import CHECK_SECONDS
from . import arguments
from .certify import print_check
from .run_options import time_limit
from .sniffing import holds_certificate, holds_trace
from .threads import limit_threads

_SECONDS_A_HAND_IN = 120.0


def run(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A saved trace, a certificate, a folder of traces with --against, or a challenge's .toml.",
        ),
    ],
    as_json: arguments.Json = False,
    network: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a certificate: the ONNX file.")
    ] = None,
    property: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a certificate: the VNN-LIB file.")
    ] = None,
    max_fixes: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="The limit on further fixes, for leaves that do not close."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="CHALLENGE", help="Grade hand-ins against this file or shipped challenge."),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the grades as CSV.")] = False,
    timeout: Annotated[
        str | None,
        typer.Option(
            metavar="S|none",
            help="The time limit in seconds.",
            show_default=f"{CHECK_SECONDS:g}, {_SECONDS_A_HAND_IN:g} a hand-in, none for a certificate",
        ),
    ] = None,
    domain: arguments.TraceDomain = None,
    operators: arguments.Operators = None,
) -> None:
    """Check a certificate, or prove a saved trace again. Also grades hand-ins, and finds par."""
    is_challenge = file.suffix.lower() == ".toml"
    if against is None and (as_csv or _is_folder(file)):
        what = "--csv" if as_csv else "a folder"
        raise InputError(f"{what} is for grading: expected --against CHALLENGE too")
    if max_fixes is not None and (against is not None or is_challenge):
        raise InputError("--max-fixes is for a trace checked by itself: no fixes are added for a challenge")
    if as_csv and as_json:
        raise InputError("--csv and --json are both given: expected one of them")
    usual = CHECK_SECONDS if against is None else _SECONDS_A_HAND_IN
    seconds = usual if timeout is None else time_limit(timeout, "--timeout")
    if seconds == 0:
        raise InputError("the time limit is 0: expected more than 0 seconds")

    arguments.load_for_trace(domain, operators)
    limit_threads()
    if holds_certificate(file) or ((network or property) and not holds_trace(file)):
        if (max_fixes, against, domain, operators) != (None,) * 4:
            raise InputError(
                "--max-fixes, --against, --domain and --operator are for traces, not certificates"
            )
        print_check(file, network, property, as_json, None if timeout is None else seconds)
    elif network or property:
        raise InputError(
            "a trace holds its own network and property: --network and --property are for a certificate"
        )
    elif against is not None:
        from .grading import print_grades

        print_grades(file, against, seconds or math.inf, "csv" if as_csv else "json" if as_json else "table")
    elif is_challenge:
        from .par import print_par

        print_par(file, as_json, seconds or math.inf)
    else:
        _check_trace(file, as_json, max_fixes, seconds)


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False


def _check_trace(file: Path, as_json: bool, max_fixes: int | None, timeout: float | None) -> None:
    from ...engine.search.check import check
    from ...engine.traces import load_trace
    from .loading import load_in_time, loading_was_cut
    from .progress import ProgressLine
    from .summary import print_result, print_unloaded

    started = time.monotonic()
    try:
        with ProgressLine() as line:
            line.begin("loading")
            saved = load_in_time(lambda: load_trace(file), started, timeout)
            line.begin(f"checking {saved.trace.fixes:,} fixes")
            checked = check(
                saved.trace, progress=line.follow, max_fixes=max_fixes, timeout=timeout, started=started
            )
    except Interrupted:
        facts = {"recorded": None, "claim": "unchecked"}
        print_unloaded(file.name, loading_was_cut(timeout), time.monotonic() - started, as_json, facts)
        return
    recorded = saved.result.verdict.value
    claim = "unchecked" if checked.limit else "confirmed" if checked.stood else "rejected"
    print_result(
        checked,
        as_json,
        facts={"recorded": recorded, "claim": claim},
        lines={
            "recorded result": recorded,
            "claim": claim
            if checked.limit or recorded in ("sat", "unsat")
            else f"{claim}, as far as it goes",
        },
    )
