"""Tiler's heatmaps and the distribution of its bounds."""

from dataclasses import replace

import holoviews as hv
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.domains.forms import Array
from ...engine.tiler.tiles import Status, statuses
from ...engine.tiler.tiling import Tiling
from ..tiler.distribution import Distribution
from ..tiler.heatmap import STATUSES, Layer, colour_scale, values_of
from ..tiler.window import Window, error_name, with_unit
from .layers import hex_colours
from .runs import LOOK

Span = tuple[float, float]


def heatmap(tiling: Tiling, layer: Layer, output: int, window: Window) -> hv.DynamicMap:
    """Each zoom is drawn anew, with one cell for each pixel, which has the worst tile that it touches."""
    values, (width, height) = values_of(tiling, layer, output), window.size
    x, y = (tiling.scene.variables[axis] for axis in window.axes)
    axes = [("x", with_unit(x)), ("y", with_unit(y) if x is not y else " ")]
    quantity = (layer.value, _quantity(tiling, layer, output))
    held = ((tiling.scene.variables[axis], value) for axis, value in window.fixed)
    where = [f"{it.name} = {it.labels[int(value)] if it.discrete else value}" for it, value in held]
    title = ", ".join([quantity[1], *where])
    look: dict[str, object] = {"frame_width": width, "frame_height": height, "tools": ["hover"]}
    look |= {
        "title": title.replace("{", "{{").replace("}", "}}"),
        "colorbar": True,
        "clabel": "",
        "clipping_colors": {"NaN": "transparent"},
    }
    look |= {"colorbar_opts": {"padding": 20}}
    look |= {"axiswise": True, "shared_axes": False}  # A neighbour's wider range would shrink the image.
    if layer is Layer.STATUS:
        possible = statuses(tiling.scene)
        values, look = np.searchsorted(possible, values).astype(float), look | _status_colours(possible)
    else:
        look |= _colours(*colour_scale(tiling, values))
    for name, variable in (("xticks", x), ("yticks", y)):
        if variable.discrete:
            look[name] = list(enumerate(variable.labels))

    def image(x_range: Span | None, y_range: Span | None) -> hv.Image:
        frame = Frame(*(x_range or window.frame[:2]), *(y_range or window.frame[2:]))
        raster, _ = replace(window, frame=frame).raster(tiling, values)
        bounds = frame.left, frame.bottom, frame.right, frame.top
        return hv.Image(raster[::-1], axes, [quantity], bounds=bounds).opts(**look)

    return hv.DynamicMap(image, streams=[hv.streams.RangeXY()])


def histogram(tiling: Tiling, output: int) -> hv.Histogram:
    """By volume, so that many small tiles weigh no more than one large tile."""
    found = Distribution.of(tiling, output)
    layer = Layer.BOUND if tiling.scene.certified else Layer.SAMPLED
    names = {
        "kdims": [(layer.value, _quantity(tiling, layer, output))],
        "vdims": [("share", "% of the space")],
    }
    return hv.Histogram((found.edges, 100 * found.shares), **names).opts(line_color=None, **LOOK)


def _quantity(tiling: Tiling, layer: Layer, output: int) -> str:
    name = error_name(tiling.scene, output)
    words = {
        Layer.BOUND: f"bound on {name}",
        Layer.SAMPLED: f"sampled {name}",
        Layer.GAP: f"bound less sampled {name}",
        Layer.STATUS: "status",
    }[layer]
    return words if tiling.scene.certified else f"{words}, not certified"


def _colours(ramp: Array, ticks: list[float]) -> dict[str, object]:
    """The page's scale in even steps. 0 lies between two of them, so that no value takes the other sign's."""
    step = (ticks[-1] - ticks[0]) / len(ramp)
    edges = step * np.arange(np.floor(ticks[0] / step), np.ceil(ticks[-1] / step) + 1)
    levels = np.interp(edges[1:] - step / 2, ticks, np.linspace(0, len(ramp) - 1, len(ticks)))
    return {"cmap": hex_colours(ramp[levels.round().astype(int)]), "clim": (edges[0], edges[-1])}


def _status_colours(possible: tuple[Status, ...]) -> dict[str, object]:
    """For a map of places in `possible`."""
    return {
        "cmap": hex_colours(np.array([STATUSES[status][0] for status in possible])),
        "clim": (-0.5, len(possible) - 0.5),
        "cticks": [(place, STATUSES[status][1]) for place, status in enumerate(possible)],
    }
