"""The views of the Tiler page."""

from functools import partial

import htpy as h
import param

from ....views.drawing import Area
from ....views.markup import heading
from ....views.tiler.cost import cost
from ....views.tiler.sweep import sweep
from ....views.tiler.verdict import advice, verdict
from ...components.parts import Parts
from ...components.plots import Chart
from ...components.view import View
from ...session.pages import Page
from . import controls
from .frame import MAPS, MAPS_CARD, TILE_CARD, TRUSTED
from .state import TilerState
from .store import TilerStore


class TilerView(View[TilerStore]):
    page = Page.TILER

    def _awaited(self, *plots: str) -> dict[str, str]:
        return dict.fromkeys(plots, "Starting…" if self.store.tiler().busy else "Choose a scene.")


class RunView(TilerView):
    @param.depends("store.map", "store.revision")
    def draw(self) -> Parts:
        tiler, state = self.store.tiler(), self.store.map
        return Parts.of(
            {
                "title": controls.title(tiler),
                "verdict": verdict(state.tiling, state.recorded) if state else None,
                "activity": [h.span(".spinner"), f"{tiler.activity}…"] if tiler.running else None,
                "controls": controls.run_form(state, tiler.running, tiler.resets) if state else None,
            }
        )


class HeatmapView(TilerView):
    frame, size = MAPS_CARD, (740, 420)
    plots = tuple((name, Chart) for name in MAPS)

    @param.depends("store.map", "store.painting")
    def draw(self) -> Parts:
        tiler, state, painting = self.store.tiler(), self.store.map, self.store.painting
        if state is None or painting is None:
            first = "Getting the first map ready. After an install this takes some seconds more, to compile."
            return Parts.of(
                {"advice": [h.span(".spinner"), first] if tiler.busy else None}, self._awaited(*MAPS)
            )
        html, drawings = painting.map_parts(MAPS)
        words = advice(state.tiling, tiler.running, state.scene is not None, self._cost(state))
        html["comparison"] = controls.comparison(state, () if state.for_lesson else tiler.comparable(state))
        return Parts.of(html | {"maps-controls": controls.map_controls(state), "advice": words}, drawings)

    def _cost(self, state: TilerState) -> h.Node:
        tiler = self.store.tiler()
        if (estimate := tiler.estimate) is None or estimate.tiling is not state.tiling:
            return None
        if estimate.forecast is None and not tiler.busy:  # It was stopped.
            return None
        return cost(estimate.forecast, state.trial(estimate.plan, False))


class ToleranceView(TilerView):
    """The distribution of the bounds, and the region that keeps to a tolerance."""

    plots = ("distribution", partial(Chart, data=Area)), (TRUSTED, Chart)

    @param.depends("store.map", "store.painting")
    def draw(self) -> Parts:
        state, painting = self.store.map, self.store.painting
        if state is None or painting is None:
            return Parts.of({}, self._awaited("distribution", TRUSTED))
        html, drawings = painting.map_parts([TRUSTED])
        caveat = None if state.tiling.scene.certified else "not certified"
        html["distribution-heading"] = heading("Distribution", caveat)
        html["tolerance"] = controls.tolerance(state, painting, self.store.tiler().resets)
        return Parts.of(html, drawings | {"distribution": painting.histogram})


class SweepView(TilerView):
    @param.depends("store.map")
    def draw(self) -> Parts:
        if (state := self.store.map) is None:
            return Parts.of({})
        runs = sweep(state.tiling.scene, state.trials, state.output, (state.tiling.plan, state.recorded))
        return Parts.of({"sweep-heading": controls.sweep_heading(state), "sweep": runs})


class TileView(TilerView):
    """The selected tile, the worst regions, and the check of an input."""

    frame, size = TILE_CARD, (340, 680)

    @param.depends("store.map", "store.painting", "store.finding")
    def draw(self) -> Parts:
        store, resets = self.store, self.store.tiler().resets
        if store.map is None or store.painting is None:
            return Parts.of({})
        tile = controls.tile_panel(store.painting, resets)
        detector = controls.detector_panel(store.map, store.finding.card if store.finding else None, resets)
        return Parts.of(
            {"tile": tile, "regions": controls.regions_panel(store.painting), "detector": detector}
        )


TILER_VIEWS = RunView, HeatmapView, ToleranceView, SweepView, TileView
