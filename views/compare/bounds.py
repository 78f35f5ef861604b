"""The bound that each run has proved, against its fixes or against the time that they took."""

from collections.abc import Sequence

import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ..axis import Axis
from ..drawing import Drawing, Ink, Line, stairs
from .run import Run
from .series import add_letters, add_series


def bounds(runs: Sequence[Run], by_time: bool) -> Drawing:
    curves = {
        index: run.steps[:, [int(by_time), 2]]
        for index, run in enumerate(runs)
        if run.snapshot.bound > -np.inf
    }
    spent, levels = np.vstack([np.zeros((1, 2)), *curves.values()]).T
    levels = levels[np.isfinite(levels)]
    halfway = (float(curve[len(curve) // 2, 0]) for curve in curves.values())
    across = Axis.suiting(spent, min(filter(None, halfway), default=0), 1e-3 if by_time else 1)
    up = Axis.suiting(levels, float(np.median(np.abs(levels))))
    heights = up.place(levels)
    _, _, bottom, top = Frame.around(np.array([[0.0, heights.min()], [0.0, heights.max()]]), 0.14)
    last = float(across.place(spent).max()) or 1.0
    frame = Frame(-0.04 * last, 1.1 * last, bottom, top)
    names = across.name("seconds spent on fixes" if by_time else "fixes"), up.name("proved bound")
    drawing = Drawing(frame, *names, ticks=(across.labels, up.labels))
    drawing.add(Line(np.array([[frame.left, up.zero], [frame.right, up.zero]]), Ink.MUTED, 1, dashed=True))
    ends = []
    for index, curve in curves.items():
        points = stairs(across.place(curve[:, 0]), up.place(curve[:, 1]).clip(bottom, top))
        add_series(drawing, index, runs[index].label, points)
        ends.append((index, points[-1], (points[-1] - (0, bottom)) / (last, top - bottom)))
    add_letters(drawing, ends)
    return drawing
