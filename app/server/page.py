"""The page that Panel serves. Its frame is there at once, and its parts come with the session."""

from functools import cache
from typing import Any

import htpy as h
import panel as pn
from jinja2 import Template
from markupsafe import Markup

from ..components.assets import APP_SHEETS, asset, first_script, icon
from ..components.surface import Surface, overlays, surface_for
from ..help.dialog import help_dialog
from ..help.keys import KEYS
from ..shell.frame import app_frame
from .socket import connect

_TEMPLATE = Template(
    """<!DOCTYPE html><html lang="en"><head>{{ head }}{{ bokeh_js }}</head>
<body data-busy="true" data-page="debug">{{ frame }}
{% for root in roots %}
<div class="root"><div id="{{ root.elementid }}" data-root-id="{{ root.id }}"></div></div>
{% endfor %}
{{ plot_script }}</body></html>"""
)


def page() -> Surface:
    """Panel calls this for each session."""
    document: Any = pn.state.curdoc
    document.template = _TEMPLATE
    document.template_variables.update(page_markup())
    document.config.update(reconnect_session=False, notify_connection_status=False, notifications=None)
    return surface_for(page_markup()["frame"])(lambda *greeting: connect(document, *greeting), margin=0)


@cache
def page_markup() -> dict[str, str]:
    head = h.fragment[
        h.meta(charset="utf-8"),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.title["zonoscope"],
        h.link(rel="icon", href=icon()),
        [h.style[Markup(asset(f"{sheet}.css"))] for sheet in APP_SHEETS],
        h.script[Markup(first_script())],
    ]
    return {"head": str(head), "frame": str(h.fragment[app_frame(), help_dialog(KEYS), overlays()])}
