"""`zonoscope show`: what a saved file records, taken at its word."""

from pathlib import Path
from typing import Annotated

import typer

from . import arguments
from .console import say_json, say_table
from .sniffing import holds_evaluation, holds_results, holds_tiling
from .threads import limit_threads


def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=arguments.SAVED_HELP)],
    as_json: arguments.Json = False,
    operators: arguments.Operators = None,
) -> None:
    """Print what a saved file records, without proving any of it, and why an undecided trace fails."""
    arguments.register_operators(operators)
    limit_threads()
    if holds_tiling(file):
        from ...engine.tiler.storage import load_tiling
        from .tile_summary import print_tiling

        print_tiling(load_tiling(file), as_json)
    elif holds_evaluation(file):
        from ...engine.evaluation.storage import load_evaluation
        from .evaluation_summary import print_evaluation

        print_evaluation(load_evaluation(file), as_json, file)
    elif holds_results(file):
        _show_batch(file, as_json)
    else:
        _show_trace(file, as_json)


def _show_batch(file: Path, as_json: bool) -> None:
    from ...engine.formats.result_rows import read_result_rows
    from ...views.compare.methods import summary

    rows = read_result_rows(file)
    if as_json:
        say_json({"rows": [row._asdict() for row in rows]})
    else:
        say_table(summary(file.name, rows).text())


def _show_trace(file: Path, as_json: bool) -> None:
    from ...engine.proofs.snapshot import TreeSnapshot
    from ...engine.traces import load_trace
    from .failure import failure_of
    from .summary import print_result

    saved = load_trace(file)
    snapshot, columns = TreeSnapshot.latest(saved.trace), saved.trace.columns()
    still_open = len(snapshot.open_nodes)
    by_hand = sum(columns.authors[author].by_hand for author in columns.author.tolist())
    strategy = saved.options.tactic.strategy if saved.options else None
    bookmarks = len(saved.trace.bookmarks)
    failure = failure_of(snapshot)
    print_result(
        saved.result,
        as_json,
        facts={
            "nodes": snapshot.size,
            "open": still_open,
            "by_hand": by_hand,
            "strategy": strategy,
            "domain": saved.trace.domain.name,
            "bookmarks": bookmarks,
            "failure": failure and failure.facts,
        },
        lines={
            "fixes": f"{snapshot.fixes} ({by_hand} by hand)",
            "sub-problems": f"{snapshot.size} ({still_open} open)",
            "strategy": strategy or "not recorded",
            "domain": saved.trace.domain.name,
            "bookmarks": str(bookmarks),
            "checked": "no; 'zonoscope check' proves it again",
            **(failure.lines if failure else {}),
        },
    )
