"""`zonoscope verify`: one run on one problem."""

import time
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import InputError, Interrupted
from . import arguments
from .destinations import Destination, check_destinations, code_files, network_files
from .output_kinds import Output
from .run_options import RunOptions, with_run_options
from .signals import finishing
from .threads import limit_threads
from .workers import hired


@with_run_options
def run(
    given: RunOptions,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="NETWORK PROPERTY",
            help="The network's file or VNN-COMP's list of several, and the property in VNN-LIB.",
        ),
    ],
    named: Annotated[
        list[str] | None, typer.Option("--network", metavar="NAME=FILE", help=arguments.NAMED_NETWORK_HELP)
    ] = None,
    trace_file: Annotated[
        Path | None, typer.Option("--trace", metavar="FILE", help="Save the run as a trace (.zono).")
    ] = None,
    result_file: Annotated[
        Path | None,
        typer.Option("--result", metavar="FILE", help="Write the verdict in VNN-COMP's form."),
    ] = None,
    cores: arguments.Cores = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Share the search on this Dask cluster."),
    ] = None,
    as_json: arguments.Json = False,
    normalised: arguments.Normalised = False,
) -> None:
    """Prove a property or find a counterexample. The last line is unsat, sat, unknown or timeout."""
    options = given.read()
    networks, property = arguments.problem_files(files, named)
    check_destinations(
        [
            Destination("--trace", trace_file, Output.TRACE),
            Destination("--result", result_file, Output.VERDICT),
        ],
        [
            *chain.from_iterable(map(network_files, networks.values())),
            property,
            *code_files(*given.code_names),
        ],
    )

    from ...engine.formats.atomic import write_atomically
    from ...engine.formats.load import load_problem
    from ...engine.formats.network_lists import problem_name
    from ...engine.formats.results import competition_result
    from ...engine.search.refine import refine
    from ...engine.search.verify import needs_kernels, verify
    from ...engine.traces import save_trace
    from ...engine.workers.code import code_of
    from .loading import load_in_time, loading_was_cut
    from .progress import ProgressLine
    from .shared_search import SharedSearch
    from .summary import print_result, print_unloaded

    if scheduler is not None and not needs_kernels(options):
        raise InputError("--scheduler is for the strategy auto in the domain deepz, and this run has another")
    limit_threads()
    try:
        with hired(1, scheduler) as pool, ProgressLine() as line:
            started = time.monotonic()
            line.begin("loading")
            problem = load_in_time(
                lambda: load_problem(networks, property, normalised), started, options.timeout
            )
            line.begin(options.tactic.strategy)
            shared = pool and SharedSearch(pool, code_of(given.code_names), options.timeout)
            result = verify(
                problem,
                options,
                cores=cores,
                started=started,
                progress=line.follow,
                load_kernels=lambda: line.prepare(options),
                refine_with=shared or refine,
            )
    except Interrupted:
        if result_file is not None:
            write_atomically(result_file, b"timeout\n")
        reason = loading_was_cut(options.timeout) + ", so there is no trace" * (trace_file is not None)
        print_unloaded(problem_name(networks.values(), property), reason, time.monotonic() - started, as_json)
        return
    with finishing(), ExitStack() as then:  # An output that cannot be written costs no other.
        then.callback(print_result, result, as_json)
        if trace_file is not None:
            then.callback(save_trace, result, trace_file, options)
        if result_file is not None:
            found = result.counterexample
            inputs, outputs = (
                problem.property.declared(found.inputs, found.outputs) if found else (None, None)
            )
            declared = statement.tensors if (statement := problem.property.statement) else ()
            text = competition_result(result.verdict.value, inputs, outputs, declared)
            write_atomically(result_file, text.encode("utf-8"))
