"""A zonotope with its generators, and what an affine step makes of it and of its box."""

from collections.abc import Sequence

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.sketches.generators import GeneratorSketch, Shape
from ..drawing import Area, Dots, Drawing, Ink, Line, Text
from ..numbers import brief, count, span, subscript
from .board import Handle, board, sketchpad

STRIDE = 0.1


def generator_pad(sketch: GeneratorSketch, reach: float, zonotopes: bool, stepped: bool) -> h.Element:
    """Without `zonotopes` the set is spoken of as a box, and its image is only sampled."""
    frame, before, after = Frame(-reach, reach, -reach, reach), sketch.before, sketch.after
    left = Drawing(frame, "x₀", "x₁")
    _add_shapes(left, before, before.box, zonotopes, "its box" if zonotopes else "the box")
    boards = [board("Before" if stepped else "A zonotope", left, _add_generators(left, sketch, zonotopes))]
    readings: list[tuple[h.Node, h.Node]] = []
    if zonotopes and not stepped:
        readings += [("centre", _pair(sketch.centre))]
        readings += [(f"g{subscript(k)}", _pair(each)) for k, each in enumerate(sketch.generators)]
        readings += [("its area", brief(before.area, 1)), ("its box's area", brief(before.box.area, 1))]
    if stepped:
        edge = max(reach, 1.05 * float(np.abs(sketch.intervals.outline).max(initial=0)))
        right = Drawing(Frame(-edge, edge, -edge, edge), "y₀", "y₁")
        _add_shapes(right, after, sketch.intervals, zonotopes, "what intervals keep")
        title = "After the affine step" if sketch.repeats == 1 else f"After {count(sketch.repeats, 'step')}"
        boards.append(board(title, right))
        readings += [
            ("each step" if sketch.repeats > 1 else "the step", _formulas(sketch)),
            ("intervals before", _ranges("x", before)),
            ("intervals after", _ranges("y", sketch.intervals)),
            ("area really reached", brief(after.area, 1)),
            ("area of the intervals", brief(sketch.intervals.area, 1)),
        ]
    return sketchpad(boards, readings)


def _add_shapes(drawing: Drawing, shape: Shape, box: Shape, zonotope: bool, meaning: str) -> None:
    drawing.add(Line.around(box.outline, Ink.ABSTRACTION, 2, dashed=True), meaning)
    if zonotope:
        drawing.add(Area((shape.outline,), Ink.ABSTRACTION, 0.16), "zonotope")
        drawing.add(Line.around(shape.outline, Ink.ABSTRACTION, 2.4))
    drawing.add(Dots(shape.points, Ink.REAL, 2.6, opacity=0.55), "real points")


def _add_generators(drawing: Drawing, sketch: GeneratorSketch, named: bool) -> list[Handle]:
    centre, handles = np.array(sketch.centre, float), []
    for k, generator in enumerate(sketch.generators):
        x, y = tip = centre + generator
        meaning = f"Generator {k}" if named else f"The upper end of x{subscript(k)}"
        handles.append(Handle(f"generator{k}", meaning, x, y, STRIDE))
        if named:
            drawing.add(Line(np.array([centre, tip]), Ink.ABSTRACTION, 5), "generator")
            away = 22 * np.array(generator) / (np.hypot(*generator) or 1)
            drawing.add(Text(x, y, f"g{subscript(k)}", Ink.REAL, "center", (away[0], away[1])))
    if named:
        drawing.add(Text(*sketch.centre, "centre", Ink.REAL, "right", (-16, -14)))
    return [Handle("centre", "The centre", *sketch.centre, STRIDE)] * named + handles


def _pair(pair: Sequence[float]) -> str:
    return f"({brief(pair[0], 1)}, {brief(pair[1], 1)})"


def _ranges(letter: str, shape: Shape) -> h.Node:
    ends = zip(shape.lower.round(9).tolist(), shape.upper.round(9).tolist(), strict=True)
    return [h.div[f"{letter}{subscript(k)}: {span(low, high)}"] for k, (low, high) in enumerate(ends)]


def _formulas(sketch: GeneratorSketch) -> h.Node:
    def term(value: float, name: str) -> str:
        size = brief(abs(value))
        return f"{'−' if value < 0 else '+'} {'' if name and size == '1' else size}{name}"

    def written(row: Sequence[float]) -> str:
        text = " ".join(term(*it) for it in zip(row, ("x₀", "x₁", ""), strict=True) if abs(it[0]) > 1e-9)
        return text.removeprefix("+ ").replace("− ", "−", text.startswith("−")) or "0"

    return [h.div[f"y{subscript(k)} = {written(row)}"] for k, row in enumerate(np.column_stack(sketch.step))]
