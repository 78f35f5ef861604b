"""A ReLU in its parallelogram, and how the parallelogram's height depends on the slope."""

from dataclasses import replace

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.sketches.relu import ReluSketch
from ..drawing import Area, Dots, Drawing, Ink, Line, Text
from ..numbers import brief, span
from .board import Handle, board, sketchpad

STRIDE, SLOPE_STRIDE = 0.1, 0.01


def relu_pad(sketch: ReluSketch, reach: float) -> h.Element:
    """A sketch with a chosen slope gets a second board, on which to choose it."""
    slope, offset, noise = sketch.relaxed
    outputs = sketch.corners[:, 1]
    line = "x" if slope == 1 else f"{brief(slope)}x" if slope else ""
    formula = f"{line}{' + ' * bool(line)}{brief(offset)} ± {brief(noise)}" if noise else line or "0"
    readings = [
        ("input range", span(sketch.lower, sketch.upper)),
        ("stands for the ReLU", f"y = {formula}"),
        ("height", brief(sketch.height)),
        ("real outputs", span(max(sketch.lower, 0), max(sketch.upper, 0))),
        ("outputs it allows", span(float(outputs.min()), float(outputs.max()))),
    ]
    boards = [_relu_board(sketch, reach), None if sketch.chosen is None else _slope_board(sketch, reach)]
    return sketchpad(boards, readings)


def _relu_board(sketch: ReluSketch, reach: float) -> h.Element:
    edge = 1.1 * reach
    drawing = Drawing(Frame(-edge, edge, -edge, edge), "x (before the ReLU)", "y (after)")
    rail = -0.92 * reach
    if sketch.unstable:
        drawing.add(Area((sketch.corners,), Ink.ABSTRACTION, 0.16), "parallelogram")
        drawing.add(Line.around(sketch.corners, Ink.ABSTRACTION, 2.4))
    else:
        drawing.add(Line(sketch.corners[:2], Ink.ABSTRACTION, 9), "exact on its range")
    drawing.add(Line(np.array([[-edge, 0], [0, 0], [edge, edge]]), Ink.REAL, 2.2), "true ReLU")
    drawing.add(Line(np.array([[sketch.lower, rail], [sketch.upper, rail]]), Ink.MUTED, 4), "input range")
    for (x, y), name, side in zip(sketch.corners[:2], "lu", (-1, 1), strict=True):
        drawing.add(Line(np.array([[x, rail], [x, y]]), Ink.MUTED, 1.2, dashed=True))
        drawing.add(Text(x, rail, name, Ink.REAL, "center", (14 * side, 14)))
    handles = [
        Handle("lower", "The lower end, l", sketch.lower, rail, STRIDE),
        Handle("upper", "The upper end, u", sketch.upper, rail, STRIDE),
    ]
    phase = "undecided" if sketch.unstable else "active" if sketch.upper > 0 else "inactive"
    return board("A ReLU on a range", drawing, handles, phase)


def _slope_board(sketch: ReluSketch, reach: float) -> h.Element:
    drawing = Drawing(Frame(-0.08, 1.08, -0.1 * reach, 1.1 * reach), "slope", "height of the parallelogram")
    # The height is the greater of two linear functions, which meet at DeepZ's slope.
    slopes = 0.0, sketch.deepz[0], 1.0
    curve = np.array([[slope, replace(sketch, chosen=slope).height] for slope in slopes])
    drawing.add(Line(curve, Ink.ABSTRACTION, 2.4), "height")
    if not sketch.unstable:
        drawing.add(Text(0.5, 0.5 * reach, "A decided ReLU is exact.", Ink.MUTED, "center"))
    elif sketch.chosen is not None and abs(sketch.chosen - slopes[1]) < 2 * SLOPE_STRIDE:
        drawing.add(Dots(curve[1:2], Ink.ABSTRACTION, 5))
        drawing.add(Text(curve[1, 0], curve[1, 1], "DeepZ", Ink.ABSTRACTION, "center", (0, -24)))
    handle = Handle("slope", "The slope", sketch.chosen or 0.0, sketch.height, SLOPE_STRIDE)
    return board("Its height, by slope", drawing, [handle], f"slope {brief(handle.x)}")
