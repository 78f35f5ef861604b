"""`zonoscope import`: another verifier's proofs or branching log, as a trace with our own bounds."""

import time
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...engine.formats.network_lists import network_paths
from ...engine.search.options import CHECK_SECONDS
from . import arguments
from .console import complain, finite_or_none
from .destinations import Destination, check_destinations, network_files
from .output_kinds import Output
from .run_options import time_limit
from .signals import finishing
from .threads import limit_threads

if TYPE_CHECKING:
    from ...engine.foreign.importing import Importer
    from ...engine.search.verify import Result

_SECONDS_BETWEEN_LOOKS = 0.5
_UNSOUND_SHOWN = 3


def run(
    network: Annotated[str, typer.Argument(metavar="NETWORK", help="The network's file.")],
    property: Annotated[Path, typer.Argument(metavar="PROPERTY", help="The property in VNN-LIB.")],
    proofs: Annotated[
        list[Path],
        typer.Argument(metavar="PROOF...", help="APTP proofs, branching logs, or folders of them."),
    ],
    trace_file: Annotated[
        Path | None, typer.Option("--trace", metavar="FILE", help="Save the result as a trace (.zono).")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading a log as it grows, until its end or Ctrl-C.")
    ] = False,
    timeout: Annotated[
        str, typer.Option(metavar="S|none", help="The time limit in seconds, for our own bounds and proofs.")
    ] = f"{CHECK_SECONDS:g}",
    as_json: arguments.Json = False,
    normalised: arguments.Normalised = False,
    operators: arguments.Operators = None,
) -> None:
    """Read another verifier's proof or log into a trace, and believe none of its claims."""
    networks, seconds = network_paths(network), time_limit(timeout, "--timeout")
    given = chain.from_iterable(network_files(Path(each)) for each in networks.values())
    check_destinations([Destination("--trace", trace_file, Output.TRACE)], [*given, property, *proofs])
    arguments.register_operators(operators)

    from ...engine.foreign.importing import Importer
    from ...engine.formats.load import load_problem
    from ...engine.traces import save_trace
    from .progress import ProgressLine

    limit_threads()
    with ProgressLine() as line:
        line.begin("loading")
        importer = Importer(load_problem(networks, property, normalised), proofs)
        line.begin("importing")
        if follow:
            _follow(importer, seconds, trace_file)
        importer.read()
        result = importer.result(seconds, progress=line.follow)
    with finishing(), ExitStack() as then:
        then.callback(_print, result, as_json)
        if trace_file is not None:
            then.callback(save_trace, result, trace_file)


def _follow(importer: "Importer", seconds: float | None, trace_file: Path | None) -> None:
    """Save the trace and report on standard error, each time that the files have grown."""
    from ...engine.traces import save_trace

    with suppress(KeyboardInterrupt):
        while not importer.ended:
            if importer.read(growing=True) and not importer.ended:
                result = importer.result(seconds, proving=False)
                if trace_file is not None:
                    save_trace(result, trace_file)
                complain("; ".join([f"{result.fixes:,} splits so far", *_lines(result).values()]))
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _print(result: "Result", as_json: bool) -> None:
    from ...engine.proofs.snapshot import TreeSnapshot
    from .summary import print_result

    snapshot, claims = TreeSnapshot.latest(result.trace), result.trace.claims
    assert claims is not None
    facts = {
        "tool": claims.tool,
        "open": len(snapshot.open_nodes),
        "missing": claims.missing,
        "gaps": [
            {"node": claim.node, "condition": claim.condition, "theirs": claim.bound, "ours": ours}
            for claim, ours in snapshot.widest_gaps
        ],
        "unsound": [
            {"node": claim.node, "condition": claim.condition, "theirs": finite_or_none(claim.bound)}
            | {"margin": finite_or_none(margin), "inputs": inputs}
            for claim, margin, inputs in claims.unsound
        ],
    }
    print_result(result, as_json, facts, {"tool": claims.tool, **_lines(result)})


def _lines(result: "Result") -> dict[str, str]:
    from ...engine.proofs.snapshot import TreeSnapshot
    from .summary import numbers

    lines, claims = {}, result.trace.claims
    for claim, ours in TreeSnapshot.latest(result.trace).widest_gaps[:1]:
        lines["widest gap"] = (
            f"sub-problem {claim.node} has the tool's bound {claim.bound:.6g}, and ours {ours:.6g}"
        )
    for place, (claim, margin, inputs) in enumerate(
        claims.unsound[:_UNSOUND_SHOWN] if claims else (), start=1
    ):
        said = "is claimed proved" if claim.kind == "proved" else f"has the tool's bound {claim.bound:.6g}"
        found = f"the input ({numbers(inputs)}) has the margin {margin:.6g}"
        lines[f"unsound claim {place}"] = f"sub-problem {claim.node} {said}, but {found}"
    return lines
