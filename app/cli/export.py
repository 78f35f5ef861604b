"""`zonoscope export`: a trace or a Tiler result as one HTML file."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .arguments import DEFAULTS, Operators, TraceDomain, load_for_trace
from .console import say
from .destinations import Destination, check_destinations, code_files
from .output_kinds import Output
from .sniffing import holds_tiling
from .threads import limit_threads

if TYPE_CHECKING:  # The command line reads its options before it imports torch.
    from ..export.progress import Follower

_LIMIT_HELP = (
    "The most sub-problems to keep (by default 40, or 12 of a large network), "
    "or the most tiles whose numbers are kept (10,000)."
)


def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A saved trace or Tiler result.")],
    out: Annotated[Path, typer.Option(metavar="REPORT.html", help="Where to write the report.")],
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help=_LIMIT_HELP)] = None,
    domain: TraceDomain = None,
    operators: Operators = None,
) -> None:
    """Write one HTML file that shows a trace or a Tiler result, with no server and no network."""
    check_destinations(
        [Destination("--out", out, Output.REPORT)], [file, *code_files(domain or "", *(operators or ()))]
    )
    load_for_trace(domain, operators)

    from ...engine.traces.atomic import write_atomically
    from .progress import ProgressLine

    limit_threads()
    with ProgressLine() as line:
        line.begin("loading")
        make = _of_tiling if holds_tiling(file) else _of_trace
        report = make(file, limit, lambda progress: line.begin(str(progress)))
    write_atomically(out, report)
    say(f"wrote {out} ({len(report) / 1e6:.1f} MB)")


def _of_trace(file: Path, limit: int | None, follow: "Follower") -> bytes:
    from ...engine.traces import load_trace
    from ..export.trace_report import trace_report
    from ..session.history import Moment

    saved = load_trace(file)
    moment = replace(Moment.at_end(saved.trace), unchecked=True)
    return trace_report(moment, (saved.options or DEFAULTS).tactic, limit, follow)


def _of_tiling(file: Path, limit: int | None, follow: "Follower") -> bytes:
    from ...engine.tiler.storage import load_tiling
    from ..export.tiler_report import tiler_report
    from ..pages.tiler.state import TilerState

    state = replace(TilerState.of(file.name, None, load_tiling(file)), recorded=True)
    return tiler_report(state, limit, follow)
