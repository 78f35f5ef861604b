"""Each condition of the property, with its bound, the smallest margin seen and its status."""

import math
import re
from collections.abc import Iterator

import htpy as h
import numpy as np

from ..claim import requirement, without_premise
from ..markup import as_button, heading
from .models.diagnosis import DiagnosedNode
from .models.node import SelectedNode

_MOST_ROWS, _FEW_ROWS = 60, 9


def conditions_heading(scene: SelectedNode) -> h.Node:
    whole = scene.node < scene.snapshot.trace.roots
    return heading("Conditions", "margins" if whole else "margins here")


def conditions(scene: DiagnosedNode) -> h.Node:
    """Those of the selected sub-problem, then those of the other input boxes, each over all its leaves."""
    trace, own = scene.snapshot.trace, scene.sub.region
    first = max(own - _MOST_ROWS // 4, 0)
    rows: list[h.Element] = []
    for region in sorted(range(first, min(first + _MOST_ROWS // 2, trace.roots)), key=lambda box: box != own):
        if trace.roots > 1:
            name = f"box {region + 1} of {trace.roots:,}" + ", as a whole" * (region != own)
            rows.append(h.tr(".group")[h.td(colspan=3)[name]])
        rows += (
            _rows(scene, scene.node, own, _MOST_ROWS)
            if region == own
            else _rows(scene, region, region, _FEW_ROWS)
        )
    return h.table(".conditions")[
        h.thead[
            h.tr[
                h.th["must hold"],
                h.th(title="The proved lower bound of the margin. Above 0, the condition holds.")["bound"],
                h.th(title="The smallest margin of a real input. At 0 or below, the condition fails.")[
                    "seen"
                ],
            ]
        ],
        h.tbody[rows],
    ]


def _rows(scene: DiagnosedNode, node: int, region: int, most: int) -> Iterator[h.Element]:
    snapshot, here = scene.snapshot, node == scene.node
    plain, premise = without_premise(scene.names, scene.problem.property.regions[region])
    outcome, listed = snapshot.trace.outcome(node), plain.conditions
    if premise:
        yield h.tr(".group.premise")[h.td(colspan=3)[f"where {premise}"]]
    found = (
        snapshot.refutation.counterexample
        if snapshot.refutation and snapshot.refutation.node == node
        else None
    )
    margins = scene.seen if here else scene.seen_elsewhere.get(region, np.full(len(listed), np.inf))
    bounds = outcome.bounds if here else snapshot.condition_bounds(node)
    order = sorted(range(len(listed)), key=bounds.__getitem__)
    shown = order[:most] + ([scene.condition] if here and scene.condition not in order[:most] else [])
    for k in shown:
        bound, seen = scene.shown_bound(node, bounds[k]), margins[k]
        if (found and found.condition == k) or (snapshot.refutation and seen < 0):
            sign, style, status = "✕", "refuted", "violated"
        elif bound > 0 or snapshot.subtree_bounds[node] > 0:
            sign, style, status = "✓", "proved", "proved" if bound > 0 else "proved by the branches"
        else:
            sign, style, status = "○", "open", "not proved yet"
        text = requirement(scene.names, listed[k])
        yield h.tr(
            as_button("select_condition", node, k),
            class_=[style, {"selected": here and k == scene.condition}],
            title=f"{text}: {status}",
        )[
            h.td[h.span(".sign")[sign], _whole_sums(text)],
            h.td(class_="good" if bound > 0 else "bad")[scene.margin(bound) if math.isfinite(bound) else "–"],
            h.td(class_={"bad": style != "proved" and bool(seen < 0 if listed[k].ties.all() else seen <= 0)})[
                scene.margin(seen) if math.isfinite(seen) else "–"
            ],
        ]
    if len(listed) > len(shown):
        yield h.tr(".group")[h.td(colspan=3)[f"{len(listed) - len(shown):,} more, with higher bounds"]]


def _whole_sums(text: str) -> str:
    """A formula of two short lines breaks at its comparison, and not within a sum."""
    return re.sub(" ([+−]) ", "\u00a0\\1\u00a0", text) if len(text) < 26 else text
