"""What a view draws: markup by the id of its element, and what each plot shows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import htpy as h

from ...views.drawing import Drawing, legend
from ...views.figure import columns

Plotted = Drawing | str | None
"""A drawing, a few words in its place, or None if the plot is hidden."""


class Parts(NamedTuple):
    html: dict[str, str]
    plots: dict[str, Plotted]

    @staticmethod
    def of(html: Mapping[str, h.Node], plots: Mapping[str, Plotted] | None = None) -> "Parts":
        return Parts({name: str(h.fragment[node]) for name, node in html.items()}, dict(plots or {}))

    def packed(self) -> dict[str, Any]:
        """As JSON, with the plots' data, for a page that has no server."""
        return {"html": self.html, "plots": {name: _packed(it) for name, it in self.plots.items()}}


def plotted(name: str, drawing: Plotted, html: Mapping[str, h.Node]) -> Parts:
    """A plot and its legend, with other parts."""
    keys = legend(drawing) if isinstance(drawing, Drawing) else None
    return Parts.of({**html, f"{name}-legend": keys}, {name: drawing})


def framing(drawing: Plotted) -> dict[str, Any]:
    """All that the page's script needs to know of a plot, but for its data."""
    if not isinstance(drawing, Drawing):
        return {"placeholder": drawing} if drawing else {"hidden": True}
    optional = {"ticks": drawing.ticks, "fit": drawing.raster and drawing.raster.fit}
    names = [drawing.x_name, drawing.y_name]
    return {"frame": list(drawing.frame), "names": names} | {
        k: v for k, v in optional.items() if v is not None
    }


def _packed(drawing: Plotted) -> dict[str, Any]:
    if not isinstance(drawing, Drawing):
        return framing(drawing)
    image = {"image": drawing.raster.url()} if drawing.raster else {}
    return framing(drawing) | {"sources": columns(drawing)} | image
