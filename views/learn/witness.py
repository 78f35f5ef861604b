"""A point that a person moves: in the input box, in each parallelogram, and where it ends."""

import htpy as h
import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.graph.network import Neuron
from ...engine.sketches.witness import Execution, WitnessSketch
from ..claim import margin_of
from ..drawing import Area, Dots, Drawing, Ink, Line
from ..names import Names, abstraction
from ..numbers import brief
from .board import NARROW, SQUARE, Handle, board, sketchpad

_STRIDES = 20
"""Key presses that cross a range."""


def witness_pad(sketch: WitnessSketch, point: Execution) -> h.Element:
    names, values = Names(sketch.problem), point.values
    loose = [_neuron_board(sketch, names, point, k) for k in range(len(sketch.loose))]
    readings: list[tuple[h.Node, h.Node]] = [
        (f"in {abstraction(layer)}", f"({', '.join(brief(value, 1) for value in values[layer].tolist())})")
        for layer in range(len(values))
        if len(values[layer]) <= 3
    ]
    margin = h.span(class_="bad" if point.violates else "good")[
        "✕ " if point.violates else "✓ ", brief(point.margin, 1)
    ]
    name = f"margin {margin_of(names, sketch.goal, 0)}" if len(sketch.goal.rows) == 1 else "margin"
    boards = [_input_board(sketch, point), *loose, _output_board(sketch, point)]
    return sketchpad(boards, [*readings, (name, margin)])


def _input_board(sketch: WitnessSketch, point: Execution) -> h.Element:
    box = sketch.inputs.polygon
    drawing = Drawing(Frame.around(box, 0.14), "x₀", "x₁")
    drawing.add(Area((box,), Ink.ABSTRACTION, 0.16), "input box")
    drawing.add(Line.around(box, Ink.ABSTRACTION, 2.4))
    x, y = point.values[0].tolist()
    handle = Handle("input", "The input", x, y, float(np.ptp(box, axis=0).min()) / _STRIDES)
    return board("An input", drawing, [handle], size=NARROW if sketch.loose else SQUARE)


def _neuron_board(sketch: WitnessSketch, names: Names, point: Execution, loose: int) -> h.Element:
    picture = sketch.loose[loose]
    layer, position = picture.neuron
    kind, name = sketch.problem.network.activations[layer].name, names.neuron(picture.neuron)
    after = names.neuron(Neuron(layer + 1, position))
    drawing = Drawing(picture.frame, f"{name} (before)", f"{after} (after)")
    x, y = float(point.values[layer][position]), float(point.values[layer + 1][position])
    middle = picture.slope * x + picture.offset
    drawing.add(Area((picture.parallelogram,), Ink.ABSTRACTION, 0.16), "parallelogram")
    drawing.add(Line.around(picture.parallelogram, Ink.ABSTRACTION, 2.4))
    for piece in picture.curve:
        drawing.add(Line(piece, Ink.REAL, 2.2), f"true {kind}")
    drawing.add(Line(np.array([[x, middle - picture.noise], [x, middle + picture.noise]]), Ink.MUTED, 3))
    handle = Handle(f"output{loose}", f"The output of the {kind}", x, y, 2 * picture.noise / _STRIDES)
    return board(f"The {kind} on {name}", drawing, [handle], size=NARROW)


def _output_board(sketch: WitnessSketch, point: Execution) -> h.Element:
    picture = sketch.outputs
    drawing = Drawing(picture.frame, "y₀", "y₁")
    if picture.unsafe:
        drawing.add(Area(picture.unsafe.patch.rings, Ink.VIOLATION, 0.16), "violation")
    drawing.add(Area((picture.polygon,), Ink.ABSTRACTION, 0.16))
    drawing.add(Line.around(picture.polygon, Ink.ABSTRACTION, 2.4), "last zonotope")
    kind = "witness" if sketch.layer else "counterexample"
    ink, meaning = (Ink.VIOLATION, kind) if point.violates else (Ink.REAL, "your point")
    drawing.add(Dots(point.values[-1][None], ink, 13), meaning)
    return board("Where it ends", drawing, size=NARROW if sketch.loose else SQUARE)
