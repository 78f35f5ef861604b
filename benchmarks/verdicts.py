"""Does any verdict contradict the published one?

Runs one strategy on every instance of each benchmark folder in DATA: a folder with an `instances.csv` and an
`expected.csv`. An instance first gets its root bound, with no limit, and then a run with the time limit.
Each folder runs in a fresh process on one thread, so the peak memory is its own. Rows are saved as they
finish, and the same command resumes. The exit status is 1 if a verdict contradicts or a bound is missing.
"""

import argparse
import math
import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.instances import Instance, read_instances
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.steps import bound_roots
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import STRATEGIES, Options, Tactic
from zonoscope.engine.search.verify import verify

from .memory import peak_bytes
from .rows import RESULTS, Rows, published

COLUMNS = (
    "instances",
    "sat",
    "unsat",
    "undecided",
    "contradictions",
    "no bound",
    "slowest root",
    "peak memory",
)


class Row(NamedTuple):
    network: str
    property: str
    expected: str
    verdict: str = "error"
    reason: str = ""
    fixes: int = 0
    root_bound: float = -math.inf
    root_seconds: float = 0.0
    """CPU time."""
    peak_megabytes: float = 0.0
    """Of the process so far."""


def contradicts(row: Row) -> bool:
    """A positive bound is none where the file's own rounding gave the counterexample that was found."""
    proved = row.verdict == "unsat" or (row.root_bound > 0 and row.verdict != "sat")
    return row.expected == ("sat" if proved else "unsat" if row.verdict == "sat" else None)


def measure(instance: Instance, expected: str, options: Options) -> Row:
    row = Row(instance.network, instance.property, expected)
    try:
        problem = load_problem(instance.network_paths, instance.property_path)
    except InputError as error:
        return row._replace(reason=str(error))
    started, trace = time.process_time(), ProofTree(problem)
    bound_roots(trace, BoundCache.of(trace))
    bound, seconds = min(trace.bound), time.process_time() - started
    result = verify(problem, options)
    peak = peak_bytes() / 2**20
    return Row(*row[:3], result.verdict.value, result.reason, result.fixes, bound, seconds, peak)


def run_folder(folder: Path, options: Options, saved: Path, every: int = 1) -> list[Row]:
    """A row for every n-th instance. Those in the file `saved` are not run again, unless they were errors."""
    limit_threads()
    expected, done, rows = published(folder), Rows(saved, ("network", "property")), []
    for instance in read_instances(folder / "instances.csv")[::every]:
        key = instance.network, instance.property
        if (row := done.get(*key)) is None or row["verdict"] == "error":
            row = done.add(measure(instance, expected[key], options)._asdict())
        rows.append(Row(**row))
    return rows


def summarise(rows: list[Row]) -> tuple[object, ...]:
    verdicts = Counter(row.verdict for row in rows)
    return (
        len(rows),
        verdicts["sat"],
        verdicts["unsat"],
        len(rows) - verdicts["sat"] - verdicts["unsat"],
        sum(map(contradicts, rows)),
        sum(not math.isfinite(row.root_bound) for row in rows),
        f"{max(row.root_seconds for row in rows):.3f} s",
        f"{max(row.peak_megabytes for row in rows):.0f} MB",
    )


def print_line(name: str, cells: tuple[object, ...]) -> None:
    padded = (f"{cell:>{len(column) + 3}}" for cell, column in zip(cells, COLUMNS, strict=True))
    print(f"{name:16}{''.join(padded)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", metavar="FOLDER", help="run only the folders with these names")
    parser.add_argument("--strategy", choices=STRATEGIES, default="gradient")
    parser.add_argument("--timeout", type=float, default=0.5, help="seconds for each run, after loading")
    parser.add_argument("--fresh", action="store_true", help="discard the saved rows")
    arguments = parser.parse_args()
    folders = {path.parent.name: path.parent for path in sorted(arguments.data.glob("*/expected.csv"))}
    if not folders or not folders.keys() >= set(arguments.only or ()):
        parser.error(f"the benchmark folders in {arguments.data} are: {', '.join(folders) or 'none'}")

    options = Options(Tactic(arguments.strategy), max_fixes=None, timeout=arguments.timeout)
    failures: list[Row] = []
    print_line("folder", COLUMNS)
    for name in arguments.only or folders:
        saved = RESULTS / f"verdicts-{name}-{arguments.strategy}-{arguments.timeout:g}s.jsonl"
        if arguments.fresh:
            saved.unlink(missing_ok=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows = pool.submit(run_folder, folders[name], options, saved).result()
        print_line(name, summarise(rows))
        failures += [row for row in rows if contradicts(row) or not math.isfinite(row.root_bound)]
    for row in failures:
        print(f"{row.network}, {row.property}: expected {row.expected}, found {row.verdict} ({row.reason})")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
