"""The worst regions of a map: a list of them, and their outlines."""

from collections.abc import Iterator, Sequence

import htpy as h
import numpy as np

from ...engine.tiler.description import Description
from ...engine.tiler.measure import ENCLOSURE
from ...engine.tiler.region import Region
from ..drawing import Ink, Line, Mark, Text
from ..markup import as_button, own_name
from .region_words import error_words, place_words, slack_words
from .window import Window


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
    return h.ol(".regions")[rows]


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
    """Regions that hide one another from this side share a label."""
    frame, labels = window.frame, list[tuple[np.ndarray, list[str]]]()
    least, most = np.array(frame[::2]), np.array(frame[1::2])
    for k, region in enumerate(regions):
        low, high = np.array(region.low), np.array(region.high)
        corners = window.outline(scene, low, high)
        if window.cuts(low, high) and (corners[0] < most).all() and (least < corners[2]).all():
            yield Line.around(corners, Ink.SHADOW, 3)
            yield Line.around(corners, Ink.HIGHLIGHT, 1.2, dashed=True)
            place = (corners[::2].clip(least, most).mean(axis=0) - least) / (most - least)
            if near := [names for other, names in labels if (abs(other - place) * window.size < 24).all()]:
                near[0].append(str(k + 1))
            else:
                labels.append((place, [str(k + 1)]))
    for place, names in labels:
        # "worst" is written towards the middle of the map on both axes, so this goes beside its ring.
        x, y = (least + place * (most - least)).tolist()
        left, up = place[0] < 0.5, place[1] < 0.5
        yield Text(
            x,
            y,
            ", ".join(names),
            Ink.REAL,
            "left" if left else "right",
            (2 if left else -2, 28 if up else -28),
        )
