"""`zonoscope batch`: one run for each row of a list."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ...engine.workers import WorkersFailed
from . import arguments
from .advice import past_limit
from .console import complain, say
from .destinations import Destination, check_destinations, code_files, network_files
from .output_kinds import Output
from .run_options import RunOptions, with_run_options
from .threads import limit_threads
from .workers import Jobs, Scheduler, check_workers, hired


@with_run_options
def run(
    given: RunOptions,
    instances_file: Annotated[
        Path, typer.Argument(metavar="INSTANCES.csv", help="Rows of network, property and time limit.")
    ],
    out: Annotated[Path, typer.Option(metavar="RESULTS.csv", help="The table to write.")],
    traces: Annotated[
        bool, typer.Option("--traces", help="Save the trace of row N as RESULTS.traces/N.zono.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Run every row, even those that an earlier run finished.")
    ] = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    normalised: arguments.Normalised = False,
) -> None:
    """Verify each row of a VNN-COMP list. --timeout overrides the rows' own time limits.

    Each row runs with every strategy, domain and seed, as in --strategy auto,surgeon --seed 0,1,2.
    """
    variants = tuple(given.read_all())
    check_workers(jobs, scheduler)

    from ...engine.formats.instances import read_instances
    from ...engine.ops.registry import ORIGINS
    from ...engine.workers.code import code_of
    from .batch_output import BatchOutput
    from .dispatch import run_here, run_on_pool
    from .journal import Journal
    from .orders import Orders
    from .progress import ProgressLine
    from .rows import Settings, failure

    instances = read_instances(instances_file)
    named = {row.property_path for row in instances}
    named.update(*(network_files(path) for row in instances for path in row.network_paths.values()))
    inputs = [instances_file, *named, *code_files(*given.code_names)]
    check_destinations([Destination("--out", out, Output.TABLE)], inputs)
    journal = Journal(out, traces)
    check_destinations([Destination("the record beside --out,", journal.path, Output.RECORD)], inputs)

    limit_threads()
    settings = Settings(variants, normalised, traces, tuple(ORIGINS))
    code = code_of(given.code_names)
    orders = Orders(instances, settings, code, own_limits=given.timeout is None)
    total = len(orders)
    with hired(min(jobs, total), scheduler) as pool:
        kept = journal.take_over(orders.key, fresh)
        if kept:
            complain(f"resuming: {len(kept)} of the {total} rows are done already (--fresh runs them again)")
        output = BatchOutput(out, orders, journal, kept)
        try:
            with closing(output), ProgressLine() as line:
                output.start()
                for number in range(1, total + 1):
                    if fault := orders.instance(number).fault:
                        output.add(number, None, failure(fault))
                left = [number for number in range(1, total + 1) if number not in output.rows]
                if pool is None:
                    finishing = run_here(orders, left, settings, line)
                else:
                    finishing = run_on_pool(pool, orders, left, settings, line, code if scheduler else None)
                for number, finished in finishing if left else ():
                    output.add(number, orders.keys.get(number), finished)
                output.finish()
        except (KeyboardInterrupt, WorkersFailed):
            state = f"has {output.written} of the {total} rows" if output.is_written else "is as it was"
            complain(f"interrupted: {out} {state}" + ", and the same command goes on" * bool(journal.path))
            raise
    tally = Counter(output.rows[number].result for number in sorted(output.rows))
    if tally["timeout"]:
        say(f"to go on with the rows that timed out: {past_limit('timeout')}")
    say(f"{out}: {', '.join(f'{count} {result}' for result, count in tally.most_common())}")
    if len(variants) > 1:
        say(f"to set the strategies side by side: zonoscope show {out}")
