"""Why a network is hard to verify, layer by layer."""

from collections.abc import Sequence
from typing import NamedTuple

import htpy as h

from ...engine.evaluation.hardness import Hardness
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
    blamed = [
        h.li[h.b[name], f" {share:.1%}"]
        for name, (_, share) in zip(found.neurons, hardness.neurons, strict=True)
    ]
    return [
        h.p[str(hardness)],
        h.table(".listing.profile")[h.thead[head], h.tbody[rows]] if rows else None,
        h.div[note("The neurons that take the most blame"), h.ul(".blamed")[blamed]] if blamed else None,
    ]


def _cell(text: str, share: float, ink: str) -> h.Element:
    return h.td(class_=ink, style=f"--share:{min(share, 1):.0%}")[text]
