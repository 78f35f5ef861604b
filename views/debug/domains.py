"""The choice of a domain, and the other domains drawn over a projection with the bound of each."""

import math
from collections.abc import Sequence

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.overlay import Outline, Overlay
from ...engine.diagnosis.projection.regions import Frame
from ...engine.domains.domain import Domain
from ...engine.domains.forms import Array
from ..drawing import Dots, Drawing, Ink, Line
from ..markup import on_change, on_click
from ..names import short_name
from .models.node import BoundedNode
from .models.pictures import Pictures

_INKS = {"box": Ink.CLASS_C, "deepz": Ink.CLASS_B, "deeppoly": Ink.CLASS_A}
_HINTS = {
    "box": "Intervals (IBP): the cheapest, but blind to how neurons move together",
    "deepz": "Zonotopes: the only domain that can be tightened, and the fastest under auto",
    "deeppoly": "A lower and an upper line for each neuron, with CROWN's slopes",
}


def domain_picker(offered: Sequence[Domain], present: Domain) -> h.Element:
    options = [
        h.option(value=each.name, selected=each.name == present.name, title=_HINTS.get(each.name, each.name))[
            short_name(each.name)
        ]
        for each in offered
    ]
    hint = (
        "How the layers are abstracted. Changing it starts the problem again, and Undo returns to this run."
    )
    return h.label(".domain-picker", title=hint)[
        "domain", h.select(on_change("set_domain"), aria_label="Domain")[options]
    ]


def compare_switch(scene: Pictures) -> h.Element:
    return h.button(
        ".overlay.compare-domains",
        on_click("compare_domains"),
        aria_pressed=str(scene.comparing).lower(),
        aria_label="Other domains",
        title="Draw the other domains over this one, with the bound that each gives (M)",
    )[h.svg(viewBox="0 0 17 14")[h.path(d="M1 13 4 4l8-3-2 9zM6 6h10v7H6z")]]


def own_meaning(scene: BoundedNode) -> str:
    """The legend's words for the trace's own domain."""
    name = short_name(scene.snapshot.trace.domain.name) + (", tightened" if scene.sub.tightenings else "")
    own, recorded = scene.bounds[scene.condition].value, scene.outcome.bounds[scene.condition]
    higher = recorded > own and scene.margin(recorded) != scene.margin(own)
    return _with_bound(scene, name, own) + f" ({scene.margin(recorded)} on record)" * higher


def add_outlines(scene: Pictures, overlay: Overlay, drawing: Drawing) -> None:
    """Outlines often coincide. So they are wider than the picture's own, and every other one is dashed."""
    drawing.caption = f"bounds on {scene.margin_name}"
    for index, outline in enumerate(overlay.outlines):
        ink = _INKS.get(outline.domain.name, Ink.CLASS_D)
        if scene.picture and scene.picture.territories:  # There the colours stand for classes.
            ink = Ink.ABSTRACTION
        line = Line.around(outline.polygon, ink, 2.8, dashed=bool(index % 2))
        drawing.add(line)
        drawing.add(Dots(_ends(outline.polygon, drawing.frame), ink, 12 + 5 * index, "ring"))
        drawing.legend[_meaning(scene, outline, drawing)] = line


def _ends(polygon: Array, frame: Frame) -> Array:
    """Of a polygon that is as thin as a line, which the others would hide. A thicker one has none."""
    if not len(polygon):
        return polygon
    shares = (polygon - polygon[0]) / np.subtract(frame[1::2], frame[::2])
    along, across = np.linalg.eigh(shares.T @ shares)[1].T[::-1] @ shares.T
    return polygon[[along.argmin(), along.argmax()] if np.ptp(across) < 0.01 else []]


def _meaning(scene: BoundedNode, outline: Outline, drawing: Drawing) -> str:
    words = _with_bound(scene, short_name(outline.domain.name), outline.bound)
    return words if drawing.frame.holds(outline.polygon) else f"{words} (off the frame)"


def _with_bound(scene: BoundedNode, name: str, bound: float) -> str:
    if math.isfinite(bound):
        return f"{name} ≥ {scene.margin(bound)}"
    return f"{name}: {'empty' if bound > 0 else 'no bound'}"
