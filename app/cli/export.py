"""`zonoscope export`: a saved file as one HTML file, and an experiment also as a table or a figure."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .arguments import DEFAULTS, SAVED_HELP, Operators, TraceDomain, load_for_trace
from .console import say
from .destinations import Destination, check_destinations, code_files
from .output_kinds import Output
from .sniffing import holds_evaluation, holds_results, holds_tiling
from .threads import limit_threads

if TYPE_CHECKING:  # The command line reads its options before it imports torch.
    from ..export.progress import Follower

_LIMIT_HELP = (
    "The most sub-problems to keep (by default 40, or 12 of a large network), "
    "or the most tiles whose numbers are kept (10,000)."
)
_OUT_HELP = "Where to write it. An evaluation or a batch may also go to .tex, .csv, .svg, .pdf or .png."


def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=SAVED_HELP)],
    out: Annotated[Path, typer.Option(metavar="REPORT.html", help=_OUT_HELP)],
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help=_LIMIT_HELP)] = None,
    domain: TraceDomain = None,
    operators: Operators = None,
) -> None:
    """Write one HTML file that needs no server, or a LaTeX table or a plot of an experiment."""
    experiment = holds_evaluation(file) or holds_results(file)
    kind = Output.named(out, Output.REPORT, *(Output.LATEX, Output.SUMMARY, Output.FIGURE) * experiment)
    check_destinations(
        [Destination("--out", out, kind)], [file, *code_files(domain or "", *(operators or ()))]
    )
    load_for_trace(domain, operators)

    from ...engine.formats.atomic import write_atomically
    from .progress import ProgressLine

    limit_threads()
    with ProgressLine() as line:
        line.begin("loading")
        make = _of_tiling if holds_tiling(file) else _of_trace
        report = (
            _of_experiment(file, out)
            if experiment
            else make(file, limit, lambda progress: line.begin(str(progress)))
        )
    write_atomically(out, report)
    say(f"wrote {out}" + f" ({len(report) / 1e6:.1f} MB)" * (not experiment))


def _of_experiment(file: Path, out: Path) -> bytes:
    from ...engine.evaluation.storage import load_evaluation
    from ...engine.formats.result_rows import read_result_rows
    from ..export.experiments import batch_export, evaluation_export

    if holds_evaluation(file):
        return evaluation_export(load_evaluation(file), out)
    return batch_export(file.name, read_result_rows(file), out)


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
