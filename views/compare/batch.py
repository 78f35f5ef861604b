"""The results of `batch`: a page of one table's rows, and a cactus plot of every table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.formats.network_lists import cell_name
from ...engine.formats.result_rows import RESULTS, ResultRow
from ...engine.proofs.settings import variant_names
from ..drawing import Drawing
from ..markup import as_button
from ..numbers import brief
from .methods import by_method, by_seed, solved_seconds
from .results import result
from .series import MOST_SERIES, add_letters, add_series, badge

Tables = Sequence[tuple[str, Sequence[ResultRow]]]

PAGE_ROWS = 100
_MOST_POINTS = 400


def _series(tables: Tables) -> list[tuple[int, str, Sequence[ResultRow]]]:
    """One for each table, or for each method of one that has several: its table's index, name and rows."""
    found: list[tuple[int, str, Sequence[ResultRow]]] = []
    for index, (name, rows) in enumerate(tables):
        methods = by_method(rows)
        for method, own in methods.items():
            label = name if len(methods) == 1 else method if len(tables) == 1 else f"{name}: {method}"
            found.append((index, label, own))
    return found


def table_badges(tables: Tables, shown: int) -> list[h.Element]:
    return [badge(place) for place, (index, *_) in enumerate(_series(tables)) if index == shown][:MOST_SERIES]


def cactus(tables: Tables) -> Drawing | None:
    """For a figure whose upward axis is logarithmic. It is None if nothing is solved."""
    series = _series(tables)
    solved = (solved_seconds(rows) for *_, rows in series)
    times = {index: seconds for index, seconds in enumerate(solved) if len(seconds)}
    if not times:
        return None
    slowest = max(1e-3, *(float(seconds[-1]) for seconds in times.values()))
    floor, most = max(1e-3, slowest / 1e5), max(len(run) for *_, rows in series for run in by_seed(rows))
    fastest = max(floor, min(float(seconds[0]) for seconds in times.values()))
    bottom, top = min(fastest / 1.5, slowest / 10), slowest * 2
    drawing = Drawing(Frame(0, 1.08 * most, bottom, top), "rows solved", "seconds allowed for each row (log)")
    ends = []
    for index, seconds in times.items():
        counts = np.unique(np.linspace(1, len(seconds), _MOST_POINTS).round().astype(int))
        points = np.column_stack([counts, seconds[counts - 1].clip(floor)])
        add_series(drawing, index, series[index][1], points)
        share = np.array([counts[-1] / most, np.log(points[-1, 1] / bottom) / np.log(top / bottom)])
        ends.append((index, points[-1], share))
    add_letters(drawing, ends)
    return drawing


def tallies(tables: Tables, shown: int) -> h.Element:
    def line(place: int, index: int, name: str, rows: Sequence[ResultRow]) -> h.Element:
        tally = Counter(row.result for row in rows)
        return h.tr(as_button("show_table", index), class_={"selected": index == shown})[
            h.td(".text.rest", title=name)[badge(place), name],
            [h.td[f"{tally[word]:,}"] for word in RESULTS],
        ]

    return h.table(".listing")[
        h.thead[h.tr[h.th(".text")["table"], [h.th[result(word)] for word in RESULTS]]],
        h.tbody[[line(place, *each) for place, each in enumerate(_series(tables))]],
    ]


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each file's name without its folder and suffix, or the whole path where that would be ambiguous."""
    stems = {path: cell_name(path) for path in set(paths)}
    uses = Counter(stems.values())
    return {path: name if uses[name] == 1 else path for path, name in stems.items()}


def page_of_rows(rows: Sequence[ResultRow], page: int, has_trace: Callable[[int], bool]) -> h.Element:
    """Rows are numbered from 1. One that is not settled says why, on a line of its own."""
    first = page * PAGE_ROWS
    shown = rows[first : first + PAGE_ROWS]
    networks, properties = short_names(r.network for r in shown), short_names(r.property for r in shown)
    kinds = list(dict.fromkeys((row.strategy, row.domain, row.seed or 0) for row in rows))
    variants = dict(zip(kinds, variant_names(kinds) if len(kinds) > 1 else [""], strict=True))

    def lines(number: int, row: ResultRow) -> Iterator[h.Element]:
        named = (row.network, networks), (row.property, properties)
        yield h.tr(as_button("debug_row", number))[
            h.td(".muted")[number],
            [h.td(".text.path", title=path)[h.bdi[names[path]]] for path, names in named],
            h.td(".text")[method] if (method := variants[row.strategy, row.domain, row.seed or 0]) else None,
            h.td(".text", title=row.reason())[result(row.result)],
            h.td[None if row.seconds is None else f"{row.seconds:,.2f}"],
            h.td[None if row.fixes is None else f"{row.fixes:,}"],
            h.td[None if row.bound is None else brief(row.bound)],
            h.td["Debug ▸"] if has_trace(number) else h.td(".muted")["none"],
        ]
        if row.message and row.result not in ("unsat", "sat"):
            yield h.tr(".message")[h.td, h.td(".text.muted", colspan=8)[row.reason()]]

    heads = [
        h.th(class_={"text": name in ("network", "property", "method", "result")})[name]
        for name in ("row", "network", "property", "method", "result", "seconds", "fixes", "bound", "trace")
        if name != "method" or len(kinds) > 1
    ]
    body = [list(lines(number, row)) for number, row in enumerate(shown, first + 1)]
    return h.table(".listing")[h.thead[h.tr[heads]], h.tbody[body]]
