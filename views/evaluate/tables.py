"""The outcomes in numbers: by radius, and at one radius by class."""

from collections.abc import Sequence

import htpy as h
import numpy as np
from numpy.typing import NDArray

from ...engine.evaluation.record import Evaluation, Outcome
from ..markup import as_button, own_name
from ..numbers import pixel_amount

WORDS = {
    Outcome.VERIFIED: "verified",
    Outcome.UNKNOWN: "undecided",
    Outcome.FALSIFIED: "falsified",
    Outcome.MISCLASSIFIED: "misclassified",
}


def tally(outcomes: NDArray[np.str_]) -> list[int]:
    """In the order of `Outcome`."""
    return [int((outcomes == each).sum()) for each in Outcome]


def headline(outcomes: NDArray[np.str_], radius: float) -> h.Node:
    verified, unknown, falsified, _ = tally(outcomes)
    clean, attacked = ((verified + unknown + rest) / len(outcomes) for rest in (falsified, 0))
    return [
        h.span(".pill.unsat")[f"{verified / len(outcomes):.1%} certified"],
        h.span(".muted")[
            f"at radius {pixel_amount(radius)} · {attacked:.1%} under attack · {clean:.1%} clean"
        ],
    ]


def by_radius(evaluation: Evaluation, outcomes: NDArray[np.str_], chosen: int) -> h.Element:
    """`outcomes` are [inputs, radii]."""
    rows = []
    for place, radius in enumerate(evaluation.radii):
        verified, unknown, falsified, _ = counts = tally(outcomes[:, place])
        shares = (f"{each / len(outcomes):.1%}" for each in (verified, verified + unknown))
        rows.append(
            h.tr(as_button("choose_radius", place), class_={"selected": place == chosen})[
                h.td[pixel_amount(radius)],
                h.td(".rest")[_bar(counts)],
                [h.td[f"{each:,}"] for each in (verified, unknown, falsified)],
                [h.td[each] for each in shares],
            ]
        )
    head = "radius", "", "verified", "undecided", "falsified", "certified", "under attack"
    return h.table(".listing")[h.thead[h.tr[[h.th[each] for each in head]]], h.tbody[rows]]


def by_class(evaluation: Evaluation, outcomes: NDArray[np.str_], chosen: int | None) -> h.Element:
    """`outcomes` are [inputs]. A click on a class narrows the gallery to it, and a second widens it again."""
    rows, labels = [], evaluation.data.labels
    for label in np.unique(labels).tolist():
        counts, name = tally(outcomes[labels == label]), evaluation.data.class_name(label)
        click = as_button("choose_class", None if label == chosen else label)
        rows.append(
            h.tr(click, class_={"selected": label == chosen})[
                h.td(".text.name", title=name)[own_name(name)],
                h.td[f"{sum(counts):,}"],
                h.td(".rest")[_bar(counts)],
                h.td[f"{counts[0] / sum(counts):.0%}"],
            ]
        )
    head = h.tr[h.th(".text")["class"], h.th["inputs"], h.th(colspan="2")["certified"]]
    return h.table(".listing")[h.thead[head], h.tbody[rows]]


def _bar(counts: Sequence[int]) -> h.Element:
    parts = [(outcome, count) for outcome, count in zip(Outcome, counts, strict=True) if count]
    hint = ", ".join(f"{count:,} {WORDS[outcome]}" for outcome, count in parts)
    return h.span(".shares", title=hint)[[h.i(class_=str(it), style=f"flex:{count}") for it, count in parts]]
