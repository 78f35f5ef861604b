"""The report of a Tiler result: each output's maps, and the numbers of a bounded choice of tiles."""

from dataclasses import replace
from typing import Any

import htpy as h
import numpy as np

from ...engine.cancellation import CancelCheck, never_cancel
from ...engine.domains.forms import Indices
from ...engine.tiler.regions import with_regions
from ...engine.tiler.tiles import Status
from ...views.drawing import Ink
from ...views.markup import heading, note, on_click
from ...views.numbers import count
from ...views.tiler.heatmap import layers, values_of
from ...views.tiler.network import map_name, network_words
from ...views.tiler.regions import region_list
from ...views.tiler.tile import tile_card
from ...views.tiler.verdict import advice, verdict
from ...views.tiler.window import Window, worst_tile
from ..components.parts import Parts
from ..pages.tiler.controls import output_tabs
from ..pages.tiler.frame import MAPS, TRUSTED, tiler_frame
from ..pages.tiler.painting import Memo, paint
from ..pages.tiler.state import TilerState
from .document import document
from .progress import Follower, Progress, unfollowed

_SIZE, _TRUSTED_SIZE = (256, 168), (256, 96)
"""Pixels. The page is never so small that it shrinks an image, which could hide a bad tile."""
_USUAL_LIMIT = 10_000
_TILES_BETWEEN_NEWS = 250


def tiler_report(
    state: TilerState,
    limit: int | None = None,
    follow: Follower = unfollowed,
    check_cancelled: CancelCheck = never_cancel,
) -> bytes:
    """The whole map on the state's axes, with the numbers of about `limit` tiles over all outputs."""
    state = replace(state, tiling=with_regions(state.tiling, state.scene))
    tiling, scene = state.tiling, state.tiling.scene
    window = replace(Window.whole(scene, state.window.axes), size=_SIZE)
    share = max((limit or _USUAL_LIMIT) // len(scene.errors), 1)
    whole = replace(state, scene=None, window=window, selected=None)
    outputs = [replace(whole, output=output) for output in range(len(scene.errors))]
    kept = [_kept(each, share, check_cancelled) for each in outputs]
    sheets, done, total = list[dict[str, Any]](), 0, sum(map(len, kept))
    for each, tiles in zip(outputs, kept, strict=True):
        cards = []
        for tile in tiles:
            if done % _TILES_BETWEEN_NEWS == 0:
                follow(Progress(done, total, "tile"))
            check_cancelled()
            cards.append(str(h.fragment[tile_card(scene, tiling.row(tile), each.output, None)]))
            done += 1
        sheets.append(_sheet(each, tiles) | {"cards": cards})
    follow(Progress(total, total, "tile"))
    check_cancelled()

    shared = {
        "title": [h.b[scene.name], h.span(".muted")[f"network: {network_words(tiling)}"]],
        "verdict": verdict(tiling, state.recorded),
        "advice": advice(tiling, live=False, runnable=False),
        "distribution-heading": heading("Distribution", None if scene.certified else "not certified"),
    }
    data = {"shared": Parts.of(shared).packed(), "sheets": sheets}
    body = [h.div(".bar")[h.div("#verdict", role="status")], tiler_frame()]
    held = min(len(sheet["cards"]) for sheet in sheets)
    return document("tiler", map_name(tiling), body, data, _about(state, held))


def _sheet(state: TilerState, tiles: Indices) -> dict[str, Any]:
    tiling, scene, output, window = state.tiling, state.tiling.scene, state.output, state.window
    painting = paint(state, _TRUSTED_SIZE, Memo())
    html, drawings = painting.map_parts([*MAPS, TRUSTED])
    html["maps-controls"] = _controls(state)
    html["regions"] = None
    if painting.regions:
        html["regions"] = [heading("Worst regions"), region_list(scene, painting.regions, clickable=False)]
    # The page draws the selected tile itself, so only the mark of the worst one stays.
    plots = {"distribution": painting.histogram} | {
        name: it and replace(it, marks=[mark for mark in it.marks if mark.ink is Ink.VIOLATION])
        for name, it in drawings.items()
    }
    orders = [
        np.argsort(-values_of(tiling, layer, output)[tiles], kind="stable").tolist()
        for layer in layers(tiling)
    ]
    worst_one = worst_tile(tiling, output, window)
    return Parts.of(html, plots).packed() | {
        "boxes": [window.outline(scene, tiling.low[k], tiling.high[k])[::2].ravel().tolist() for k in tiles],
        "worstFirst": dict(zip(MAPS, orders, strict=False)) | {TRUSTED: orders[0]},
        "worst": None if worst_one is None else tiles.tolist().index(worst_one),
    }


def _kept(state: TilerState, limit: int, check_cancelled: CancelCheck) -> Indices:
    """Every computed tile, or else each map's worst in each square of as fine a grid as `limit` allows."""
    tiling, output, window = state.tiling, state.output, state.window
    tiles = np.flatnonzero(tiling.status != Status.PENDING)
    worst = [worst_tile(tiling, output, window, seen) for seen in (False, True)]
    side = round(limit**0.5)
    while len(tiles) > limit and side:
        check_cancelled()
        coarse = replace(window, size=(side, side))
        found = [coarse.raster(tiling, values_of(tiling, layer, output))[1] for layer in layers(tiling)]
        tiles = np.setdiff1d(np.append(found, [-1 if tile is None else tile for tile in worst]), [-1])
        side = int(side * 0.9)
    return tiles


def _controls(state: TilerState) -> h.Node:
    return [
        output_tabs(state),
        note("Point at a tile for its numbers, and click to keep them. Drag to pan, and scroll to zoom."),
        h.span(".spacer"),
        h.button(on_click("jump_to_worst"))["Worst tile"],
        h.button(on_click("show_whole_map"))["Whole map"],
    ]


def _about(state: TilerState, held: int) -> h.Node:
    tiling = state.tiling
    hidden = [v.name for axis, v in enumerate(tiling.scene.variables) if axis not in state.window.axes]
    over = f", over every {' and '.join(hidden)}" if hidden else ""
    words = f"This is a report on the network {network_words(tiling)}. "
    words += f"Each pixel of its maps shows the worst tile that it touches{over}. "
    if held == tiling.done:
        words += f"It has the numbers of all {count(held, 'tile')}."
    else:
        words += (
            f"It has the numbers of {held:,} of {tiling.done:,} tiles, the worst in each part of the map, "
            "and shows the nearest of those. zonoscope export --limit keeps more."
        )
    return [h.b["Unchecked: the bounds are a file's own claims. "] if state.recorded else None, words]
