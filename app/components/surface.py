"""The one custom Panel component. It has a parameter for each part of its frame, and plots as children.

The parts share one tree of elements, so that the style sheets and the focus reach from one to another.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, ClassVar, Protocol

import htpy as h
import param
from bokeh.document import Document
from bokeh.model import Model
from panel.custom import JSComponent
from panel.io.document import hold
from panel.io.state import set_curdoc, state
from panel.viewable import Children

from ...engine.errors import InputError
from .assets import APP_SHEETS, asset, modules

_ENTRY = """import { render as start } from "zonoscope/surface.js";
export const render = (context) => start(context, watchDisplay);
"""


class Listener(Protocol):
    def receive(self, name: str, arguments: list[object]) -> None: ...
    def close(self) -> None: ...


class Surface(JSComponent):
    """Its script is surface.js. It is empty until that says hello."""

    status = param.Dict(default={}, doc="The page, whether work goes on, and how each plot is framed.")
    figures = Children()

    _esm = _ENTRY + asset("display.js")
    _importmap: ClassVar[Any] = {"imports": modules("surface.js")}
    _render_policy = "manual"

    def __init__(self, connect: Callable[[Any, str, bool], Listener], **layout: Any) -> None:
        """`connect` gets this, the page's key, and whether that page has lost its connection."""
        super().__init__(**layout)
        self._connect = connect
        self._listener: Listener | None = None
        self._key = ""

    def fill(self, html: dict[str, str], status: dict[str, Any]) -> None:
        parts = {_parameter(name): text for name, text in html.items()}
        self.param.update({k: text for k, text in parts.items() if getattr(self, k) != text}, status=status)

    def tell(self, message: dict[str, Any]) -> None:
        self._send_msg(message)

    def held(self, callback: Callable[[], None]) -> None:
        """Call it, so that all that it changes goes out as one message."""
        if self._comm:
            callback()  # A notebook's document is always held, and each change of this component sends all.
            return
        with set_curdoc(self._document), hold(self._document):
            callback()

    def soon(self, callback: Callable[[], None]) -> None:
        """Call it from outside a message, once the document may be changed."""
        if self._comm:
            callback()
        else:
            self._document.add_next_tick_callback(callback)

    def disconnect(self) -> None:
        if listener := self._listener:
            self._listener = None
            listener.close()

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Model | None = None, comm: Any = None
    ) -> Model:
        self._document, self._comm = doc, comm
        return super()._get_model(doc, root, parent, comm)

    # Panel's own forms of the next three walk through every figure, or work its busy indicator. At each
    # key press that would take as long as drawing the page.

    def _update_model(
        self, events: Any, msg: dict[str, Any], root: Model, model: Any, doc: Document, comm: Any
    ) -> None:
        if "status" in msg and "figures" not in events:
            self._changing[root.ref["id"]] = list(msg)
            model.data.update(**msg)
            del self._changing[root.ref["id"]]
        else:
            super()._update_model(events, msg, root, model, doc, comm)

    @classmethod
    def _patch_datamodel_ref(cls, props: Any, ref: str) -> None:
        if not props.tags:
            super()._patch_datamodel_ref(props, ref)

    def _process_bokeh_event(self, doc: Document, event: Any) -> None:
        with set_curdoc(doc):
            self._process_event(event)

    def _cleanup(self, root: Model | None = None) -> None:
        self.disconnect()
        super()._cleanup(root)

    def _handle_msg(self, data: Any) -> None:
        name, *arguments = data if isinstance(data, list) and data else ["unreadable"]
        if name == "hello" and len(arguments) == 2:
            state.onload(partial(self._greet, str(arguments[0]), bool(arguments[1])))
        elif self._listener:
            self._listener.receive(str(name), arguments)

    def _greet(self, key: str, again: bool) -> None:
        if self._listener and key == self._key:
            return
        self._key = key
        if self._listener:  # A notebook's page was loaded again, and knows nothing of what was sent before.
            self.disconnect()
            self.param.update(dict.fromkeys(self._constants["parts"].values(), ""), figures=[], status={})
        try:
            self._listener = self._connect(self, key, again)
        except InputError as error:
            self.tell({"refusal": str(error)})


@cache
def surface_for(frame: str, embedded: bool = False) -> type[Surface]:
    """Each empty element of the frame that has an id is a part. A served page has its frame already."""
    parts = {
        name: _parameter(name) for name in re.findall(r'<(?:div|section|dialog) id="([\w-]+)"[^>]*></', frame)
    }
    constants: dict[str, object] = {"parts": parts}
    if embedded:
        constants |= {
            "frame": frame,
            "styles": "".join(asset(f"{name}.css") for name in (*APP_SHEETS, "embedded")),
        }
    members = {name: param.String() for name in parts.values()}
    return type("Zonoscope", (Surface,), {**members, "_constants": constants, "__module__": __name__})


def overlays() -> h.Node:
    """What every frame has."""
    return [
        h.dialog("#dialog"),
        h.input("#chooser", type="file", multiple=True, hidden=True),
        h.p("#notice", role="alert", popover="manual"),
        h.p("#offline", hidden=True)["The connection to zonoscope is lost. Trying again…"],
    ]


def _parameter(part: str) -> str:
    return f"part_{part.replace('-', '_')}"
