"""How the bounds are distributed, and the region whose bound is within a tolerance."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.domains.forms import Array
from ...engine.tiler.tiles import Status
from ...engine.tiler.tiling import Tiling
from ..drawing import Area, Drawing, Ink, Line
from ..markup import heading, key
from .heatmap import BLUE, GREEN, GREY, Heatmap, Layer, coloured, values_of
from .window import Window, error_name

_BINS = 48
TOLERANCE_FIGURES = 3
"""The significant figures to which a chosen tolerance is rounded."""


@dataclass(frozen=True, eq=False)
class Distribution:
    """`shares` of the state space, by volume, lie between consecutive `edges`."""

    values: Array
    edges: Array
    shares: Array

    @staticmethod
    def of(tiling: Tiling, output: int) -> "Distribution":
        values = values_of(tiling, Layer.BOUND if tiling.scene.certified else Layer.SAMPLED, output)
        values = np.where(tiling.status == Status.PENDING, np.nan, values)
        known = np.isfinite(values)
        least, most = float(values[known].min(initial=0)), float(values[known].max(initial=0))
        ends = least, most if most > least else least + 1
        shares, edges = np.histogram(values[known], _BINS, ends, weights=tiling.volume[known])
        return Distribution(values, edges, shares)

    def usual_tolerance(self) -> float:
        """A round figure that about three quarters of the known tiles keep to."""
        edge = self.edges[
            1 + np.searchsorted(self.shares.cumsum(), 0.75 * self.shares.sum()).clip(max=_BINS - 1)
        ]
        return min(float(f"{edge:.2g}"), self.tolerance_range()[1])

    def tolerance_range(self) -> tuple[float, float]:
        """Up to the least tolerance that can be chosen and that every finite value keeps to."""
        upwards = Context(TOLERANCE_FIGURES, ROUND_CEILING)
        return float(self.edges[0]), float(upwards.create_decimal(repr(float(self.edges[-1]))))

    def share_within(self, tiling: Tiling, tolerance: float) -> float:
        return float(tiling.volume[self.values <= tolerance].sum())


def percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{np.floor(share * 1e4 + 1e-6) / 100:g}%"


def histogram(tiling: Tiling, output: int, distribution: Distribution, tolerance: float) -> Drawing:
    scene, edges, heights = tiling.scene, distribution.edges, 100 * distribution.shares
    pad, top = 0.02 * (edges[-1] - edges[0]), 1.08 * float(heights.max()) or 1.0
    what = "bound on" if scene.certified else "sampled"
    name = error_name(scene, output)
    drawing = Drawing(Frame(edges[0] - pad, edges[-1] + pad, 0, top), f"{what} {name}", "% of the space")
    xs, ys = np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
    within = Ink.SAFE if scene.certified else Ink.ABSTRACTION
    drawing.add(Area((np.column_stack([xs.clip(max=tolerance), ys]),), within, 0.7))
    drawing.add(Area((np.column_stack([xs.clip(min=tolerance), ys]),), Ink.MUTED, 0.45))
    drawing.add(Line(np.array([[tolerance, 0], [tolerance, top]]), Ink.REAL, 1.5, dashed=True))
    return drawing


def trusted_region(tiling: Tiling, distribution: Distribution, tolerance: float, window: Window) -> Heatmap:
    """A pixel is trusted only if every computed tile under it is."""
    raster, _ = window.raster(tiling, distribution.values)
    beyond = np.where(np.isnan(raster), np.nan, raster > tolerance)
    certified, share = tiling.scene.certified, percent(distribution.share_within(tiling, tolerance))
    colour, limit = GREEN if certified else BLUE, f"{tolerance:g}".replace("-", "−")
    aside = [h.b[share], " of all states" if certified else ", not certified"]
    hint = "The share is of the whole state space, wherever the map is zoomed or sliced"
    title = heading("Trusted region" if certified else "Within tolerance", h.span(title=hint)[aside])
    hidden = len(tiling.scene.variables) > 2 + len(window.fixed)
    keys = [
        key(colour, f"{'bound' if certified else 'samples'} ≤ {limit}{' in every slice' * hidden}"),
        key(GREY, "not" if hidden else "above"),
    ]
    return Heatmap(coloured(beyond, np.array([colour, GREY])), title, keys)
