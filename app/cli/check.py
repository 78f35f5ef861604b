"""`zonoscope check`: what can be proved again from a trace."""

from pathlib import Path
from typing import Annotated

import typer

from . import arguments
from .threads import limit_threads


def run(
    file: Annotated[Path, typer.Argument(metavar="TRACE", help="A saved trace.")],
    as_json: arguments.Json = False,
    max_fixes: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="The limit on further fixes, for leaves that do not close."),
    ] = None,
) -> None:
    """Prove a saved trace again, trusting none of its bounds."""
    from ...engine.debugging.check import check
    from ...engine.traces import load_trace
    from .progress import ProgressLine
    from .summary import print_result

    limit_threads()
    with ProgressLine() as line:
        line.begin("loading")
        saved = load_trace(file)
        line.begin(f"checking {saved.trace.fixes:,} fixes")
        checked = check(saved.trace, progress=line.follow, max_fixes=max_fixes)
    recorded, claim = saved.result.verdict.value, "confirmed" if checked.stood else "rejected"
    print_result(
        checked,
        as_json,
        facts={"recorded": recorded, "claim": claim},
        lines={
            "recorded result": recorded,
            "claim": claim if recorded in ("sat", "unsat") else f"{claim}, as far as it goes",
        },
    )
