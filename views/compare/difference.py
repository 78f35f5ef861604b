"""The first decision on which two runs differ, with the ranking behind each."""

from collections.abc import Sequence
from typing import NamedTuple

import htpy as h

from ...engine.proofs.difference import Side
from ...engine.proofs.snapshot import Status
from ...engine.proofs.tree import Decision
from ...engine.search.ranking import Candidate, Obstacle, Ranking
from ..claim import requirement
from ..markup import heading, note, on_change, on_click, own_name, signed_bound, waiting
from ..names import Names, author_name
from ..numbers import count, number, span
from .run import Run
from .series import badge, letter

_LISTED = 4
_TERMS = 4


class Choice(NamedTuple):
    """What one run did where the two differ."""

    run: int
    side: Side
    ranking: Ranking | str | None = None
    """Text says why there is none, and None that it is being worked out."""


def difference_heading(runs: Sequence[Run], pair: tuple[int, int]) -> h.Node:
    def choose(place: int, name: str) -> h.Element:
        return h.select(on_change("choose_pair", place), aria_label=name)[
            [
                h.option(value=index, selected=index == pair[place])[letter(index)]
                for index in range(len(runs))
            ]
        ]

    selects = h.span(".axes")[choose(0, "First run"), "and", choose(1, "Second run")]
    return heading("First difference", selects if len(runs) > 2 else None)


def difference(names: Names, runs: Sequence[Run], pair: tuple[int, int], choices: Sequence[Choice]) -> h.Node:
    if not choices:
        if not runs[pair[0]].snapshot.fixes:
            return h.p["There is none, as neither run makes a fix."]
        return h.p["The two runs make the same fix in every sub-problem."]
    first = choices[0]
    trace, node = runs[first.run].snapshot.trace, first.side.node
    path = trace.path(node)
    region = path[0][0].node if path else node
    where = "the root" if trace.roots == 1 else f"input box {region + 1}"
    if path:
        terms = ["…"] * (len(path) > _TERMS) + [names.branch(made.fix, k) for made, k in path[-_TERMS:]]
        where = f"{count(len(path), 'fix', 'fixes')} below {where} ({'; '.join(terms)})"
    return [
        h.p[f"They part {'' if path else 'at '}{where}."],
        [_choice(names, runs[choice.run], choice, region) for choice in choices],
    ]


def _choice(names: Names, run: Run, choice: Choice, region: int) -> h.Element:
    node, made = choice.side
    show = h.button(
        on_click("debug_run", choice.run, node),
        title="Open this trace at this sub-problem, on the Debug page",
        aria_label=f"Debug {letter(choice.run)} here",
    )["Debug here"]
    body = _decision(names, run, made, choice.ranking, region) if made else _no_decision(run, node)
    return h.div(".choice")[heading([badge(choice.run), own_name(run.label)], show), body]


def _no_decision(run: Run, node: int) -> h.Node:
    status = run.snapshot.status(node)
    if status is Status.OPEN:
        return h.p[f"No fix: {run.ending.reason}." if run.ending else "No fix."]
    return h.p[
        "No fix: ", "it has a counterexample" if status is Status.REFUTED else "it is closed", " here."
    ]


def _decision(names: Names, run: Run, made: Decision, ranking: Ranking | str | None, region: int) -> h.Node:
    trace = run.snapshot.trace
    after, conditions = (
        [trace.bound[k] for k in made.children],
        trace.problem.property.regions[region].conditions,
    )
    first, *second = (
        signed_bound(bound, run.margin) for bound in (after if len(after) == 2 else [min(after)])
    )
    bounds: h.Node = [first, " | " if second else None, second]
    goal = f", for {requirement(names, conditions[made.condition])}" if len(conditions) > 1 else ""
    return [
        h.p[
            h.b[names.fix(made.fix)],
            ": ",
            h.span(".bounds")[run.margin(trace.bound[made.node]), " → ", bounds],
        ],
        note(f"Fix {made.number + 1:,}, made by {author_name(made.author)}{goal}."),
        note("The tool's own ranking is not on record. “Debug here” shows ours beside its choice.")
        if trace.claims and made.author.name == trace.claims.tool
        else _ranking(names, made, ranking),
    ]


def _ranking(names: Names, made: Decision, ranking: Ranking | str | None) -> h.Node:
    if ranking is None:
        return waiting("Ranking the candidates…")
    if isinstance(ranking, str):
        return note(ranking)
    if isinstance(ranking.choice, Obstacle) and not ranking.candidates:
        return note(f"There is no ranking: {(ranking.reason or ranking.choice.value).rstrip('.')}.")

    def chosen(candidate: Candidate) -> bool:
        return not set(candidate.fix.neurons).isdisjoint(made.fix.neurons)

    rows = [
        h.tr(class_={"chosen": chosen(candidate), "selected": chosen(candidate)})[
            h.td[
                f"{place}. ", ", ".join(map(names.neuron, candidate.fix.neurons)) or names.fix(candidate.fix)
            ],
            h.td[span(candidate.lower, candidate.upper, figures=2)],
            h.td[number(candidate.score)],
        ]
        for place, candidate in enumerate(ranking.candidates, start=1)
        if place <= _LISTED or chosen(candidate)
    ]
    head = h.thead[h.tr[h.th["candidate"], h.th["range"], h.th[ranking.measure]]]
    agrees = ranking.choice == made.fix
    return [
        h.table(".ranking")[head, h.tbody[rows]] if rows else None,
        note(ranking.reason) if ranking.reason and agrees else None,
        None if agrees else note(f"Asked about this sub-problem now, {made.author.name} chooses otherwise."),
    ]
