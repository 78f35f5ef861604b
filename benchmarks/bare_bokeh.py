"""The baseline of `latency.py`: a plain Bokeh server page with the debugger's three figures and nothing else.

Each key press makes the server put the other of two saved sets of data into persistent sources, under a hold.
"""

import itertools
import json
import sys
from pathlib import Path

from bokeh.document import Document
from bokeh.layouts import row
from bokeh.models import ColumnDataSource, CustomJS
from bokeh.server.server import Server

from zonoscope.app.pages.debug.frame import PLOTS
from zonoscope.views.figure import blank_figure

_LISTEN = """
addEventListener("keydown", () => { keys.tags = [performance.now()]; });
document.body.dataset.busy = false;
"""


def build(document: Document) -> None:
    states = itertools.cycle(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
    figures = [blank_figure(name, compact) for name, compact in PLOTS.items()]
    for figure, compact in zip(figures, PLOTS.values(), strict=True):
        figure.update(sizing_mode="fixed", width=200 if compact else 370, height=130 if compact else 360)
    keys = ColumnDataSource()

    def swap(attr: str, old: object, new: object) -> None:
        state = next(states)
        document.hold("combine")
        for figure in figures:
            left, right, bottom, top = state[figure.name]["frame"]
            figure.x_range.update(start=left, end=right)
            figure.y_range.update(start=bottom, end=top)
            for kind, data in state[figure.name]["sources"].items():
                document.get_model_by_name(f"{figure.name}.{kind}").data = data
        document.unhold()

    keys.on_change("tags", swap)
    document.add_root(row(figures))
    document.add_root(keys)
    document.js_on_event("document_ready", CustomJS(args={"keys": keys}, code=_LISTEN))


if __name__ == "__main__":
    server = Server({"/": build}, address="127.0.0.1", port=0)
    server.start()
    print(f"http://localhost:{server.port}/", flush=True)
    server.io_loop.start()
