"""The kinds of plot. Each is made once, and a drawing only replaces its data.

The page's script moves the axes, as a person's pan and zoom stay in the browser.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import holoviews as hv
from bokeh.core.serialization import Serializable, Serializer
from bokeh.document import Document
from bokeh.model import Model
from bokeh.models.ui import Pane
from holoviews.plotting.bokeh import BokehRenderer
from panel.viewable import Viewable

from ...engine.diagnosis.projection.regions import Frame
from ...views.charts.layers import areas_of, image_of, lines_of
from ...views.drawing import Area, Drawing, Line
from ...views.figure import blank_figure, columns

_BLANK = Drawing(Frame(0, 1, 0, 1))
_BARE = {"apply_ranges": False, "show_legend": False, "default_tools": [], "show_title": False}


class _Column(list[Any], Serializable):
    """Of strings and finite numbers, which Bokeh need not encode one by one."""

    def to_serializable(self, serializer: Serializer) -> Any:
        return list(self)


class Plot(Viewable):
    """For one document."""

    def __init__(self, plot: Any) -> None:
        super().__init__()
        self._figure = plot
        sources = (renderer.data_source for renderer in plot.renderers[-4:])
        self._sources = {source.name.rpartition(".")[2]: source for source in sources}
        self._sent, self._last = columns(_BLANK), _BLANK

    def draw(self, drawing: Drawing) -> None:
        if drawing is not self._last:
            self._last = drawing
            self._replace(drawing)

    def _replace(self, drawing: Drawing) -> None:
        for kind, data in columns(drawing).items():
            if data != self._sent[kind]:
                self._sent[kind] = data
                self._sources[kind].data = (
                    data if kind == "texts" else {k: _Column(v) for k, v in data.items()}
                )

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Model | None = None, comm: Any = None
    ) -> Model:
        """In a pane of Bokeh's the figure has a layout of its own, so a wider label moves no other plot."""
        model: Model = Pane(elements=[self._figure], styles={"display": "contents"})
        self._models[(root or model).ref["id"]] = model, parent
        return model


class SteppedPlot(Plot):
    """A plain Bokeh figure, for what changes at every step."""

    def __init__(self, name: str, compact: bool = False) -> None:
        super().__init__(blank_figure(name, compact))


class Chart(Plot):
    """HoloViews draws the data: the drawing's raster, areas or lines. Its other marks lie on top."""

    def __init__(
        self,
        name: str,
        data: type[Area] | type[Line] | None = None,
        style: Callable[[Any], None] | None = None,
    ) -> None:
        """`data` is the kind of mark, or None for the raster. `style` has the last word on the figure."""
        pipe = hv.streams.Pipe(data=_BLANK)
        element = {None: image_of, Area: areas_of, Line: lines_of}[data]
        chart = hv.DynamicMap(lambda data: element(data).opts(**_BARE, backend="bokeh"), streams=[pipe])
        drawn = BokehRenderer.instance().get_plot(chart)
        # Its own figure stays out of the document, all of whose models it would count again at each change.
        plot = blank_figure(name, behind=drawn.state.renderers, grid=data is not None)
        if style:
            style(plot)
        super().__init__(plot)
        self._data, self._drawn, self._pipe, self._chart = data, _BLANK, pipe, drawn

    def _replace(self, drawing: Drawing) -> None:
        if self._key(drawing) != self._key(self._drawn):
            self._drawn = drawing
            self._pipe.send(drawing)
        super()._replace(
            replace(drawing, marks=[mark for mark in drawing.marks if type(mark) is not self._data])
        )

    def _key(self, drawing: Drawing) -> object:
        if self._data is None:
            return drawing.raster and id(drawing.raster.levels), drawing.frame
        return columns(drawing)["areas" if self._data is Area else "lines"]
