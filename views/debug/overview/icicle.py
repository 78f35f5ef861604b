"""The whole tree as an icicle, coloured by status, fix or time."""

from collections.abc import Iterator

import htpy as h
import numpy as np

from ....engine.diagnosis.projection.icicle import Icicle, icicle
from ....engine.domains.forms import Indices
from ....engine.graph.network import Neuron
from ....engine.proofs.snapshot import TreeSnapshot
from ....engine.proofs.tree import NONE
from ...markup import on_change, on_click
from ...names import abstraction
from ...numbers import brief, count
from ..models.node import SelectedNode
from ..tree import node_name
from .cells import SHADES, label, outline, painted, runs, swatch, zoom_buttons
from .choices import Colouring, Overview

_BARS = 50
"""The height in pixels of the controls and the legend."""
_CELL, _LEAST_ROW, _MOST_ROW, _LABELLED_ROW = 4, 4, 30, 14
_MOST_COLUMNS, _MOST_ROWS = 256, 64
_FEW_INPUTS = 8
_KINDS = "kind-a", "kind-b", "kind-c", "kind-d", "kind-e"

Keys = list[tuple[str, str]]
"""Styles, each with its meaning."""


def laid_out(snapshot: TreeSnapshot, selected: int, chosen: Overview, size: tuple[int, int]) -> Icicle:
    columns = min(max(size[0] // _CELL, 1), _MOST_COLUMNS)
    rows = min(max((size[1] - _BARS) // _LEAST_ROW, 1), _MOST_ROWS)
    return snapshot.derive(icicle, chosen.top(snapshot, selected), columns, rows)


def icicle_view(scene: SelectedNode, chosen: Overview, size: tuple[int, int]) -> h.Node:
    found = laid_out(scene.snapshot, scene.node, chosen, size)
    rows, columns = found.cells.shape
    width, pitch = size[0], min((size[1] - _BARS) / rows, _MOST_ROW)
    cell, height = width / columns, rows * pitch
    colour = {Colouring.STATUS: _by_status, Colouring.FIX: _by_fix, Colouring.TIME: _by_time}[
        chosen.colouring
    ]
    styles, keys = colour(scene, found.cells.clip(min=0))
    styles[found.cells == NONE] = NONE
    wide = [run for run in runs(found.cells) if run[2] > 2]
    gaps = "".join(
        f"M{column * cell:.0f} {row * pitch:.0f}v{pitch:.0f}m{length * cell:.0f} 0v-{pitch:.0f}"
        for row, column, length, _ in wide
    )
    gaps += "".join(f"M0 {row * pitch:.1f}H{width}" for row in range(1, rows) if pitch >= 6)
    left, right = found.left[scene.node] * cell, found.right[scene.node] * cell
    options = [
        h.option(value=each.value, selected=each is chosen.colouring)[each.value] for each in Colouring
    ]
    return h.div(".overview")[
        h.div(".tools")[
            h.label["colour by", h.select(on_change("colour_by"), aria_label="Colour by")[options]],
            h.span(".muted")[
                f"{count(found.nodes, 'sub-problem')} on {count(found.levels, 'level')}; width is leaves"
            ],
            zoom_buttons(scene, chosen),
        ],
        h.div(".picture")[
            h.svg(".icicle", width=width, height=f"{height:.0f}", role="img", aria_label="The whole tree")[
                painted(styles, [style for style, _ in keys], width, height),
                h.path(".gaps", d=gaps),
                list(_labels(scene, chosen, wide, cell, pitch)) if pitch >= _LABELLED_ROW else None,
                outline(left, found.row[scene.node] * pitch, right - left, pitch),
                list(_marks(scene, found, cell, pitch)),
                h.rect(
                    ".target",
                    on_click("select_in_icicle"),
                    data_point=True,
                    width=width,
                    height=f"{height:.0f}",
                ),
            ]
        ],
        h.div(".legend")[
            [swatch(*key) for index, key in enumerate(keys) if (styles == index).any()],
            h.span(".key.unsafe")[h.b["✕"], "counterexample"] if scene.snapshot.refutation else None,
            h.span(".key")["★ bookmark"] if scene.snapshot.trace.bookmarks else None,
        ],
    ]


def _by_status(scene: SelectedNode, nodes: Indices) -> tuple[Indices, Keys]:
    snapshot = scene.snapshot
    keys = [
        ("unsettled", "open below"),
        ("still-open", "○ open"),
        ("shut-below", "closed below"),
        ("shut", "✓ proved or empty"),
    ]
    return 2 * (snapshot.subtree_bounds[nodes] > 0) + (snapshot.tree_index.size[nodes] == 1), keys


def _by_fix(scene: SelectedNode, nodes: Indices) -> tuple[Indices, Keys]:
    """By the fix that divided the node. The commonest kinds get a colour each."""
    snapshot, inputs = scene.snapshot, scene.network.size(0)
    columns, few = snapshot.columns, inputs <= _FEW_INPUTS
    layers, positions = columns.targets[(columns.target_counts.cumsum() - 1)[columns.target_counts > 0]].T
    # Kind 0 is a tightening. One for each input follows, if they are few, and then one for each layer.
    kinds = np.zeros(snapshot.fixes, np.intp)
    kinds[columns.target_counts > 0] = 1 + np.where(layers, _FEW_INPUTS + layers, positions * few)
    counts = np.bincount(kinds)
    common = sorted(
        kind for kind in np.argsort(-counts, kind="stable")[: len(_KINDS)].tolist() if counts[kind]
    )

    def name(kind: int) -> str:
        if kind > _FEW_INPUTS:
            return f"split in {abstraction(kind - 1 - _FEW_INPUTS)}"
        if kind:
            return f"bisect {scene.names.neuron(Neuron(0, kind - 1)) if few else 'an input'}"
        return "tighten"

    by_kind, by_node = np.full(len(counts), len(common)), np.full(snapshot.size, len(common) + 1)
    by_kind[common] = np.arange(len(common))
    by_node[columns.divided] = by_kind[kinds]
    keys = [*zip(_KINDS, map(name, common), strict=False), ("shade-3", "other fixes"), ("shade-0", "leaf")]
    return by_node[nodes], keys


def _by_time(scene: SelectedNode, nodes: Indices) -> tuple[Indices, Keys]:
    """By when the node was made, on the clock of the fixes."""
    snapshot = scene.snapshot
    made = np.append(
        np.zeros(snapshot.trace.roots), snapshot.columns.seconds.cumsum().repeat(snapshot.columns.branches)
    )
    ends = np.linspace(0, made[-1], SHADES + 1)[1:]
    keys = [(f"shade-{shade}", f"made by {brief(end)} s") for shade, end in enumerate(ends)]
    return np.searchsorted(ends, made[nodes]), keys


def _labels(
    scene: SelectedNode, chosen: Overview, wide: list[tuple[int, int, int, int]], cell: float, pitch: float
) -> Iterator[h.Element]:
    snapshot = scene.snapshot
    for row, column, length, node in wide:
        sign = "" if snapshot.children(node) else "✓" if snapshot.bounds[node] > 0 else "○"
        text = sign
        if length * cell > 50:
            decision = snapshot.decision_at(node) if chosen.colouring is Colouring.FIX else None
            name = scene.names.fix(decision.fix) if decision else node_name(scene, node, short=True)
            text = f"{sign} {name}".strip() if 6 * len(name) + 18 < length * cell else sign
        if text:
            yield label((column + length / 2) * cell, (row + 0.5) * pitch, "name", text)


def _marks(scene: SelectedNode, found: Icicle, cell: float, pitch: float) -> Iterator[h.Element]:
    """At the left of their nodes, clear of the names."""
    snapshot = scene.snapshot
    marks = [(node, "star", "★") for node in snapshot.trace.bookmarks if node < snapshot.size]
    for node, style, sign in marks + (
        [(snapshot.refutation.node, "cross", "✕")] if snapshot.refutation else []
    ):
        if found.row[node] != NONE:
            left, right = found.left[node] * cell, found.right[node] * cell
            inset = min((right - left) / 2, 9 if style == "star" else 22)
            yield label(left + inset, (found.row[node] + 0.5) * pitch, style, sign)
