"""A drawing's data as HoloViews elements of one fixed kind each, so that a plot can follow it by a stream.

Their colours are inks, as in `views.figure`.
"""

import holoviews as hv
import numpy as np

from ..drawing import Area, Drawing, Ink, Line

_INKS = dict.fromkeys(map(str, Ink), "grey")
_NOWHERE = np.zeros((2, 2))
"""A path of no length. An element with none would have no columns to take its style from."""


def image_of(drawing: Drawing) -> hv.Image:
    raster, (left, right, bottom, top) = drawing.raster, drawing.frame
    levels, colours = (raster.levels, raster.colours) if raster else (np.zeros((2, 2)), np.zeros((1, 4)))
    image = hv.Image(levels[::-1], bounds=(left, bottom, right, top), rtol=1.0)
    return image.opts(cmap=hex_colours(colours), clim=(-0.5, len(colours) - 0.5), backend="bokeh")


def areas_of(drawing: Drawing) -> hv.Polygons:
    areas = [mark for mark in drawing.marks if isinstance(mark, Area)] or [Area((_NOWHERE,), Ink.MUTED, 0)]
    rows = [{("x", "y"): area.outline, "ink": str(area.ink), "opacity": area.opacity} for area in areas]
    look = {"fill_color": "ink", "cmap": _INKS, "fill_alpha": "opacity", "line_color": None}
    return hv.Polygons(rows, vdims=["ink", "opacity"]).opts(**look, backend="bokeh")


def lines_of(drawing: Drawing) -> hv.Overlay:
    """The dashed ones lie behind the others."""

    def layer(dashed: bool) -> hv.Contours:
        lines = [mark for mark in drawing.marks if isinstance(mark, Line) and mark.dashed == dashed]
        rows = [
            {("x", "y"): line.points, "ink": str(line.ink), "width": float(line.width)}
            for line in lines or [Line(_NOWHERE, Ink.MUTED, 0)]
        ]
        look = {"line_color": "ink", "cmap": _INKS, "line_width": "width", "line_join": "round"}
        dash = "7 4" if dashed else "solid"
        return hv.Contours(rows, vdims=["ink", "width"]).opts(**look, line_dash=dash, backend="bokeh")

    return layer(True) * layer(False)


def hex_colours(colours: np.ndarray) -> list[str]:
    return ["#" + colour.tobytes().hex() for colour in np.rint(255 * colours).astype(np.uint8)]
