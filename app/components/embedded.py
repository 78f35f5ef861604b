"""Views in a notebook or in somebody's own Panel layout."""

from collections.abc import Sequence
from typing import Any

import htpy as h
from bokeh.document import Document
from bokeh.model import Model
from panel.viewable import Layoutable, Viewable

from ..help.dialog import help_dialog
from ..help.keys import KEYS
from ..session.pages import Page
from ..session.store import SessionStore
from .display import Display, Drawer
from .surface import overlays, surface_for


class Embedded(Viewable):
    """Each time that it is shown it makes a component of its own, as a Bokeh figure has only one document."""

    def __init__(
        self,
        store: SessionStore,
        views: Sequence[Drawer],
        body: h.Node,
        page: Page | None,
        size: tuple[int, int],
        **layout: Any,
    ) -> None:
        """`page` is that of a view that stands alone. Without one, `body` is the whole app's."""
        mode = layout.get("sizing_mode") or "fixed"
        sides = {"width": size[0], "height": size[1], "margin": 3}
        super().__init__(
            **{k: v for k, v in sides.items() if k not in mode.replace("both", "width height")} | layout
        )
        self._store, self._views, self._page = store, views, page
        self._frame = str(h.fragment[body, help_dialog({page: KEYS[page]} if page else KEYS), overlays()])
        self._surfaces: dict[str, Any] = {}

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Model | None = None, comm: Any = None
    ) -> Model:
        layout = {name: getattr(self, name) for name in Layoutable.param if name != "name"}
        surface = surface_for(self._frame, embedded=True)(
            lambda surface, *_: Display(surface, self._store, self._views, self._page), **layout
        )
        model: Model = surface._get_model(doc, root, parent, comm)
        ref = (root or model).ref["id"]
        self._surfaces[ref], self._models[ref] = surface, (model, parent)
        return model

    def _cleanup(self, root: Model | None = None) -> None:
        if root and (surface := self._surfaces.pop(root.ref["id"], None)):
            self._models.pop(root.ref["id"], None)
            surface._cleanup(root)
