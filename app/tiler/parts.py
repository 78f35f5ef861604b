"""Every part of the Tiler page, from its bench."""

from typing import Any

import htpy as h

from ...views.figure import plot_data
from ...views.markup import heading
from ...views.tiler.cost import cost
from ...views.tiler.heatmap import Heatmap
from ...views.tiler.sweep import sweep
from ...views.tiler.verdict import advice, verdict
from ..page.parts import Parts
from ..page.tiler_frame import MAPS, TRUSTED
from . import controls
from .bench import TilerBench
from .painting import Painting
from .state import TilerState


def draw_tiler(bench: TilerBench) -> Parts:
    state, painting, finding, resets = bench.state, bench.painting, bench.finding, bench.resets
    html: dict[str, h.Node] = {
        "title": controls.title(bench),
        "verdict": verdict(state.tiling, state.recorded) if state else None,
        "activity": [h.span(".spinner"), f"{bench.activity}…"] if bench.running else None,
        "controls": controls.run_form(state, bench.running, resets) if state else None,
        "dialog": None,
    }
    if state is None or painting is None:
        words = "Starting…" if bench.busy else "Choose a scene."
        first = "Getting the first map ready. After an install this takes some seconds more, to compile."
        html["advice"] = [h.span(".spinner"), first] if bench.busy else None
        return Parts.of(html, {name: {"placeholder": words} for name in (*MAPS, TRUSTED, "distribution")})

    tiling = state.tiling
    html |= {
        "maps-controls": controls.map_controls(state),
        "advice": advice(tiling, bench.running, state.scene is not None, _cost(bench, state)),
        "distribution-heading": heading("Distribution", None if tiling.scene.certified else "not certified"),
        "tolerance": controls.tolerance(state, painting, resets),
        "sweep-heading": controls.sweep_heading(state),
        "sweep": sweep(tiling.scene, state.trials, state.output, (tiling.plan, state.recorded)),
        "tile": controls.tile_panel(painting, resets),
        "detector": controls.detector_panel(state, finding.card if finding else None, resets),
    }
    plots = {"distribution": plot_data(painting.histogram)}
    maps = dict(zip(MAPS, painting.maps, strict=False)) | {TRUSTED: painting.trusted}
    for name in (*MAPS, TRUSTED):
        shown = maps.get(name)
        html[f"{name}-heading"] = shown.heading if shown else None
        html[f"{name}-legend"] = shown.legend if shown else None
        plots[name] = _map(shown, painting) if shown else {"hidden": True}
    return Parts.of(html, plots)


def _cost(bench: TilerBench, state: TilerState) -> h.Node:
    if (estimate := bench.estimate) is None or estimate.tiling is not state.tiling:
        return None
    if estimate.forecast is None and not bench.busy:  # It was stopped.
        return None
    return cost(estimate.forecast, state.trial(estimate.plan, False))


def _map(shown: Heatmap, painting: Painting) -> dict[str, Any]:
    """The image covers the frame. The plot moves to that frame only when `fit` changes."""
    state, markers = painting.state, painting.seen_markers if shown.sampled else painting.markers
    ticks = [state.tiling.scene.variables[axis].labels for axis in state.window.axes]
    return plot_data(markers) | {"image": shown.image, "fit": state.fits, "ticks": ticks}
