"""The costly parts of the Tiler page, worked out away from the server's thread and kept while they apply."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import htpy as h
import numpy as np

from ....engine.tiler.detector import Detector
from ....engine.tiler.guard import guarded
from ....engine.tiler.region import Region
from ....engine.tiler.regions import with_regions
from ....engine.tiler.scene import Scene, single
from ....engine.tiler.tiles import Status, Tiles
from ....engine.tiler.tiling import Tiling
from ....views.drawing import Drawing
from ....views.tiler.detection import detection
from ....views.tiler.distribution import Distribution, histogram, trusted_region
from ....views.tiler.heatmap import Heatmap, Layer, heatmap, layers, markers, side_by_side
from ....views.tiler.regions import outlines
from ....views.tiler.tile import Appearance, tile_card
from ....views.tiler.window import worst_tile
from .frame import MAPS, TRUSTED
from .state import TilerState

T = TypeVar("T")


class Memo:
    """The last result of each kind of work, with what it was made from."""

    def __init__(self) -> None:
        self._last: dict[Hashable, tuple[tuple[object, ...], Any]] = {}

    def __call__(self, kind: Hashable, inputs: tuple[object, ...], compute: Callable[[], T]) -> T:
        if kind not in self._last or self._last[kind][0] != inputs:
            self._last[kind] = inputs, compute()
        value: T = self._last[kind][1]
        return value


@dataclass(frozen=True, eq=False)
class Painting:
    state: TilerState
    maps: list[Heatmap]
    trusted: Heatmap
    markers: dict[str, Drawing]
    """By the name of their map."""
    regions: list[Region] | None
    """Those of the output on show, once the map has settled."""
    histogram: Drawing
    tolerance: float
    tolerance_range: tuple[float, float]
    worst: Tiles | None
    tile: Tiles | None
    """The selected tile, as one row."""
    card: h.Node

    def map_parts(self, names: Sequence[str]) -> tuple[dict[str, h.Node], dict[str, Drawing | None]]:
        """The heading, the legend and the drawing of each of those maps. A scene may lack the last ones."""
        maps, state = dict(zip(MAPS, self.maps, strict=False)) | {TRUSTED: self.trusted}, self.state
        across, up = (state.tiling.scene.variables[axis].labels for axis in state.window.axes)
        html: dict[str, h.Node] = {f"{name}-{part}": None for name in names for part in ("heading", "legend")}
        drawings: dict[str, Drawing | None] = dict.fromkeys(names)
        for name in filter(maps.get, names):
            html |= {f"{name}-heading": maps[name].heading, f"{name}-legend": maps[name].legend}
            drawings[name] = replace(
                self.markers[name], raster=replace(maps[name].raster, fit=state.fits), ticks=(across, up)
            )
        return html, drawings


def paint(
    state: TilerState, trusted_size: tuple[int, int], memo: Memo, beside: Tiling | None = None
) -> Painting:
    tiling, output, window = state.tiling, state.output, state.window
    shown = layers(tiling) if beside is None else [layers(tiling)[state.compared]] * 2

    def drawn() -> list[Heatmap]:
        if beside is None:
            return [heatmap(tiling, layer, output, window) for layer in shown]
        return side_by_side([(state.beside, beside), (state.label, tiling)], shown[0], output, window)

    maps = memo("maps", (tiling, output, window, beside, shown), drawn)
    distribution = memo("distribution", (tiling, output), lambda: Distribution.of(tiling, output))
    tolerance = 0.0 if tiling.scene.classes else state.tolerances.get(output, distribution.usual_tolerance())
    small = replace(window, size=trusted_size)
    trusted = memo(
        "trusted",
        (distribution, tolerance, small),
        lambda: trusted_region(tiling, distribution, tolerance, small),
    )

    worst, seen = (
        memo(
            layer,
            (tiling, output, window.fixed),
            partial(worst_tile, tiling, output, window, layer is Layer.SAMPLED),
        )
        for layer in (Layer.BOUND, Layer.SAMPLED)
    )
    chosen = memo("chosen", (tiling, state.selected), lambda: _holding(state)) if state.selected else None
    first = seen if state.levelled else worst
    worst_row, seen_row, row = (
        None if index is None else tiling.row(index)
        for index in (worst, seen, first if chosen is None else chosen)
    )
    card = None
    if row is not None:
        card = tile_card(
            tiling.scene, row, output, _appearance(state.scene, row, output) if state.scene else None
        )
    regions = None
    if state.settled and not state.for_lesson:
        explained = memo("regions", (tiling,), lambda: with_regions(tiling, state.scene))
        regions = [region for region in explained.regions if region.output == output]

    highest = "highest" if state.levelled else "worst"

    def marked(layer: Layer) -> Drawing:
        """The worst of the sampled errors need not be where the worst bound is."""
        tile, word = (seen_row, "worst seen") if layer is Layer.SAMPLED else (worst_row, highest)
        return markers(tiling, window, tile, row, word)

    marks = dict(zip(MAPS, map(marked, shown), strict=False)) | {TRUSTED: marked(Layer.BOUND)}
    if regions:  # The first stands for the worst tile seen.
        name = MAPS[1 if beside else 0 if tiling.scene.classes else shown.index(Layer.SAMPLED)]
        marks[name] = markers(tiling, window, None, row, "")
        marks[name].marks.extend(outlines(tiling.scene, regions, window))
    if beside is not None:
        marks[MAPS[0]] = markers(beside, window, None, None, "")
    return Painting(
        state,
        maps,
        trusted,
        marks,
        regions,
        histogram(tiling, output, distribution, tolerance),
        tolerance,
        distribution.tolerance_range(),
        seen_row if state.levelled else worst_row,
        row,
        card,
    )


def _holding(state: TilerState) -> int | None:
    tiling, point = state.tiling, np.array(state.selected)
    holds = ((tiling.low <= point) & (point <= tiling.high)).all(axis=1) & (tiling.status != Status.PENDING)
    return int(holds.argmax()) if holds.any() else None


def _appearance(scene: Scene, tile: Tiles, output: int) -> Appearance:
    scene, witness = guarded(scene), tile.witness[output]
    observed = scene.observe((witness if np.isfinite(witness).all() else tile.low)[None])[0]
    if not scene.certified:
        return Appearance(observed, None)
    lower, upper = scene.enclose(tile.low[None], tile.high[None])
    return Appearance(observed, (lower[0], upper[0]))


class Finding(NamedTuple):
    legal: bool
    card: h.Node


def detect(state: TilerState, scene: Scene, memo: Memo) -> Finding:
    """The legal-input check of the state's probe."""
    tiling, probe = state.tiling, state.probe
    bounds = None if tiling.plan.correlated else tiling.bound
    detector = memo(
        "detector",
        (tiling,),
        lambda: Detector(guarded(scene), tiling.network, tiling.low, tiling.high, bounds),
    )
    observation = probe.upload
    if observation is None:
        for name, value in probe.variations.items():
            scene = scene.varied(name, value)
        noise = np.random.default_rng(0).uniform(-probe.noise, probe.noise, (1, scene.inputs))
        observation = single(guarded(scene).observe_noisy(np.array([probe.state]), noise)[0])
    found, observed = detector.check(observation), None if probe.upload is not None else probe.state
    return Finding(found.legal, detection(tiling, observation, found, state.window.axes, observed))
