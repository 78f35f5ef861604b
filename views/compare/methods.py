"""The rows of a batch by method, which is a strategy in a domain, each with one run or one for each seed."""

from collections.abc import Callable, Sequence
from statistics import fmean, median, stdev

import numpy as np

from ...engine.domains.forms import Array
from ...engine.formats.result_rows import RESULTS, ResultRow
from ...engine.formats.summaries import Summary
from ...engine.proofs.settings import variant_names
from ..numbers import count

Rows = Sequence[ResultRow]


def by_method(rows: Rows) -> dict[str, list[ResultRow]]:
    """A table that records no strategy has one method, whose name is empty."""
    groups: dict[tuple[str, str], list[ResultRow]] = {}
    for row in rows:
        groups.setdefault((row.strategy, row.domain or "deepz"), []).append(row)
    return dict(zip(variant_names([(*key, 0) for key in groups]), groups.values(), strict=True))


def by_seed(rows: Rows) -> list[list[ResultRow]]:
    seeds: dict[int | None, list[ResultRow]] = {}
    for row in rows:
        seeds.setdefault(row.seed, []).append(row)
    return list(seeds.values())


def _solved(rows: Rows) -> list[ResultRow]:
    return [row for row in rows if row.result in ("unsat", "sat")]


def solved_seconds(rows: Rows) -> Array:
    """In rising order. With several seeds, the k-th is the median of the time that each needs to solve k."""
    runs = [sorted(row.seconds for row in _solved(run) if row.seconds is not None) for run in by_seed(rows)]
    longest = max(map(len, runs), default=0)
    if not longest:
        return np.zeros(0)
    middle = np.median([run + [np.inf] * (longest - len(run)) for run in runs], axis=0)
    return np.asarray(middle[np.isfinite(middle)])


def summary(name: str, rows: Rows) -> Summary:
    """A line for each method. The times and the fixes are of the rows that it solves."""
    methods = {method: by_seed(own) for method, own in by_method(rows).items()}

    def line(method: str, runs: list[list[ResultRow]]) -> list[str]:
        def over_seeds(figure: Callable[[Rows], float | None], decimals: int) -> str:
            if not (found := [value for run in runs if (value := figure(run)) is not None]):
                return "–"
            if len(set(found)) == 1:
                return f"{found[0]:,.{decimals}f}"
            return f"{fmean(found):,.{decimals or 1}f} ± {stdev(found):,.{decimals or 1}f}"

        def tally(result: str) -> str:
            return over_seeds(lambda run: sum(row.result == result for row in run), 0)

        seconds = over_seeds(lambda run: sum(row.seconds or 0 for row in _solved(run)) or None, 2)
        fixes = over_seeds(lambda run: _median([row.fixes for row in _solved(run)]), 0)
        bound = over_seeds(
            lambda run: _median([r.bound for r in run if r.result in ("unknown", "timeout")]), 3
        )
        return [method or "not recorded", over_seeds(len, 0), *map(tally, RESULTS), seconds, fixes, bound]

    seeds = max(map(len, methods.values()))
    caption = f"Results of {name}" + f", with the mean and deviation over {count(seeds, 'seed')}" * (
        seeds > 1
    )
    head = "method", "rows", *RESULTS, "seconds to solve", "median fixes", "median open bound"
    return Summary(caption, head, [line(*each) for each in methods.items()])


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
