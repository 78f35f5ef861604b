"""What the legal-input check says of one input: legal or not, the tile that holds it, and where it looked."""

from dataclasses import replace

import htpy as h
import numpy as np
from scipy.ndimage import maximum_filter

from ...engine.domains.forms import Array
from ...engine.tiler.detector import Detection
from ...engine.tiler.tiling import Tiling
from ..images import data_url, figure
from ..markup import as_button, key, note
from ..numbers import number, rounded_up
from .heatmap import BLUE, GREEN, GREY, coloured
from .tile import observation_pixels, tile_place
from .window import Window

_MAP = 72


def detection(
    tiling: Tiling,
    observation: Array,
    found: Detection,
    axes: tuple[int, int],
    state: tuple[float, ...] | None,
) -> h.Node:
    """`state` is the one that was observed, if that is known. Of the tiles found, its own is named."""
    scene = tiling.scene
    classes = np.zeros(tiling.tiles)
    classes[found.searched], classes[found.matches] = 1, 2
    raster, _ = replace(Window.whole(scene, axes), size=(_MAP, _MAP)).raster(tiling, classes)
    raster[maximum_filter(raster == 2, size=3)] = 2  # A single tile would be a speck.
    tile = found.tile
    if state is not None and found.legal:
        centres = (tiling.low[found.matches] + tiling.high[found.matches]) / 2
        spans = [variable.high - variable.low or 1 for variable in scene.variables]
        tile = int(found.matches[np.abs((centres - state) / spans).sum(axis=1).argmin()])
    pixels = observation_pixels(scene.shape, observation, (observation.min(), observation.max()))
    if scene.classes:
        answer = scene.classes[int(found.prediction.argmax())]
    else:
        answer = ", ".join(
            f"{q.name} {number(value)}" for q, value in zip(scene.outputs[:4], found.prediction, strict=False)
        )
    return [
        h.div(".finding")[
            figure(data_url(pixels), "input"),
            figure(coloured(raster, np.array([GREY, BLUE, GREEN])).url(), "state space"),
            h.div[
                h.p[h.span(".pill.unsat")["✓ Legal"] if found.legal else h.span(".pill.sat")["✕ Illegal"]],
                key(BLUE, f"{len(found.searched):,} of {tiling.tiles:,} searched"),
                key(GREEN, f"{len(found.matches):,} hold{'s' * (len(found.matches) == 1)} it"),
            ],
        ],
        h.p[f"The network says {answer}. ", _guarantee(tiling, found)],
        None if tile is None else _found(tiling, tile, len(found.matches)),
        note("These are correlated bounds, so all tiles are searched.") if tiling.plan.correlated else None,
    ]


def _found(tiling: Tiling, tile: int, matches: int) -> h.Node:
    place = tile_place(tiling.scene, tiling.low[tile], tiling.high[tile])
    return h.p(".note.linked", as_button("select_tile", tile))[
        "Tile found: " if matches == 1 else "One of them: ", place
    ]


def _guarantee(tiling: Tiling, found: Detection) -> str:
    if not found.legal:
        return "No tile's box holds this input, so nothing is certified of it."
    if found.local_bound is None:
        return "Only box bounds give a legal input a bound of its own."
    if tiling.scene.classes:
        return (
            "That is certified." if found.local_bound[0] < 0 else "Not every tile that holds it is verified."
        )
    pairs = zip(tiling.scene.outputs[:4], found.local_bound.tolist(), strict=False)
    bounds = (f"{rounded_up(bound)} {quantity.unit or f'in {quantity.name}'}" for quantity, bound in pairs)
    return f"That is off by at most {' and '.join(bounds)}."
