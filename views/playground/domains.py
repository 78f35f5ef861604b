"""The selected condition's bound by the zonotope, beside its bound by intervals."""

import math

import htpy as h

from ..claim import requirement
from ..debug.models.pictures import Pictures
from ..markup import on_click
from ..numbers import number


def domains(scene: Pictures, by_intervals: float) -> h.Element:
    by_zonotope = scene.outcome.bounds[scene.condition]
    where = "" if scene.node < scene.snapshot.trace.roots else ", in this branch"
    title = f"Margin of {requirement(scene.names, scene.goal)}{where}"
    switch = h.button(
        ".link",
        on_click("toggle_intervals"),
        aria_pressed=str(scene.intervals).lower(),
        aria_label="Draw the intervals",
    )["hide intervals" if scene.intervals else "draw intervals"]
    texts = scene.margin(by_zonotope), number(by_intervals, float(by_intervals < 0))
    return h.div(".domains")[
        h.header[h.h3(title=title)[title], switch],
        h.p(".note")["This branch is empty, so it has no margin."]
        if by_zonotope == math.inf
        else h.div[
            _bound("zonotope", "solid", by_zonotope, texts[0]),
            _bound("intervals", "dashed", by_intervals, texts[1]),
        ],
        None if by_zonotope == math.inf else h.p(".note")[_comparison(by_zonotope, by_intervals, *texts)],
    ]


def _bound(name: str, swatch: str, value: float, text: str) -> h.Element:
    return h.span(".key", title="A bound above 0 proves the condition")[
        h.i(class_=swatch),
        f"{name} ≥ ",
        h.strong(class_="good" if value > 0 else "bad", data_domain=name)[text, " ✓" if value > 0 else None],
    ]


def _comparison(by_zonotope: float, by_intervals: float, *texts: str) -> str:
    if texts[0] == texts[1] or abs(by_zonotope - by_intervals) < 1e-9:
        return "The two domains agree here."
    if by_zonotope > by_intervals:
        return "Intervals forget how neurons move together."
    return "Intervals win here: no ReLU dips below 0."
