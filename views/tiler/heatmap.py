"""Heatmaps of a tiling. A pixel shows the worst tile that it touches, so zooming out hides nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import htpy as h
import numpy as np
from bokeh.palettes import Viridis256

from ...engine.domains.forms import Array
from ...engine.tiler.tiles import Status, Tiles
from ...engine.tiler.tiling import Tiling
from ..drawing import Dots, Drawing, Ink, Line, Raster, Text
from ..markup import heading, key, own_name
from ..numbers import number, precise, rounded_up
from .window import Window, with_unit

_RAMP = np.array([[*bytes.fromhex(colour[1:]), 255] for colour in Viridis256]) / 255
GREEN = (0.16, 0.66, 0.47, 1)
GREY = (0.53, 0.57, 0.65, 0.45)
RED = (0.85, 0.22, 0.22, 1)
_STRIPE, _STRIPE_PITCH = (0.42, 0.1, 0.1, 1), 6
"""Failed tiles are striped, for those who cannot tell red from green."""
_FAR_APART = 6
BLUE = (0.2, 0.45, 0.9, 1)
SIGNED_RAMP = np.vstack(
    [
        np.linspace((0.0, 0.4, 0.44, 1), (0.68, 0.92, 0.9, 1), 128),
        np.linspace((0.98, 0.72, 0.62, 1), (0.65, 0.08, 0.1, 1), 128),
    ]
)
STATUSES = {
    Status.VERIFIED: (GREEN, "✓ verified"),
    Status.SAMPLED: (BLUE, "no sample failed"),
    Status.UNDECIDED: (GREY, "○ undecided"),
    Status.FAILED: (RED, "✕ failed"),
}


class Layer(StrEnum):
    BOUND = "bound"
    SAMPLED = "sampled"
    GAP = "gap"
    STATUS = "status"


@dataclass(frozen=True, eq=False)
class Heatmap:
    raster: Raster
    heading: h.Node
    legend: h.Node


def layers(tiling: Tiling) -> list[Layer]:
    scene = tiling.scene
    if scene.classes:
        return (
            [Layer.STATUS, Layer.BOUND, Layer.SAMPLED] if scene.certified else [Layer.STATUS, Layer.SAMPLED]
        )
    return [Layer.BOUND, Layer.SAMPLED, Layer.GAP] if scene.certified else [Layer.SAMPLED]


def values_of(tiling: Tiling, layer: Layer, output: int) -> Array:
    if layer is Layer.STATUS:
        return tiling.status.astype(np.float64)
    sampled = tiling.sampled[:, output]
    values: Array = sampled if layer is Layer.SAMPLED else tiling.bound[:, output]
    return values - sampled if layer is Layer.GAP else values


def coloured(classes: np.ndarray, colours: np.ndarray) -> Raster:
    """`classes` are indices into `colours`. NaN is left clear."""
    levels = np.where(np.isnan(classes), len(colours), classes)
    return Raster(levels.astype(np.min_scalar_type(int(levels.max()))), np.vstack([colours, np.zeros(4)]))


def colour_scale(tiling: Tiling, values: Array) -> tuple[Array, list[float]]:
    """256 colours, and the values at the ends of each quarter of them."""
    finite = values[np.isfinite(values) & (tiling.status != Status.PENDING)]
    least, most = float(finite.min(initial=0)) or -1.0, float(finite.max(initial=0)) or 1.0
    if tiling.scene.classes:  # A lead's sign is what matters, so each side of 0 has its own slope.
        return SIGNED_RAMP, [least, least / 2, 0, most / 2, most]
    return _RAMP, [most * k / 4 for k in range(5)]


def side_by_side(
    named: Sequence[tuple[str, Tiling]], layer: Layer, output: int, window: Window
) -> list[Heatmap]:
    """Maps of one scene on one colour scale, each under its name and its worst value."""
    scales = [colour_scale(tiling, values_of(tiling, layer, output)) for _, tiling in named]
    ticks = np.array([each for _, each in scales])
    ends, least = np.where(ticks.min(axis=0) < 0, ticks.min(axis=0), ticks.max(axis=0)), ticks[:, -1].min()
    if not ends[0] and ends[-1] > _FAR_APART * least:  # The better map keeps half of the colours.
        ends = np.array([0, least / 2, least, np.sqrt(least * ends[-1]), ends[-1]])
    shared = scales[0][0], ends.tolist()
    return [
        replace(
            heatmap(tiling, layer, output, window, shared),
            heading=heading(own_name(name), _worst_words(tiling, layer, output)),
        )
        for name, tiling in named
    ]


def _worst_words(tiling: Tiling, layer: Layer, output: int) -> str:
    if layer is Layer.STATUS:
        shown = Status.VERIFIED if tiling.scene.certified else Status.FAILED
        return f"{tiling.shares[shown]:.1%} {shown.name.lower()}"
    if layer is Layer.BOUND and (upper := tiling.upper) is not None:
        return f"at most {rounded_up(upper[output])}"
    return f"up to {number(np.fmax.reduce(values_of(tiling, layer, output)))}"


def heatmap(
    tiling: Tiling, layer: Layer, output: int, window: Window, scale: tuple[Array, list[float]] | None = None
) -> Heatmap:
    values, scene = values_of(tiling, layer, output), tiling.scene
    raster, _ = window.raster(tiling, values)
    caveat = None if scene.certified else h.b(".cause")["not certified"]
    if layer is Layer.STATUS:
        colours = np.array([STATUSES.get(status, (GREY, ""))[0] for status in Status] + [_STRIPE])
        stripes = np.subtract(*np.indices(raster.shape)) % _STRIPE_PITCH < 2
        raster = np.where(stripes & (raster == Status.FAILED), len(Status), raster)
        hidden = (Status.SAMPLED,) if scene.certified else (Status.VERIFIED, Status.UNDECIDED)
        keys = [key(*entry, it is Status.FAILED) for it, entry in STATUSES.items() if it not in hidden]
        return Heatmap(coloured(raster, colours), heading("Status", caveat), keys)

    ramp, ticks = scale or colour_scale(tiling, values)
    levels = np.ceil(np.interp(raster, ticks, np.linspace(0, 255, 5)))
    what = "a rival's lead" if scene.classes else "error"
    title, hint = {
        Layer.BOUND: (f"Bound on {what}", "Proved: no state of the tile does worse"),
        Layer.SAMPLED: (
            "Sampled lead" if scene.classes else "Sampled error",
            "The worst of a few real states",
        ),
        Layer.GAP: ("Gap", "The bound less the sampled error: what smaller tiles could still gain"),
    }[layer]
    bar = _colour_bar(ramp, ticks, scene.errors[output].unit)
    return Heatmap(coloured(levels, ramp), heading(h.span(title=hint)[title], caveat), bar)


def _colour_bar(ramp: Array, values: list[float], unit: str) -> h.Node:
    stops = ", ".join(f"rgb({red:.0%} {green:.0%} {blue:.0%})" for red, green, blue, _ in ramp[::5].tolist())
    ticks = [h.span[precise(value, abs(value))] for value in values]
    return [
        h.div(".colour-bar")[h.i(style=f"background:linear-gradient(to right, {stops})"), h.div[ticks]],
        unit,
    ]


def markers(
    tiling: Tiling, window: Window, worst: Tiles | None, selected: Tiles | None, word: str
) -> Drawing:
    """What is drawn over a map. Each of the two tiles is one row of `Tiles`."""
    x, y = (tiling.scene.variables[axis] for axis in window.axes)
    drawing = Drawing(window.frame, with_unit(x), with_unit(y) if x is not y else "")
    if selected is not None and window.cuts(selected.low, selected.high):
        corners = window.outline(tiling.scene, selected.low, selected.high)
        small = (
            np.ptp(corners, axis=0) / np.subtract(window.frame[1::2], window.frame[::2]) * window.size < 9
        ).all()
        for ink, width, size in ((Ink.SHADOW, 3.5, 21), (Ink.HIGHLIGHT, 1.5, 18.5)):
            centre = corners.mean(axis=0, keepdims=True)
            drawing.add(Dots(centre, ink, size, "ring") if small else Line.around(corners, ink, width))
    if worst is not None and window.cuts(worst.low, worst.high):
        centre = window.outline(tiling.scene, worst.low, worst.high).mean(axis=0, keepdims=True)
        (across, up), frame = centre[0], window.frame
        if not (frame.left <= across <= frame.right and frame.bottom <= up <= frame.top):
            return drawing
        left, below = across < (frame.left + frame.right) / 2, up < (frame.bottom + frame.top) / 2
        drawing.add(Dots(centre, Ink.VIOLATION, 13, "ring"))
        shift = 13 if left else -13, 12 if below else -12
        drawing.add(Text(across, up, word, Ink.VIOLATION, "left" if left else "right", shift))
    return drawing
