"""Every part of the Tiler page, from its bench."""

from typing import Any

import htpy as h

from ...views.figure import plot_data
from ...views.markup import heading, note, waiting
from ...views.tiler.heatmap import Heatmap
from ...views.tiler.sweep import sweep
from ..page.parts import Parts
from . import controls
from .bench import TilerBench
from .frame import MAPS, TRUSTED
from .painting import Painting


def draw_tiler(bench: TilerBench) -> Parts:
    state, painting = bench.state, bench.painting
    html: dict[str, h.Node] = {
        "title": controls.title(bench),
        "verdict": controls.verdict(state) if state else None,
        "activity": [h.span(".spinner"), f"{bench.activity}…"] if bench.running else None,
        "controls": controls.run_form(state, bench.running) if state else None,
        "dialog": None,
    }
    if state is None or painting is None:
        words = "Getting the first map ready…" if bench.busy else "Choose a scene."
        html["tile"] = waiting(words) if bench.busy else note(words)
        return Parts.of(html, {name: {"placeholder": words} for name in (*MAPS, TRUSTED, "distribution")})

    tiling = state.tiling
    html |= {
        "maps-controls": controls.map_controls(state),
        "distribution-heading": heading("Distribution", None if tiling.scene.certified else "not certified"),
        "tolerance": controls.tolerance(state, painting),
        "sweep-heading": controls.sweep_heading(state),
        "sweep": sweep(tiling.scene, state.trials, state.output, tiling.plan),
        "tile": controls.tile_panel(painting),
        "detector": controls.detector_panel(state, bench.finding),
    }
    plots = {"distribution": plot_data(painting.histogram)}
    for index, name in enumerate((*MAPS, TRUSTED)):
        shown = (
            painting.trusted
            if name == TRUSTED
            else painting.maps[index]
            if index < len(painting.maps)
            else None
        )
        html[f"{name}-heading"], html[f"{name}-legend"] = (
            (shown.heading, shown.legend) if shown else (None, None)
        )
        plots[name] = _map(shown, painting) if shown else {"hidden": True}
    return Parts.of(html, plots)


def _map(shown: Heatmap, painting: Painting) -> dict[str, Any]:
    """The image covers the frame. The plot moves to that frame only when `fit` changes."""
    return plot_data(painting.markers) | {"image": shown.image, "fit": painting.state.fits}
