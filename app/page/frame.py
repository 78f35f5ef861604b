"""The page's fixed frame. Each element with an id is filled by the part of that name."""

import json
from functools import cache
from typing import Any
from urllib.parse import quote

import htpy as h
from bokeh.core.types import ID
from bokeh.embed import json_item

from ...views.figure import blank_figure
from ...views.markup import on_click
from .assets import SHEETS, asset
from .compare_frame import compare_figures, compare_frame
from .debug_frame import PLOTS, debug_frame
from .help import display_buttons, help_dialog
from .keys import KEYS
from .tiler_frame import MAPS, TRUSTED, tiler_frame

_SHEETS = *SHEETS, "export", "learn", "challenges", "playground"


def icon() -> str:
    """Inline, since a browser fetches a linked icon again each time that the URL changes."""
    return f"data:image/svg+xml,{quote(asset('icon.svg'))}"


def figures_of(page: str) -> list[Any]:
    """A page's blank Bokeh figures, as the browser builds them."""
    if page == "debug":
        plots = [blank_figure(name, compact) for name, compact in PLOTS.items()]
    elif page == "tiler":
        plots = [*(blank_figure(name, image=True) for name in (*MAPS, TRUSTED)), blank_figure("distribution")]
    else:
        plots = compare_figures()
    return [json_item(plot, ID(f"{plot.name}-figure")) for plot in plots]


@cache
def frame() -> str:
    figures = {page: figures_of(page) for page in ("debug", "compare", "tiler")}
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.title["zonoscope"],
        h.link(rel="icon", href=icon()),
        [h.link(rel="stylesheet", href=f"static/{sheet}.css") for sheet in _SHEETS],
        h.script(src="static/display.js"),
        h.script(src="bokeh/js/bokeh.min.js", defer=True),
        h.script(src="static/main.js", type="module"),
    ]
    body = h.body(data_busy="true", data_page="debug", data_figures=json.dumps(figures))[
        h.header(".bar")[
            h.span(".brand")[h.img(src=icon(), alt=""), h.span["zonoscope"]],
            h.nav[[h.button(on_click("show_page", page), data_for=page)[page.title()] for page in KEYS]],
            h.div("#title"),
            h.button(".debug-only", on_click("show_samples"))["Samples…"],
            h.button(
                ".debug-only",
                on_click("show_open"),
                title="Open your own files, or drop them on the page (O)",
            )["Open…"],
            h.button(".compare-only", data_local="browse", title="Open traces, or the results of a batch")[
                "Open…"
            ],
            h.button(".tiler-only", data_local="browse", title="Open a result, or a network for this scene")[
                "Open…"
            ],
            h.button(data_local="download", title="Save the trace, or Tiler's result (Ctrl+S)")["Save"],
            h.button(data_local="export", title="One HTML file that needs no server")["Export"],
            display_buttons(),
        ],
        h.div(".bar.status")[h.div("#verdict", role="status"), h.div("#activity"), h.div("#controls")],
        h.div("#offer.bar"),
        h.div("#export.bar"),
        debug_frame(),
        compare_frame(),
        tiler_frame(),
        h.main("#learn-page")[h.div("#learn-guide"), h.div("#learn")],
        h.dialog("#dialog"),
        help_dialog(KEYS),
        h.input("#chooser", type="file", multiple=True, hidden=True),
        h.div("#notice", role="alert", popover="manual"),
        h.div("#offline", hidden=True)["The connection to zonoscope is lost. Trying again…"],
    ]
    return str(h.html(lang="en")[head, body])
