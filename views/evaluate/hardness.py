"""Why a network is hard to verify, layer by layer."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.evaluation.hardness import Hardness
from ..compare.series import series_ink
from ..drawing import Dots, Drawing, Line
from ..markup import note
from ..numbers import number

_HEADS = {
    "critical": "For how many of the inputs this layer makes the critical abstraction",
    "blame": "Its mean share of the margin that all relaxations cost",
    "unstable": "The mean share of its neurons that are relaxed",
    "width": "The mean width of its neurons' ranges",
}


class Profile(NamedTuple):
    hardness: Hardness
    neurons: Sequence[str]
    """The names that the Debug page has for the most blamed."""


def profile(found: Profile, widest: float) -> h.Node:
    """`widest` is the width that fills a cell, so that networks side by side have one scale."""
    hardness = found.hardness
    rows = [
        h.tr[
            h.td(".text")[layer.name],
            _cell(str(layer.critical), layer.critical / len(hardness.inputs), "cause"),
            _cell(f"{layer.blame:.0%}", layer.blame, "cause"),
            _cell(f"{layer.unstable:.0%}", layer.unstable, "abstraction"),
            _cell(number(layer.width), layer.width / widest if widest else 0, "abstraction"),
        ]
        for layer in hardness.layers
    ]
    head = h.tr[h.th(".text")["layer"], [h.th(title=hint)[name] for name, hint in _HEADS.items()]]
    homes = {each.layer: each.name for each in hardness.layers}
    blamed = [
        h.li[h.b[name], f" {share:.1%} ", h.span(".muted")[f"in {homes[neuron.layer]}"]]
        for name, (neuron, share) in zip(found.neurons, hardness.neurons, strict=True)
    ]
    return [
        h.p[str(hardness)],
        h.table(".listing.by-layer")[h.thead[head], h.tbody[rows]] if rows else None,
        h.div[note("The neurons that take the most blame"), h.ul(".blamed")[blamed]] if blamed else None,
    ]


def by_depth(found: Mapping[int, Profile], measure: Literal["unstable", "width"]) -> Drawing | None:
    """A line for each network, by its place. None if no network has two layers."""
    scale, name = (100, "unstable neurons (%)") if measure == "unstable" else (1, "mean width of a range")
    lines = {
        place: np.array([(k, scale * getattr(it, measure)) for k, it in enumerate(each.hardness.layers, 1)])
        for place, each in found.items()
        if len(each.hardness.layers) > 1
    }
    if not lines or not np.isfinite(points := np.vstack(list(lines.values()))).all():
        return None
    deepest, top = points[:, 0].max(), points[:, 1].max() or 1.0
    drawing = Drawing(Frame(0.8, deepest + 0.2, -0.04 * top, 1.1 * top), "layer of activations", name)
    for place, own in lines.items():
        drawing.add(Line(own, series_ink(place)))
        drawing.add(Dots(own, series_ink(place), 5))
    return drawing


def _cell(text: str, share: float, ink: str) -> h.Element:
    return h.td(class_=ink, style=f"--share:{min(share, 1):.0%}")[text]
