"""One neuron's activation, with the linear bounds that stand for it."""

import numpy as np

from ...engine.diagnosis.projection.neuron import NeuronPicture
from ...engine.graph.network import Neuron
from ..drawing import Area, Dots, Drawing, Ink, Line, Text
from ..numbers import brief
from .models.node import SelectedNode

_FOOT = 0.35
"""The share of a short plot that words at its foot can cover. A witness there has its words at the top."""


def activation(scene: SelectedNode, picture: NeuronPicture) -> Drawing:
    (layer, position), frame, names = picture.neuron, picture.frame, scene.names
    kind = scene.network.activations[layer].name
    before, after = names.neuron(picture.neuron), names.neuron(Neuron(layer + 1, position))
    drawing = Drawing(frame, f"{before} (before)", f"{after} (after)")
    # Where the witness violates the property even with this neuron's true output, a band would say nothing.
    true = float(np.interp(picture.witness[0], *picture.curve.T)) if picture.witness is not None else 0.0
    decisive = not any(low <= true <= high for low, high in picture.violating)
    for low, high in picture.violating if decisive else ():
        band = np.array([[frame.left, low], [frame.right, low], [frame.right, high], [frame.left, high]])
        meaning = "leads to a violation" + (
            ", others as in the witness" if scene.network.size(layer) > 2 else ""
        )
        drawing.add(Area((band,), Ink.VIOLATION, 0.13), meaning)
    if picture.noise:
        shape = "its two bounds" if picture.floor else "parallelogram" if picture.slope else "box"
        drawing.add(Area((picture.parallelogram,), Ink.ABSTRACTION, 0.16), shape)
        drawing.add(Line.around(picture.parallelogram, Ink.ABSTRACTION))
    else:
        drawing.add(Line(picture.parallelogram[:2], Ink.ABSTRACTION, 6), "its range here")
    drawing.add(Line(picture.curve, Ink.REAL, 1.8), f"true {kind}")
    drawing.add(Text(frame.left, frame.top, _formula(scene, picture), Ink.ABSTRACTION, shift=(8, -10)))

    if picture.witness is not None:
        x, y = picture.witness
        drawing.add(Dots(picture.witness[None], Ink.VIOLATION, 10), "witness")
        if abs(y - true) > 0.04 * (frame.top - frame.bottom):
            drawing.add(Line(np.array([[x, y], [x, true]]), Ink.VIOLATION, 1.3, dashed=True))
            text = f"witness: {brief(y, picture.noise)}, not {brief(true, picture.noise)}"
            if y < frame.bottom + _FOOT * (frame.top - frame.bottom):
                drawing.add(Text(frame.left, frame.top, text, Ink.VIOLATION, shift=(8, -27)))
            else:
                drawing.add(Text(frame.right, frame.bottom, text, Ink.VIOLATION, "right", (-8, 11)))
    return drawing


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
    if picture.noise:
        offset = f"{'−' if picture.offset < 0 else '+'} {brief(abs(picture.offset), width)}"
        if not picture.slope:
            return f"y = {brief(picture.offset, width)} ± {brief(picture.noise)}"
        return f"y = {brief(picture.slope)}x {offset} ± {brief(picture.noise)}"
    split = any(side.neuron == picture.neuron for side in scene.sub.splits)
    line = (
        "x" if picture.slope == 1 else f"{brief(picture.slope)}x" if picture.slope else brief(picture.offset)
    )
    return f"{'split' if split else 'decided'}, so exact: y = {line}"
