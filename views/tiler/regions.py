"""The worst regions of a map: a list of them, and their outlines."""

from collections.abc import Iterator, Sequence

import htpy as h
import numpy as np

from ...engine.domains.forms import Array
from ...engine.tiler.description import Description
from ...engine.tiler.measure import ENCLOSURE
from ...engine.tiler.region import Region
from ..drawing import Ink, Line, Mark, Text
from ..markup import as_button, own_name
from .region_words import error_words, place_words, slack_words
from .window import Window

_LABEL = 24, 17
"""Pixels."""


def region_list(scene: Description, regions: Sequence[Region], clickable: bool = True) -> h.Node:
    """The bars share a scale."""
    longest = max((it.bound if it.bound < np.inf else it.seen for it in regions), default=0)
    rows = [
        h.li[
            h.div(as_button("show_region", k) | {"title": "Zoom to it"} if clickable else {})[
                h.p[h.b[f"{k + 1}. "], own_name(place_words(scene, region))],
                None if scene.classes or not longest else _bar(region, longest),
                h.p(".muted")[
                    error_words(scene, region),
                    f". The slack is {words}." if (words := slack_words(scene, region)) else None,
                ],
            ]
        ]
        for k, region in enumerate(regions)
    ]
    keys = {"real": "real error", "enclosure": "enclosure's slack", "layers": "layers' slack"}
    explained = not scene.classes and any(region.causes for region in regions)
    legend = h.div(".parts.keys")[[[h.i(class_=style), name] for style, name in keys.items()]]
    return [legend if explained else None, h.ol(".regions")[rows]]


def _bar(region: Region, longest: float) -> h.Node:
    enclosure = sum(slack for name, slack in region.causes if name == ENCLOSURE)
    rest = region.bound - region.seen - enclosure if region.bound < np.inf else 0
    parts = (
        ("real", "real error", region.seen),
        ("enclosure", "slack from the enclosure", enclosure),
        ("layers", "slack from the network's layers", rest) if region.causes else ("", "slack", rest),
    )
    return h.div(".parts")[
        [
            h.i(class_=style, title=name, style=f"width:{size / longest:.1%}")
            for style, name, size in parts
            if size > 0
        ]
    ]


def outlines(scene: Description, regions: Sequence[Region], window: Window) -> Iterator[Mark]:
    """Each has its number on the side that faces the middle. Numbers that would overlap share a label."""
    least, most = np.array(window.frame[::2]), np.array(window.frame[1::2])
    labels: list[tuple[Array, bool, list[str]]] = []
    for k, region in enumerate(regions, 1):
        low, high = np.array(region.low), np.array(region.high)
        corners = window.outline(scene, low, high)
        if window.cuts(low, high) and (corners[0] < most).all() and (least < corners[2]).all():
            yield Line.around(corners, Ink.SHADOW, 3)
            yield Line.around(corners, Ink.HIGHLIGHT, 1.2, dashed=True)
            start, end = ((corners[::2] - least) / (most - least)).clip(0, 1) * window.size
            rightwards = bool(start[0] + end[0] < window.size[0])
            place = np.array([end[0] if rightwards else start[0], (start[1] + end[1]) / 2])
            place = place.clip((_LABEL[0] * (not rightwards), _LABEL[1] / 2), None)
            place = np.minimum(place, np.subtract(window.size, (_LABEL[0] * rightwards, _LABEL[1] / 2)))
            if near := [names for other, _, names in labels if (abs(other - place) < _LABEL).all()]:
                near[0].append(str(k))
            else:
                labels.append((place, rightwards, [str(k)]))
    for place, rightwards, names in labels:
        x, y = (least + place / window.size * (most - least)).tolist()
        yield Text(
            x, y, ", ".join(names), Ink.REAL, "left" if rightwards else "right", (5 if rightwards else -5, 0)
        )
