"""`zonoscope certify`, and `check` of what it writes."""

import time
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError
from . import arguments
from .console import say, say_json, say_labelled
from .destinations import Destination, check_destinations
from .output_kinds import Output
from .signals import finishing
from .threads import limit_threads


def run(
    file: Annotated[Path, typer.Argument(metavar="TRACE", help="A saved trace whose result is unsat.")],
    out: Annotated[Path, typer.Option(metavar="CERTIFICATE", help="The file to write (.zcert).")],
    cores: arguments.Cores = None,
    as_json: arguments.Json = False,
) -> None:
    """Turn a finished proof into a certificate, which 'check' accepts without the engine's bounds."""
    check_destinations([Destination("--out", out, Output.CERTIFICATE)], [file])

    from ...engine.certificates.certify import certify
    from ...engine.formats.atomic import write_atomically
    from ...engine.formats.files import naming
    from ...engine.traces import load_trace
    from .progress import ProgressLine

    limit_threads()
    started = time.monotonic()
    with ProgressLine() as line:
        line.begin("loading")
        trace = load_trace(file).trace
        line.begin("certifying")
        with naming(file):
            data = certify(trace, progress=lambda share: line.begin(f"certifying: {share:.0%}"), cores=cores)
    with finishing():
        write_atomically(out, data)
    seconds = time.monotonic() - started
    if as_json:
        facts = {"problem": trace.problem.name, "certificate": str(out), "bytes": len(data)}
        say_json({**facts, "seconds": round(seconds, 6)})
    else:
        how = f"zonoscope check {out} --network NETWORK --property PROPERTY"
        lines = {"problem": trace.problem.name, "certificate": f"{out}, {len(data):,} bytes"}
        say_labelled({**lines, "seconds": f"{seconds:.2f}", "to check it": how}.items())


def print_check(
    file: Path, network: Path | None, property: Path | None, as_json: bool, timeout: float | None
) -> None:
    """The verdict is `unsat` if the certificate is accepted, and otherwise `unknown` or `timeout`."""
    if network is None or property is None:
        raise InputError("a certificate holds no network or property: expected both --network and --property")

    from ...engine.cancellation import never_cancel, until
    from ...engine.certificates.files import Finding, check_certificate
    from ...engine.errors import Interrupted
    from ...engine.formats.network_lists import problem_name
    from .progress import ProgressLine

    started, verdict, claim = time.monotonic(), "unknown", "rejected"
    try:
        with ProgressLine() as line:
            line.begin("checking")
            found = check_certificate(
                file, network, property, until(started + timeout) if timeout else never_cancel
            )
    except Interrupted:
        verdict, claim = "timeout", "unchecked"
        found = Finding(
            False, f"the time limit of {timeout:g} s was reached", None, time.monotonic() - started
        )
    if found.accepted:
        verdict, claim = "unsat", "confirmed"
    facts = {"problem": problem_name([network], property), "claim": claim, "reason": found.reason}
    if as_json:
        say_json({"result": verdict, **facts, "node": found.node, "seconds": round(found.seconds, 6)})
        return
    if found.node is not None:
        facts["to see it"] = "open its trace in zonoscope, and drop the certificate on the page"
    say_labelled({**facts, "seconds": f"{found.seconds:.2f}"}.items())
    say(verdict)
