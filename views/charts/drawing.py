"""A drawing on linear axes, as an overlay with an element for each mark."""

from collections.abc import Mapping

import holoviews as hv

from ..drawing import Area, Dots, Drawing, Line, Mark
from .runs import LOOK


def overlay_of(drawing: Drawing, palette: Mapping[str, str], title: str) -> hv.Overlay:
    """The marks that the legend explains have those words as their labels. `palette` colours each ink."""
    axes = [("x", drawing.x_name), ("y", drawing.y_name)]
    labels = {mark: meaning for meaning, mark in drawing.legend.items()}
    elements = [_element(mark, axes, labels.get(mark, ""), palette[mark.ink]) for mark in drawing.marks]
    look = LOOK | {"width": 640, "tools": [], "xlim": drawing.frame[:2], "ylim": drawing.frame[2:]}
    look["title"] = ", ".join(filter(None, (title, drawing.caption)))
    for element in elements:  # An overlay's own options are lost when more is laid over it.
        element.opts(**look, **{} if isinstance(element, hv.Labels) else {"legend_position": "right"})
    return hv.Overlay(elements)


def _element(mark: Mark, axes: list[tuple[str, str]], label: str, colour: str) -> hv.Element:
    if isinstance(mark, Area):
        area = hv.Polygons([mark.outline], axes, label=label)
        return area.opts(fill_color=colour, fill_alpha=mark.opacity, line_color=None, show_legend=True)
    if isinstance(mark, Line):
        dash = "dashed" if mark.dashed else "solid"
        line = hv.Path([mark.points], axes, label=label)
        return line.opts(color=colour, line_width=mark.width, line_dash=dash, show_legend=True)
    if isinstance(mark, Dots):
        return hv.Points(mark.points, axes, label=label).opts(
            color=colour,
            size=mark.size,
            marker="x" if mark.shape == "cross" else "circle",
            fill_alpha=mark.opacity * (mark.shape == "dot"),
            line_alpha=mark.opacity * (mark.shape != "dot"),
        )
    baseline = "top" if mark.shift[1] < 0 else "bottom"
    text = hv.Labels([(mark.x, mark.y, f" {mark.text} ")], axes, "text")
    return text.opts(text_color=colour, text_align=mark.align, text_baseline=baseline, text_font_size="12px")
