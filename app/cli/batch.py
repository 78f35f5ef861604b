"""`zonoscope batch`: one run for each row of a list."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...engine.debugging.options import Search
from . import arguments
from .arguments import DEFAULTS
from .console import complain, say
from .destinations import check_destinations, network_files
from .threads import limit_threads


def run(
    instances_file: Annotated[
        Path, typer.Argument(metavar="INSTANCES.csv", help="Rows of network, property and time limit.")
    ],
    out: Annotated[Path, typer.Option(metavar="RESULTS.csv", help="The table to write.")],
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

    from ...engine.formats.instances import read_instances
    from ...engine.formats.results import ResultTable
    from .progress import ProgressLine
    from .rows import RowRunner

    instances = read_instances(instances_file)
    named = {path for row in instances for path in (*network_files(row.network_path), row.property_path)}
    check_destinations({"--out": out}, [instances_file, *named])

    limit_threads()
    tally: Counter[str] = Counter()
    try:
        with ResultTable(out) as table, ProgressLine() as line:
            line.prepare(options)
            runner = RowRunner(normalised, line.follow)
            for number, instance in enumerate(instances, start=1):
                line.begin(f"row {number} of {len(instances)}")
                own_limit = timeout is None and instance.timeout is not None
                row = runner.run(
                    instance, replace(options, timeout=instance.timeout) if own_limit else options
                )
                table.add(instance.network, instance.property, *row)
                tally[row.result] += 1
    except KeyboardInterrupt:
        complain(f"interrupted: {out} has {tally.total()} of the {len(instances)} rows")
        raise
    say(f"{out}: {', '.join(f'{count} {result}' for result, count in tally.most_common())}")
