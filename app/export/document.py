"""A report's file: the app's own style sheets, scripts and figures, around a page and its data."""

import base64
import gzip
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import htpy as h
from bokeh.core.types import ID
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, Plot
from bokeh.models.glyphs import ImageRGBA
from bokeh.models.renderers import GlyphRenderer
from bokeh.settings import settings as bokeh_settings
from markupsafe import Markup

from ...views.figure import blank_figure
from ..components.assets import SHEETS, asset, first_script, icon, modules
from ..help.dialog import display_buttons, help_dialog
from ..help.keys import REPORT_KEYS
from ..pages.debug.frame import PLOTS
from ..pages.tiler.frame import MAPS, TRUSTED

_POLICY = "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:"


def document(page: str, title: str, body: h.Node, data: Mapping[str, Any], about: h.Node) -> bytes:
    """`page` is "debug" or "tiler". Its script, `report-{page}.js`, gets `data`; `about` says what is held.

    The data is packed as base64, so no text from a user's file can end the element that holds it.
    """
    script = f"report-{page}.js"
    bokeh = (Path(bokeh_settings.bokehjs_path()) / "js" / "bokeh.min.js").read_text(encoding="utf-8")
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), compresslevel=6, mtime=0)
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(http_equiv="Content-Security-Policy", content=_POLICY),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.title[f"{title} – zonoscope report"],
        h.link(rel="icon", href=icon()),
        [h.style[Markup(asset(f"{sheet}.css"))] for sheet in (*SHEETS, "report")],
        h.script[Markup(first_script())],
        h.script(type="importmap")[Markup(json.dumps({"imports": modules(script)}))],
        h.script(type="module")[Markup(f'import "zonoscope/{script}";')],
    ]
    content = h.body(".report", data_busy="true", data_page=page, data_figures=_figures(page))[
        h.header(".bar")[
            h.span(".brand")[h.img(src=icon(), alt=""), "zonoscope"],
            h.div("#title"),
            display_buttons(),
        ],
        body,
        h.footer("#about")[h.noscript["This report needs JavaScript. "], about],
        help_dialog({page: REPORT_KEYS[page]}),
        h.p("#notice", role="alert", popover="manual"),
        h.script("#data", type="application/gzip")[base64.b64encode(packed).decode()],
        h.script[Markup(bokeh)],
    ]
    return str(h.html(lang="en")[head, content]).encode("utf-8", "replace")


@cache
def _figures(page: str) -> str:
    """The page's blank figures, which the report's script builds and fills."""
    if page == "tiler":
        plots = [*(_map_figure(name) for name in (*MAPS, TRUSTED)), blank_figure("distribution")]
    else:
        plots = [blank_figure(name, compact) for name, compact in PLOTS.items()]
    return json.dumps([json_item(plot, ID(f"{plot.name}-figure")) for plot in plots])


def _map_figure(name: str) -> Plot:
    source = ColumnDataSource(
        {column: [] for column in ("image", "x", "y", "dw", "dh")}, name=f"{name}.image"
    )
    return blank_figure(name, behind=[GlyphRenderer(data_source=source, glyph=ImageRGBA())], grid=False)
