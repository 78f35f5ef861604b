"""The bound that a run has proved as it goes on, and how many rows of a batch are solved in a given time."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np

from ...engine.formats.result_rows import ResultRow
from ...engine.proofs.snapshot import TreeSnapshot
from ..compare.methods import solved_seconds
from ..compare.run import clock

LOOK = {"width": 420, "height": 380, "show_grid": True, "tools": ["hover"]}
_PADDING = (0.05, (0.05, 0.3))
"""With room for a legend above the curves' ends."""


def bound_curve(snapshot: TreeSnapshot, by_time: bool, label: str) -> hv.Curve:
    """A point for the root and one for each fix. A bound that is infinite leaves a gap."""
    bounds, seconds = snapshot.timeline, clock(snapshot)
    across = ("seconds", "seconds spent on fixes") if by_time else "fixes"
    points = seconds if by_time else np.arange(len(bounds)), np.where(np.isfinite(bounds), bounds, np.nan)
    curve = hv.Curve(points, [across], [("bound", "proved bound")], label=label)
    return curve.opts(interpolation="steps-post", padding=_PADDING, **LOOK)


def cactus_curve(rows: Sequence[ResultRow], label: str) -> hv.Curve:
    seconds = solved_seconds(rows)
    names = [("solved", "rows solved")], [("seconds", "seconds allowed for each row")]
    curve = hv.Curve((np.arange(1, len(seconds) + 1), seconds), *names, label=label)
    return curve.opts(logy=bool(len(seconds) and seconds[0] > 0), padding=_PADDING, **LOOK)
