"""The whole app, or any of its views, as Panel objects. In a notebook they use the kernel's connection."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import param
from panel.viewable import Viewable, Viewer

from ...engine.errors import InputError
from ...engine.evaluation.record import Evaluation
from ...engine.evaluation.storage import SUFFIX, load_evaluation
from ...engine.formats.files import AnyPath
from ...engine.search.options import Tactic
from ...engine.search.stepping import Run
from ...engine.search.verify import Result
from ...engine.tiler.storage import load_tiling
from ...sample_models.catalogue import SAMPLES
from ...sample_models.scenes import described_scene
from ..components.embedded import Embedded
from ..components.view import View
from ..pages.debug.views import DEBUG_VIEWS
from ..pages.tiler.state import TilerStart
from ..pages.tiler.views import HeatmapView, TileView
from ..server.background import BackgroundServer
from ..server.registry import StoreRegistry
from ..session.pages import Page
from ..session.recovery import Recovery
from ..shell.frame import app_frame, app_views
from ..shell.store import AppStore, StoreStart
from .offline import load_panel
from .sources import Source, opening

_VIEWS: dict[str, type[View[Any]]] = {**DEBUG_VIEWS, "heatmap": HeatmapView, "tile": TileView}


class Debugger(Viewer):
    """It works on a copy of the source's trace, until `close` or the end of the process."""

    node = param.Integer(default=0, constant=True, doc="The selected sub-problem.")
    fixes = param.Integer(default=0, constant=True, doc="How many fixes are on screen.")
    verdict = param.String(default="unknown", constant=True, doc="After those fixes.")

    def __init__(self, source: Source | Evaluation | AnyPath, tactic: Tactic | None = None) -> None:
        """A path is that of an evaluation or of a result of Tiler."""
        super().__init__()
        self._start = _start(source, tactic)
        self._stores, self._closed = _Stores(self._start), False
        self._server: BackgroundServer | None = None
        load_panel()

    def view(self, name: str, **layout: Any) -> Viewer:
        """One view, which follows every other of this debugger. `layout` has Panel's options of size."""
        if name not in _VIEWS:
            raise InputError(f"there is no view {name!r}: expected one of {', '.join(_VIEWS)}")
        return _VIEWS[name](self._store, **layout)

    @property
    def result(self) -> Result:
        """The work that changed last, as far as it is on screen."""
        moment = self._stores.latest
        found = Run(moment.trace.prefix(moment.cursor)).result
        return replace(found, computed=not moment.unchecked)

    @cached_property
    def url(self) -> str:
        """Of the app on a port of its own, which is opened only now. A tab there has a copy of the work."""
        self._check_open()
        self._server = BackgroundServer(self._stores)
        return self._server.url

    def close(self) -> None:
        self._closed = True
        if self._server:
            self._server.close()
        if self._stores.embedded:
            self._stores.embedded.close(wait=5)

    def __panel__(self) -> Viewable:
        store = self._store
        return Embedded(store, app_views(store), app_frame(), None, (1240, 740), sizing_mode="stretch_width")

    def __repr__(self) -> str:
        return f"<zonoscope debugger{', closed' * self._closed}>"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return None if self._closed else super()._repr_mimebundle_(include, exclude)

    @property
    def _store(self) -> AppStore:
        """Work begins when something is first shown."""
        self._check_open()
        if self._stores.embedded is None:
            self._stores.embedded = self._stores.new_store(None)
            self._stores.embedded.param.watch(self._follow, "revision")
        return self._stores.embedded

    def _follow(self, event: Any) -> None:
        state = event.obj.state
        with param.parameterized.edit_constant(self):
            self.param.update(
                node=state.selection.node, fixes=state.moment.cursor, verdict=state.snapshot.verdict.value
            )

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("this debugger is closed")


class _Stores(StoreRegistry):
    """The notebook's store, and those of the tabs at its URL."""

    def __init__(self, start: StoreStart) -> None:
        super().__init__(start, Recovery())
        self.latest = start.moment
        self.embedded: AppStore | None = None

    def new_store(self, twin: AppStore | None) -> AppStore:
        store = super().new_store(twin or self.embedded)
        self.latest = seen = store.debug.state.moment

        def notice() -> None:
            nonlocal seen
            if (moment := store.debug.state.moment) is not seen:
                self.latest = seen = moment

        store.listeners.add(notice)
        return store


def _start(source: Source | Evaluation | AnyPath, tactic: Tactic | None) -> StoreStart:
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == SUFFIX:
        source = load_evaluation(source)
    if isinstance(source, Evaluation):
        return replace(_start(SAMPLES[0].problem(), tactic), page=Page.EVALUATE, evaluation=source)
    if not isinstance(source, str | os.PathLike):
        moment, usual = opening(source)
        return StoreStart(moment, tactic or usual)
    result = load_tiling(source)
    tiler = TilerStart(described_scene(result.scene, None), result.network, result, result.network_name)
    return replace(_start(SAMPLES[0].problem(), tactic), page=Page.TILER, tiler=tiler)
