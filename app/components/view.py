"""Views. Each is handed the store, draws some parts of a page from it, and knows no other view."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar

import htpy as h
import param
from panel.viewable import Viewable, Viewer

from ..session.pages import Page
from ..session.store import SessionStore
from .embedded import Embedded
from .parts import Parts
from .plots import Plot

Store = TypeVar("Store", bound=SessionStore)


class View(Viewer, Generic[Store]):
    """In a Panel layout it stands alone. The app has all of its views in one component, which is lighter."""

    store: Store = param.Parameter()  # type: ignore[assignment]
    page: ClassVar[Page | None] = None
    """The one that it is drawn for, if not for all."""
    plots: ClassVar[Sequence[tuple[str, Callable[[str], Plot]]]] = ()
    """The name of each of its plots, and what makes the plot from that."""
    frame: ClassVar[h.Element | None] = None
    """The markup around its parts, if it can stand alone."""
    size: ClassVar[tuple[int, int]] = 420, 380
    """When it stands alone."""

    def __init__(self, store: Store, **layout: object) -> None:
        """`layout` has Panel's own options, such as `width` or `sizing_mode`."""
        super().__init__(store=store)
        self._layout = layout

    def draw(self) -> Parts:
        """It is called again whenever a parameter changes that its `param.depends` names."""
        raise NotImplementedError

    def __panel__(self) -> Viewable:
        body = h.main(f".alone.{self.page}")[self.frame]
        views = self, DialogView(self.store)
        return Embedded(self.store, views, body, self.page, self.size, **self._layout)


class DialogView(View[SessionStore]):
    @param.depends("store.revision")
    def draw(self) -> Parts:
        store = self.store
        dialog = store.dialog if Page.DEBUG in store.pages else None
        return Parts.of({"dialog": dialog.render(store.scene) if dialog else None})
