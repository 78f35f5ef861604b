"""The fixes on offer: a strategy's ranking with the bounds after each, or a plain list that hides it."""

from collections.abc import Iterator

import htpy as h

from ...engine.proofs.fixes import Fix, Tighten
from ...engine.proofs.tree import Outcome
from ...engine.search.ranking import OWN_SCORE, Candidate, Obstacle
from ..markup import as_button, note, on_click, signed_bound, waiting
from ..numbers import number, span
from .models.fix_choice import FixChoice
from .models.node import SelectedNode

_HEADS = {
    "width × gradient": "width × infl.",
    "height × gradient": "h × infl.",
    "random draw": "draw",
    "share of the first width": "share",
    "blame": "blame",
    "trial gain": "trial gain",
    OWN_SCORE: "score",
}

_MEANINGS = {
    "blame": "How much of what the relaxations cost goes back to each candidate",
    "height × gradient": "The height h of the neuron's relaxation, times its influence on the margin",
    "trial gain": "How much a quick trial raises the bounds of the two branches, added up",
    OWN_SCORE: "Your strategy's own score. It makes the fix with the highest.",
}


def bounds_after(
    scene: SelectedNode, outcomes: tuple[Outcome, ...] | None, condition: int | None = None
) -> h.Node:
    """Each branch's bound, or the least if there are many. By default, its worst condition's."""
    if outcomes is None:
        return h.span(".muted")["…"]
    bounds = [min(each.bounds) if condition is None else each.bounds[condition] for each in outcomes]
    if len(bounds) == 1:
        return signed_bound(bounds[0], scene.margin)
    if len(bounds) > 2:
        return [signed_bound(min(bounds), scene.margin), h.span(".muted")[f" (least of {len(bounds)})"]]
    first, second = (signed_bound(bound, scene.margin) for bound in bounds)
    return [first, h.span(".muted")["\u00a0| "], second]


def plain_list(scene: FixChoice) -> h.Node:
    if not scene.fixable:
        return None
    if not scene.listed:
        return note("Nothing is left to divide here.")

    def choice(candidate: Candidate) -> h.Element:
        (neuron,) = candidate.fix.neurons
        pressed = str(candidate.fix == scene.fix).lower()
        return h.button(on_click("select_neuron", *neuron), aria_pressed=pressed)[
            h.b[scene.names.neuron(neuron)], h.span[span(candidate.lower, candidate.upper, figures=2)]
        ]

    at_zero = not any(
        split.at for each in scene.listed if each.fix.kind == "split" for split in each.fix.splits
    )
    splitting = f"Split an undecided neuron{' at 0' * at_zero}:"
    return [
        [note(words), h.div(".choices")[map(choice, listed)]]
        for kind, words in (("split", splitting), ("bisect", "Bisect an input:"))
        if (listed := [candidate for candidate in scene.listed if candidate.fix.kind == kind])
    ]


def ranking_table(scene: FixChoice) -> h.Node:
    ranking = scene.ranking
    if scene.empty:
        return note("The search had not noticed that this sub-problem is empty.")
    if scene.proved:
        return note("This condition is proved here. Select an open one to rank the fixes for it.")
    if ranking is None:
        return waiting("Ranking the candidates…")
    if ranking.choice is Obstacle.NOT_LOADED:
        return h.p(".remark")[
            f"The ranking of {scene.tactic.strategy} is not available, ",
            "as code that a file names is never run. ",
            "To see it, start zonoscope with that --strategy, and keep it selected.",
        ]
    if ranking.choice is Obstacle.FAILED:
        return h.p(".remark", style="overflow-wrap:anywhere")[ranking.reason[:1].upper(), ranking.reason[1:]]
    if not (scene.listed or scene.listed_elsewhere or ranking.tightening is not None):
        return None
    inputs = bool(scene.listed) and scene.listed[0].fix.kind == "bisect"
    crowded = any(scene.names.channels(layer) is not None for layer in scene.network.activations)
    table = h.table(".ranking")[
        h.thead[
            h.tr[
                h.th["fix" if scene.tactic.own else "input" if inputs else "neuron"],
                h.th["range"],
                h.th(
                    title=_MEANINGS.get(
                        ranking.measure, f"The candidates' influence. They are ranked by {ranking.measure}."
                    )
                )[_HEADS.get(ranking.measure, "infl." if crowded else "influence")],
                h.th(title="The bound of each branch, over all conditions, if this fix is made")[
                    "bounds after"
                ],
            ]
        ],
        h.tbody[_own_rows(scene, ranking.tightening) if scene.tactic.own else list(_rows(scene))],
    ]
    return [table, _shortcut(scene)]


def _shortcut(scene: FixChoice) -> h.Node:
    """A word on a candidate that closes the sub-problem, where the fix in focus does not."""
    closing = [fix for fix, after in scene.previews.items() if all(min(each.bounds) > 0 for each in after)]
    others = [fix.neurons[0] for fix in closing if fix.branches == 2]
    if not (others and scene.fixable) or scene.fix in closing or scene.fix not in scene.previews:
        return None
    return note(f"{scene.names.neuron(others[0])} instead would close both branches.")


def _rows(scene: FixChoice) -> Iterator[h.Element]:
    chosen = scene.chosen
    if isinstance(chosen, Tighten):
        yield h.tr(".group")[h.td(colspan=4)["the splits that are passed over, for tightening"]]
    yield from (_row(scene, candidate) for candidate in scene.listed)
    if scene.listed and scene.listed_elsewhere:
        hint = "Influence grows towards the input, so it only ranks within a layer. Compare the bounds."
        yield h.tr(".group", title=hint)[
            h.td(colspan=4)[f"elsewhere, where {scene.tactic.strategy} does not look"]
        ]
    yield from (_row(scene, candidate) for candidate in scene.listed_elsewhere)


def _own_rows(scene: FixChoice, tightening: float | None) -> list[h.Element]:
    """A user's strategy ranks all kinds of fix together."""
    rows = [_row(scene, candidate) for candidate in scene.listed]
    if tightening is not None:
        place = sum(candidate.score >= tightening for candidate in scene.listed)
        chosen = scene.chosen
        after = scene.previews.get(Tighten())
        row = h.tr(class_={"chosen": chosen == Tighten(), "selected": scene.fix == Tighten()})[
            h.td(colspan=2)["tighten"],
            h.td[number(tightening)],
            h.td[bounds_after(scene, after) if after else None],
        ]
        rows.insert(place, row)
    return rows


def _row(scene: FixChoice, candidate: Candidate) -> h.Element:
    (neuron,) = candidate.fix.neurons
    chosen = scene.chosen
    return h.tr(
        as_button("select_neuron", *neuron),
        class_={
            "chosen": isinstance(chosen, Fix) and neuron in chosen.neurons,
            "selected": scene.fix is not None and neuron in scene.fix.neurons,
        },
        title="Preview this fix",
    )[
        h.td[scene.names.neuron(neuron)],
        h.td[span(candidate.lower, candidate.upper, figures=2)],
        h.td[number(candidate.score)],
        h.td[bounds_after(scene, scene.previews.get(candidate.fix))],
    ]
