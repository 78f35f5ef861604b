"""The view of the Compare page."""

from functools import partial

import htpy as h
import param

from ....engine.proofs.snapshot import Verdict
from ....views.compare.batch import PAGE_ROWS, cactus, page_of_rows, table_badges, tallies
from ....views.compare.bounds import bounds
from ....views.compare.difference import difference, difference_heading
from ....views.compare.radii import radii
from ....views.compare.results import results, summary
from ....views.compare.run import Run
from ....views.compare.trees import tree, trees_legend
from ....views.drawing import Line, legend
from ....views.markup import heading, note, on_change, on_click, on_submit, own_name, waiting
from ....views.numbers import count
from ...components.parts import Parts, Plotted
from ...components.plots import Chart
from ...components.view import View
from ...session.pages import Page
from ...session.state import SessionState
from ..debug.toolbar import plain_title
from .files import Table
from .frame import BY_FIXES, BY_TIME, CACTUS, TREES, cactus_axes, count_across
from .session import CompareSession, Comparison
from .settings import Settings, box
from .store import CompareStore

_GO_ON = "To go on from where a limit ended a run, press its Debug and then Run. Or raise the limits above."


class CompareView(View[CompareStore]):
    """It shows one of three things: how to begin, runs of one problem, or a batch."""

    page = Page.COMPARE
    plots = (
        (BY_FIXES, partial(Chart, data=Line, style=count_across)),
        (BY_TIME, partial(Chart, data=Line)),
        (CACTUS, partial(Chart, data=Line, style=cactus_axes)),
    )

    @param.depends("store.revision")
    def draw(self) -> Parts:
        return _draw(self.store.compare, self.store.state)


def _draw(session: CompareSession, state: SessionState) -> Parts:
    """`state` is the Debug page's, whose problem the strategies are run on."""
    shown = session.table  # Read first: a table that is dropped is listed before it is shown.
    comparison, tables = session.comparison, session.tables
    words = "Stopping after this fix" if session.stopping else session.activity
    html: dict[str, h.Node] = {
        "verdict": _tabs(shown) if tables else None,
        "activity": [h.span(".spinner"), f"{words}…"] if session.running else None,
        "controls": _form(session.settings, session.running) if shown is None else None,
        "compare-intro": None,
        "batch-rows": None,
    }
    if shown is not None:
        parts, plots = _batch(tables, shown, session.page)
    elif comparison and (comparison.runs or (comparison.waiting and session.running)):
        parts, plots = _runs(comparison, state, session.running)
    else:
        problem = state.moment.trace.problem
        parts, plots = (
            {
                "title": plain_title(state.names, problem, state.cache.domain),
                "compare-intro": _intro(problem.name),
            },
            {},
        )
    return Parts.of(html | parts, plots)


def _tabs(shown: int | None) -> h.Node:
    return h.span(".tabs")[
        h.button(on_click("show_table", None), aria_pressed=str(shown is None).lower())["Strategies"],
        h.button(on_click("show_table", shown or 0), aria_pressed=str(shown is not None).lower())["Batch"],
    ]


def _form(settings: Settings, running: bool) -> h.Node:
    fields = settings.fields
    boxes = [
        h.label(title=name)[
            h.input(type="checkbox", name=box(tactic), checked=box(tactic) in fields), h.span[name]
        ]
        for name, tactic in settings.offered.items()
    ]
    limits = [
        h.label(title="For each run. Leave it empty for no limit.")[
            caption, h.input(name=name, value=fields.get(name, ""), placeholder="none", autocomplete="off")
        ]
        for name, caption in (("fixes", "fix limit"), ("seconds", "seconds"))
    ]
    return h.form(
        ".compare-form",
        on_submit("run_comparison"),
        on_change("edit_comparison"),
        data_revision=" ".join(settings.offered),
    )[
        boxes,
        limits,
        h.button(".go", on_click("stop"), type="button", title="Stop (Esc)", aria_label="Stop")["■ Stop"]
        if running
        else h.button(".go.primary", title="Run each on the Debug page's problem", aria_label="Run")[
            "Run ▸▸"
        ],
    ]


def _intro(name: str) -> h.Node:
    def way(title: str, *words: h.Node) -> h.Element:
        return h.section(".card")[h.h2[title], h.p[words]]

    return [
        way(
            "Run strategies side by side",
            "Tick some above and press Run. Each starts afresh on the Debug page's problem, ",
            h.b[name],
            ". You see how each raises the bound, their trees, and the first decision on which two differ.",
        ),
        way("Compare saved traces", "Drop two or more .zono files of one problem here, or use Open."),
        way(
            "Read the results of a batch",
            "Drop the CSV file that ",
            h.code["zonoscope batch"],
            " wrote, or several, for a table and a cactus plot. A row opens its trace.",
        ),
    ]


def _clear_button(hint: str) -> h.Element:
    return h.button(".link", on_click("clear_comparison"), title=hint)["Clear"]


def _runs(
    comparison: Comparison, state: SessionState, running: bool
) -> tuple[dict[str, h.Node], dict[str, Plotted]]:
    ended = comparison.ended  # Read first, so that the runs are at least as far on.
    pair, runs, names, problem = comparison.pair, comparison.runs, comparison.names, comparison.problem
    choices = comparison.choices.get(pair)
    marks = {choice.run: choice.side.node for choice in choices or ()}
    by_fixes, by_time = bounds(runs, by_time=False), bounds(runs, by_time=True)
    debugged = state.moment.trace.problem
    elsewhere = all(debugged is not run.snapshot.trace.problem for run in runs) and debugged is not problem
    html: dict[str, h.Node] = {
        "title": plain_title(names, problem),
        "compare-summary": [
            heading("Results", _clear_button("Take these runs away")),
            h.p[summary(runs)] if ended and runs else None,
            note(_GO_ON) if ended and any(map(_cut_short, runs)) else None,
            note(f"Run would start anew, on the Debug page's problem: {debugged.name}.")
            if elsewhere
            else None,
        ],
        "compare-results": results(runs, comparison.waiting),
        f"{BY_FIXES}-legend": legend(by_fixes),
        f"{BY_TIME}-legend": legend(by_time),
        "compare-trees-heading": heading("Trees", trees_legend(bool(marks))),
        "compare-difference": [
            difference_heading(runs, pair),
            note("It is sought once the runs have ended.")
            if not ended
            else note("That takes two runs. Tick another strategy, or drop a trace of this problem.")
            if len(runs) < 2
            else waiting("Looking for it…")
            if choices is None
            else difference(names, runs, pair, choices),
        ],
        "compare-radii": _radii(comparison, running) if names.form else None,
    }
    for index, name in enumerate(TREES):
        html[name] = tree(names, index, runs[index], marks.get(index)) if index < len(runs) else None
    return html, {BY_FIXES: by_fixes, BY_TIME: by_time}


def _cut_short(run: Run) -> bool:
    """Whether a limit of time or of fixes ended it."""
    if run.ending is None or run.ending.verdict not in (Verdict.UNKNOWN, Verdict.TIMEOUT):
        return False
    limit = run.options.max_fixes if run.options else None
    return run.ending.verdict is Verdict.TIMEOUT or (limit is not None and run.snapshot.fixes >= limit)


def _radii(comparison: Comparison, running: bool) -> h.Node:
    return [
        heading("Verified radius", h.button(on_click("compare_radii"), disabled=running)["Find the radii"]),
        radii(comparison.radii)
        if comparison.radii
        else note(
            "How far the input may move under each ticked strategy, and where an attack succeeds. "
            "The limits hold for each radius tried."
        ),
        note(
            "A radius at which a limit is reached counts as not verified. Raise the limits to narrow the gap."
        )
        if comparison.radii and not running
        else None,
    ]


def _batch(tables: tuple[Table, ...], shown: int, page: int) -> tuple[dict[str, h.Node], dict[str, Plotted]]:
    table, named = tables[shown], [(table.name, table.rows) for table in tables]
    first, last = page * PAGE_ROWS + 1, min((page + 1) * PAGE_ROWS, len(table.rows))
    pager: h.Node = [
        h.button(".link", on_click("show_table", shown, page - 1), disabled=not page)["◂ Earlier"],
        f"rows {first:,} to {last:,}",
        h.button(".link", on_click("show_table", shown, page + 1), disabled=last == len(table.rows))[
            "Later ▸"
        ],
    ]
    drawing = cactus(named)
    html: dict[str, h.Node] = {
        "title": [
            h.b[table.name],
            h.span(".muted")[f"{count(len(table.rows), 'row')}, as the file has them"],
        ],
        "batch-heading": heading(
            [table_badges(named, shown), own_name(table.name)],
            [pager if len(table.rows) > PAGE_ROWS else None, _clear_button("Take this table away")],
        ),
        "batch-rows": page_of_rows(table.rows, page, lambda number: table.trace_file(number) is not None),
        "batch-tallies": tallies(named, shown),
        f"{CACTUS}-legend": legend(drawing) if drawing else None,
    }
    return html, {CACTUS: drawing or "No row is solved."}
