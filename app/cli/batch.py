"""`zonoscope batch`: one run for each row of a list."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ...engine.debugging.options import Search
from ...engine.workers import WorkersFailed
from . import arguments
from .arguments import DEFAULTS
from .console import complain, say
from .destinations import check_destinations, network_files
from .threads import limit_threads
from .workers import Jobs, Scheduler, check_workers, hired


def run(
    instances_file: Annotated[
        Path, typer.Argument(metavar="INSTANCES.csv", help="Rows of network, property and time limit.")
    ],
    out: Annotated[Path, typer.Option(metavar="RESULTS.csv", help="The table to write.")],
    traces: Annotated[
        bool, typer.Option("--traces", help="Save the trace of row N as RESULTS.traces/N.zono.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Run every row, even those that an interrupted run finished.")
    ] = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    normalised: arguments.Normalised = False,
    strategy: arguments.AutoStrategy = None,
    timeout: arguments.Timeout = None,
    max_fixes: arguments.MaxFixes = None,
    memory: arguments.Memory = str(DEFAULTS.memory),
    seed: arguments.Seed = DEFAULTS.search.seed,
    k: arguments.K = None,
    beta: arguments.Beta = None,
    starts: arguments.Starts = DEFAULTS.search.starts,
    steps: arguments.Steps = DEFAULTS.search.steps,
    step_size: arguments.StepSize = DEFAULTS.search.step_size,
) -> None:
    """Verify each row of a VNN-COMP list. --timeout overrides the rows' own time limits."""
    search = Search(seed, starts, steps, step_size)
    options = arguments.run_options(arguments.tactic(strategy, k, beta), search, max_fixes, timeout, memory)
    check_workers(jobs, scheduler)

    from ...engine.formats.instances import read_instances
    from ...engine.formats.results import ResultTable
    from ...engine.workers.code import gather_code
    from .dispatch import run_here, run_on_pool
    from .journal import Journal
    from .orders import Orders
    from .progress import ProgressLine
    from .rows import Settings, failure

    instances = read_instances(instances_file)
    named = {path for row in instances for path in (*network_files(row.network_path), row.property_path)}
    check_destinations({"--out": out}, [instances_file, *named])
    journal = Journal(out, traces)
    check_destinations({"the record beside --out,": journal.path}, [instances_file, *named])

    limit_threads()
    settings, code = Settings(options, normalised, traces), gather_code(strategy or "")
    orders = Orders(instances, settings, code, own_limits=timeout is None)
    total, written = len(instances), 0
    with hired(min(jobs, total), scheduler) as pool:
        rows = journal.begin(orders.key, fresh)
        if rows:
            complain(f"resuming: {len(rows)} of the {total} rows are done already (--fresh runs them again)")
        rows |= {n: failure(row.fault).row for n, row in enumerate(instances, start=1) if row.fault}
        left = [number for number in range(1, total + 1) if number not in rows]
        try:
            with ResultTable(out) as table, ProgressLine() as line:
                if pool is None:
                    finishing = run_here(orders, left, settings, line)
                else:
                    finishing = run_on_pool(pool, orders, left, settings, line, code if scheduler else None)
                while written < total:
                    if written + 1 in rows:
                        table.add(instances[written].network, instances[written].property, *rows[written + 1])
                        written += 1
                    else:
                        number, finished = next(finishing)
                        journal.add(number, orders.keys[number], finished)
                        rows[number] = finished.row
        except (KeyboardInterrupt, WorkersFailed):
            going_on = ", and the same command goes on" if journal.path else ""
            complain(f"interrupted: {out} has {written} of the {total} rows{going_on}")
            raise
    journal.end()
    tally = Counter(rows[number].result for number in sorted(rows))
    say(f"{out}: {', '.join(f'{count} {result}' for result, count in tally.most_common())}")
