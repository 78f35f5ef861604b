"""Trying inputs by hand: a point to drag in the input box, a slider for each input, and the margin there."""

import htpy as h
import numpy as np

from ....engine.domains.forms import Array
from ....engine.graph.network import Neuron
from ....engine.proofs.snapshot import TreeSnapshot
from ....views.markup import on_click, on_drag
from ....views.names import Names
from ....views.numbers import number, precise
from ..attempt import NOTCHES, Attempt, Try, shares_of

_WINDOW = 0.3
"""The width of the range that a hint marks, as a share of an input's."""
_STRIDE = 4 / NOTCHES


def finder(attempt: Attempt, names: Names, snapshot: TreeSnapshot, region: int) -> h.Node:
    problem, sliders, tried = attempt.challenge.problem, attempt.sliders(region), attempt.latest(region)
    box, found = problem.property.regions[region], snapshot.refutation
    inputs = tried.inputs if tried else (box.lower / 2 + box.upper / 2).numpy()
    if found and found.counterexample.region == region:
        inputs = found.counterexample.inputs
    shares, window = shares_of(problem, region, inputs), None if found else _window(attempt, region)
    labels = [names.neuron(Neuron(0, position)) for position in sliders]
    rows = [
        h.div(".slider")[
            h.span[label],
            _slider(place, label, shares[position], None if window is None else window[position]),
            h.span(".value")[precise(inputs[position], float(box.upper[position] - box.lower[position]) / 4)],
        ]
        for place, (position, label) in enumerate(zip(sliders, labels, strict=True))
    ]
    return h.div(class_=["finder", {"found": bool(found)}])[
        _plane(attempt, region, shares, window, labels) if len(sliders) > 1 else None,
        h.div[rows, _reading(attempt, tried, snapshot)],
    ]


def _window(attempt: Attempt, region: int) -> Array | None:
    """Where each input's marked range starts. It holds a counterexample, though not in its middle."""
    found = attempt.solution.trace.refutation if attempt.solution and attempt.hints else None
    if found is None or found.counterexample.region != region:
        return None
    shares = shares_of(attempt.challenge.problem, region, found.counterexample.inputs)
    starts: Array = (np.floor(shares / (_WINDOW * 2 / 3)) * _WINDOW * 2 / 3 - _WINDOW / 6).clip(
        0, 1 - _WINDOW
    )
    return starts


def _slider(place: int, label: str, share: float, window: float | None) -> h.Element:
    """It is drawn from 0 to 1, with the range that a hint marks."""
    return h.svg(viewBox="-0.08 -0.08 1.16 0.16")[
        h.g[
            h.rect(
                ".target", on_click("slide_input", place), data_point=True, y="-0.08", width=1, height="0.16"
            ),
            h.path(".rail", d="M0 0H1"),
            None
            if window is None
            else h.rect(".window", x=f"{window:.3f}", y="-0.05", width=str(_WINDOW), height="0.1"),
            h.circle(
                ".knob",
                on_drag("slide_input", place, at=(share, 0), stride=_STRIDE),
                aria_label=label,
                role="slider",
                aria_valuenow=f"{100 * share:.1f}",
                cx=f"{share:.4f}",
                r="0.06",
            ),
        ]
    ]


def _plane(
    attempt: Attempt, region: int, shares: Array, window: Array | None, labels: list[str]
) -> h.Element:
    """The first two inputs, with the tries that were made at the present values of the others."""
    problem, (first, second, *others) = attempt.challenge.problem, attempt.sliders(region)
    tries = [each for each in attempt.tries if each.region == region and np.isfinite(each.margin)]
    most = max((each.margin for each in tries), default=1.0)
    dots = []
    for each in tries:
        place = shares_of(problem, region, each.inputs)
        if np.allclose(place[others], shares[others], atol=1e-3):
            near = 1 - np.sqrt(max(each.margin, 0) / most) if most > 0 else 1.0
            size, ink = f"{0.012 + 0.028 * near:.3f}", f"{0.3 + 0.5 * near:.2f}"
            dots.append(
                h.circle(".tried", cx=f"{place[first]:.3f}", cy=f"{place[second]:.3f}", r=size, opacity=ink)
            )
    at = shares[first], shares[second]
    marked = None
    if window is not None:
        size = str(_WINDOW)
        marked = h.rect(
            ".window", x=f"{window[first]:.3f}", y=f"{window[second]:.3f}", width=size, height=size
        )
    return h.svg(".plane", viewBox="-0.15 -0.05 1.2 1.2", role="group", aria_label="The input box")[
        h.title["The input box. The larger the dot that a try leaves, the smaller its margin."],
        h.rect(".box", on_click("point_at_input"), data_point=True, width=1, height=1),
        h.text(x="0.5", y="1.1")[labels[0]],
        h.text(x="-0.08", y="0.5")[labels[1]],
        h.g(transform="matrix(1 0 0 -1 0 1)")[
            h.g[dots, marked],
            h.circle(
                ".knob",
                on_drag("drag_input", at=at, stride=_STRIDE),
                aria_label="The input to try. The arrow keys move it.",
                cx=f"{at[0]:.4f}",
                cy=f"{at[1]:.4f}",
                r="0.05",
            ),
        ],
    ]


def _reading(attempt: Attempt, tried: Try | None, snapshot: TreeSnapshot) -> h.Node:
    if snapshot.refutation:
        return h.p(".reading")[h.b(".bad")["✕ counterexample"]]
    if tried is None:
        return h.p(".reading.note")["Move the point, and get its margin below 0."]
    lowest = min(each.margin for each in attempt.tries)
    return h.p(".reading", aria_live="polite")[
        h.span["margin ", h.b(class_={"bad": tried.violates})[number(tried.margin)]],
        h.span(".note")[f"lowest so far {number(lowest)}"],
    ]
