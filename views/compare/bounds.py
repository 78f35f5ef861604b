"""The bound that each run has proved, against its fixes or against the time that they took."""

from collections.abc import Sequence

import numpy as np

from ...engine.projection.regions import Frame
from ..drawing import Drawing, Ink, Line
from .run import Run
from .series import add_letters, add_series


def bounds(runs: Sequence[Run], by_time: bool) -> Drawing:
    """Thinned steps hold the earlier, lower bound, so they never show more than was proved."""
    curves = {
        index: run.steps[:, [int(by_time), 2]] for index, run in enumerate(runs) if run.stage.bound > -np.inf
    }
    points = np.vstack([np.zeros((1, 2)), *curves.values()])
    levels = points[np.isfinite(points[:, 1]), 1]
    _, _, bottom, top = Frame.around(np.array([[0.0, levels.min()], [0.0, levels.max()]]), 0.1)
    last = float(points[:, 0].max()) or 1.0
    frame = Frame(-0.04 * last, 1.1 * last, bottom, top)
    drawing = Drawing(frame, "seconds spent on fixes" if by_time else "fixes", "proved bound")
    drawing.add(Line(np.array([[frame.left, 0], [frame.right, 0]]), Ink.MUTED, 1, dashed=True))
    ends = []
    for index, curve in curves.items():
        across, up = curve[:, 0], curve[:, 1].clip(bottom, top)
        stairs = np.column_stack([across.repeat(2)[1:], up.repeat(2)[:-1]])
        add_series(drawing, index, runs[index].label, stairs)
        ends.append((index, stairs[-1], (stairs[-1] - (0, bottom)) / (last, top - bottom)))
    add_letters(drawing, ends)
    return drawing
