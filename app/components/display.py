"""A store on one surface: its messages become actions, and the views that are out of date are drawn again."""

import time
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Protocol

from ..quotas.turns import answering
from ..session.actions import handle
from ..session.faults import bug_report
from ..session.pages import Page
from ..session.store import SessionStore
from .pacing import Pacer
from .parts import Parts, Plotted
from .plot_set import PlotSet
from .plots import Plot
from .surface import Surface
from .transfers import Transfers


class Drawer(Protocol):
    """What a display needs of a `View`."""

    page: ClassVar[Page | None]
    plots: ClassVar[Sequence[tuple[str, Callable[[str], Plot]]]]
    param: Any

    def draw(self) -> Parts: ...


class Display:
    def __init__(
        self,
        surface: Surface,
        store: SessionStore,
        views: Sequence[Drawer],
        alone: Page | None = None,
        key: str = "",
    ) -> None:
        """`alone` is the page of a view that stands alone. `key` finds a served page's store again."""
        self._surface, self._store, self._views, self._alone, self._key = surface, store, views, alone, key
        self._outdated, self._page = set(views), alone
        self._handled = 0
        self._transfers = Transfers(store, lambda answer: self._soon(lambda: surface.tell(answer)))
        self._pacer = Pacer(self._soon, self._refresh, store.share)
        self._plots = PlotSet(self._pacer.later, self._attach)
        self._watchers = list(map(self._watch, views))
        store.listeners.add(self._pacer.notice)
        store.shown_alone.update([alone] if alone else [])
        store.display = store.display or self
        store.changed()

    def receive(self, name: str, arguments: list[object]) -> None:
        if name == "painted":
            self._pacer.painted()
            return
        store = self._store
        focused = store.display if name in ("resize", "resize_maps") and store.display else self
        with answering(store.share):
            try:
                store.display = self
                self._act(name, arguments)
            except Exception as error:
                store.complain(bug_report(error))
            finally:
                store.display = focused
            if name not in Transfers.NAMES:
                self._surface.held(self._pacer.answer)

    def close(self) -> None:
        store = self._store
        store.listeners.discard(self._pacer.notice)
        store.shown_alone.subtract([self._alone] if self._alone else [])
        store.sizes.pop(self, None)
        store.display = None if store.display is self else store.display
        for watcher in self._watchers:
            store.param.unwatch(watcher)
        self._pacer.close()
        self._transfers.close()

    def _act(self, name: str, arguments: list[object]) -> None:
        if name in Transfers.NAMES:
            self._transfers.receive(name, arguments)
            return
        store, self._handled = self._store, self._handled + 1
        if store.share and len(str(arguments)) > (most := store.share.limits.message_bytes):
            store.complain(f"This classroom server takes {most:,} characters at once: use a file.")
        else:
            handle(store, name, arguments)

    def _soon(self, callback: Callable[[], None]) -> None:
        def run() -> None:
            with answering(self._store.share):
                self._surface.held(callback)

        self._surface.soon(run)

    def _watch(self, view: Drawer) -> Any:
        names = [each.name for each in view.param.method_dependencies("draw") if each.inst is self._store]
        return self._store.param.watch(lambda *_: self._outdated.add(view), names, onlychanged=False)

    def _refresh(self, patient: bool) -> bool:
        """Whether anything was sent."""
        store, html, messages = self._store, dict[str, str](), list[dict[str, Any]]()
        if store.closed:
            self._surface.tell({"ended": "This debugger is closed."})
            return True
        try:
            store.drawing = True
            if not store.publish(patient):
                return False
            self._draw(html)
            busy = store.busy or self._plots.incomplete
        except Exception as error:
            busy = False
            messages.append({"notice": {"text": bug_report(error), "error": True}})
        finally:
            store.drawing = False
        if focused := store.display in (None, self):
            messages = store.messages() + messages
        else:
            html["dialog"] = ""
        if store.share:
            html = {name: store.share.discreet(text) for name, text in html.items()}
            for notice in filter(None, (message.get("notice") for message in messages)):
                notice["text"] = store.share.discreet(notice["text"])
        self._surface.fill(html, self._status() | {"busy": busy, "focused": focused})
        for message in messages:
            self._surface.tell(message)
        return True

    def _draw(self, html: dict[str, str]) -> None:
        page = self._alone or self._store.shown_page
        if page is not self._page:  # The pages share the bars.
            self._page, self._outdated = page, set(self._views)
        views = [view for view in self._views if view.page in (None, page) and view in self._outdated]
        drawn: dict[str, Plotted] = {}
        for view in views:
            parts = view.draw()
            html |= parts.html
            drawn |= parts.plots
        self._outdated -= set(views)
        self._plots.draw(drawn, {name: make for view in views for name, make in view.plots})

    def _attach(self, plots: list[Plot]) -> None:
        self._surface.figures = plots
        self._pacer.answer()

    def _status(self) -> dict[str, Any]:
        store, page = self._store, self._page or self._store.page
        title = store.debug.state.moment.trace.problem.name if page is Page.DEBUG else str(page).title()
        return {
            "serial": time.monotonic(),
            "key": self._key,
            "page": str(page),
            "title": f"{title} – zonoscope",
            "address": getattr(store, "address", None),
            "handled": self._handled,
            "ordered": store.ordered,
            "plots": self._plots.framings(),
        }
