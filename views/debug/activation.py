"""One neuron's activation, with the linear bounds that stand for it."""

import math

import numpy as np

from ...engine.diagnosis.projection.neuron import NeuronPicture
from ...engine.graph.network import Neuron
from ...engine.ops import Rectifier
from ..drawing import Area, Dots, Drawing, Ink, Line, Text
from ..numbers import brief
from .models.focus import Focus
from .models.node import SelectedNode

_FOOT = 0.35
"""The share of a short plot that words at its foot can cover. A witness there has its words at the top."""


def activation(scene: Focus, picture: NeuronPicture) -> Drawing:
    (layer, position), frame, names = picture.neuron, picture.frame, scene.names
    function = scene.network.activations[layer]
    before, after = names.neuron(picture.neuron), names.neuron(Neuron(layer + 1, position))
    height = f"{after} − the middle line" if picture.baseline else f"{after} (after)"
    drawing = Drawing(frame, f"{before} (before)", height)
    # Where the witness violates the property even with this neuron's true output, a band would say nothing.
    decisive = not any(low <= picture.true <= high for low, high in picture.violating)
    for low, high in picture.violating if decisive else ():
        band = np.array([[frame.left, low], [frame.right, low], [frame.right, high], [frame.left, high]])
        meaning = "leads to a violation" + (
            ", others as in the witness" if scene.network.size(layer) > 2 else ""
        )
        drawing.add(Area((band,), Ink.VIOLATION, 0.13), meaning)
    _add_bounds(picture, drawing)
    for piece in picture.curve:
        drawing.add(Line(piece, Ink.REAL, 1.8), f"true {function.name}")
    drawing.add(Dots(picture.jump[1:], Ink.REAL, 7, "ring"))
    drawing.add(Dots(picture.jump[:1], Ink.REAL, 7))
    kinked = isinstance(function, Rectifier)
    if not kinked:
        add_split(scene, picture.neuron, drawing, picture.ceiling)
    if math.isfinite(picture.noise):
        drawing.add(Text(frame.left, frame.top, _formula(scene, picture), Ink.ABSTRACTION, shift=(8, -10)))

    if picture.witness is not None:
        x, y = picture.witness
        ends = picture.placed(np.array([[x, y], [x, picture.true]]))
        drawing.add(Dots(ends[:1], Ink.VIOLATION, 10), "witness")
        if abs(y - picture.true) > 0.04 * (frame.top - frame.bottom):
            drawing.add(Line(ends, Ink.VIOLATION, 1.3, dashed=True))
            text = f"witness: {instead(y, picture.true, picture.noise)}"
            if not kinked or y < frame.bottom + _FOOT * (frame.top - frame.bottom):
                drawing.add(Text(frame.left, frame.top, text, Ink.VIOLATION, shift=(8, -27)))
            else:
                drawing.add(Text(frame.right, frame.bottom, text, Ink.VIOLATION, "right", (-8, 11)))
    return drawing


def _add_bounds(picture: NeuronPicture, drawing: Drawing) -> None:
    corners = picture.placed(picture.parallelogram)
    if not math.isfinite(picture.noise):
        drawing.add(Area((corners,), Ink.ABSTRACTION, 0.16), "its range, with no bound")
    elif picture.noise:
        shape = "its two bounds" if picture.floor else "parallelogram" if picture.slope else "box"
        drawing.add(Area((corners,), Ink.ABSTRACTION, 0.16), shape)
        drawing.add(Line.around(corners, Ink.ABSTRACTION))
    elif picture.lower < picture.upper:
        drawing.add(Line(corners[:2], Ink.ABSTRACTION, 6), "its range here")
    else:
        drawing.add(Dots(corners[:1], Ink.ABSTRACTION, 10), "its one value here")


def add_split(scene: Focus, neuron: Neuron, drawing: Drawing, top: float) -> None:
    """Where the fix in focus divides the neuron on the horizontal axis."""
    if scene.fix and neuron in scene.fix.neurons:
        at, frame = scene.fix.splits[scene.fix.neurons.index(neuron)].at, drawing.frame
        line = Line(np.array([[at, frame.bottom], [at, top]]), Ink.CAUSE, dashed=True)
        drawing.add(line, f"split at {scene.names.split_point(neuron, at)}")


def activation_words(picture: NeuronPicture) -> str | None:
    if picture.baseline:
        return "The two lines lie too close to tell apart, so heights are from the line midway between them."
    return None


def instead(taken: float, true: float, noise: float) -> str:
    """Such as "0.35, not 0.21", with the figures that tell the two apart."""
    if (gap := abs(taken - true)) > 0.1 * max(abs(taken), abs(true)) or not 0 < gap < 1:
        return f"{brief(taken, noise)}, not {brief(true, noise)}"
    places = min(1 - math.floor(math.log10(gap)), 12)
    return f"{taken:.{places}f}, not {true:.{places}f}".replace("-", "−")


def _line(slope: float, offset: float, width: float) -> str:
    rise, shift = {0.0: "", 1.0: "x"}.get(slope, f"{brief(slope)}x"), brief(abs(offset), width)
    if not rise:
        return brief(offset, width)
    return rise if abs(offset) <= 1e-9 * width else f"{rise} {'−' if offset < 0 else '+'} {shift}"


def _formula(scene: SelectedNode, picture: NeuronPicture) -> str:
    width = picture.upper - picture.lower
    if picture.floor:
        ceiling = _line(picture.slope, picture.offset + picture.noise, width)
        return f"{_line(*picture.floor, width)} ≤ y ≤ {ceiling}"
    flat = abs(picture.slope) * max(-picture.lower, picture.upper) < 1e-9 * abs(picture.offset)
    line = _line(0.0 if flat else picture.slope, picture.offset, width)
    if picture.noise:
        return f"y {'≈' if picture.baseline else '='} {line} ± {brief(picture.noise)}"
    split = any(side.neuron == picture.neuron for side in scene.sub.splits)
    return f"{'split' if split else 'decided'}, so exact: y = {line}"
