"""The proved bound after each fix, climbing towards the smallest margin seen."""

import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.domains.forms import Array
from ...engine.proofs.snapshot import TreeSnapshot
from ..axis import Axis
from ..drawing import Dots, Drawing, Ink, Line, Text, stairs
from .models.node import BoundedNode

_MOST_STEPS = 400
_FEW_FIXES = 20
"""A run of no more keeps a linear axis."""


def timeline(scene: BoundedNode, whole: TreeSnapshot) -> Drawing:
    """`whole` is the trace to its end; the fixes after the scene's are dashed."""
    now, seen = scene.snapshot.fixes, whole.seen
    bounds = whole.timeline
    finite = [0.0, *bounds[np.isfinite(bounds)][[0, -1]]] if np.isfinite(bounds).any() else [0.0]
    levels = [*finite, seen] if np.isfinite(seen) else finite
    last, midway = max(whole.fixes, 1), abs(float(bounds[len(bounds) // 2]))
    up = (
        Axis.suiting(np.array([*levels, -midway]), midway, most_labels=4)
        if whole.fixes > _FEW_FIXES and np.isfinite(midway)
        else Axis()
    )
    low, high = up.place(np.array([min(levels), max(levels)]))
    if scene.tie and high - low < 1e-6:  # Both are 0 but for rounding.
        low, high = -1.0, 1.0
    _, _, bottom, top = Frame.around(np.array([[0.0, low], [0.0, high]]), 0.2)
    drawing = Drawing(Frame(-0.07 * last, 1.07 * last, bottom, top), ticks=((), up.labels))
    proved, bounds = bounds[now] > 0, up.place(bounds).clip(bottom, top)

    def level(height: float) -> Array:
        return np.column_stack([drawing.frame[:2], up.place(np.full(2, height))])

    drawing.add(Line(level(0), Ink.MUTED, 1, dashed=True))
    if np.isfinite(seen):
        drawing.add(
            Line(level(seen), Ink.REAL if seen > 0 or whole.bound > 0 or scene.tie else Ink.VIOLATION, 1.3),
            "smallest seen",
        )
    drawing.add(Line(_stairs(bounds, 0, now), Ink.ABSTRACTION), up.name("proved"))
    if now < whole.fixes:
        drawing.add(Line(_stairs(bounds, now, whole.fixes), Ink.ABSTRACTION, 1.3, dashed=True))
    drawing.add(Dots(np.array([[now, bounds[now]]]), Ink.SAFE if proved else Ink.ABSTRACTION, 8))
    if not whole.fixes and np.isfinite(whole.bound):
        drawing.add(Text(0, bounds[0], "no fixes yet", Ink.MUTED, shift=(9, 0 if bounds[0] < 0 else -9)))
    return drawing


def _stairs(bounds: Array, first: int, last: int) -> Array:
    fixes = np.unique(np.linspace(first, last, min(last - first + 1, _MOST_STEPS)).round().astype(int))
    return stairs(fixes, bounds[fixes])
