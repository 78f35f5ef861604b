"""One term of a product: the rectangle of its factors' ranges, and how far its tangent plane is off."""

import numpy as np

from ...engine.diagnosis.projection.product import ProductPicture
from ..drawing import Area, Dots, Drawing, Ink, Line, Text
from ..numbers import brief, precise
from .activation import add_split, instead
from .models.focus import Focus

_LABEL = 0.16, 0.09
"""The shares of the frame's width and height that a label keeps clear around it."""


def product(scene: Focus, picture: ProductPicture) -> Drawing:
    term, frame, corners = picture.term, picture.frame, picture.corners
    drawing = Drawing(frame, scene.names.neuron(term.factor), scene.names.neuron(term.partner))
    drawing.add(Line.around(corners, Ink.ABSTRACTION), "the two ranges")
    for shade in picture.shades:
        drawing.add(Area(shade.rings, Ink.CAUSE, 0.13), "the plane's error")
    _add_levels(picture, drawing)
    if picture.shades:
        for (x, y), error, rise in zip(corners, picture.errors, (-11, -11, 11, 11), strict=True):
            text = "+" * bool(error > 0) + brief(error)
            drawing.add(Text(x, y, text, Ink.CAUSE, "center", (0, rise)))
    add_split(scene, term.factor, drawing, frame.top)
    if picture.shades and frame.holds(picture.tangent):
        drawing.add(Dots(picture.tangent[None], Ink.ABSTRACTION, 8, "ring"), "tangent point")
    if picture.witness is not None:
        drawing.add(Dots(picture.witness[None, :2], Ink.VIOLATION, 10), "witness")
    return drawing


def _add_levels(picture: ProductPicture, drawing: Drawing) -> None:
    """Each curve is named at the point nearest its middle that keeps clear of the other marks."""
    frame, levels = picture.frame, picture.levels
    room = np.subtract(frame[1::2], frame[::2]) * _LABEL
    taken = [*picture.corners, picture.tangent, *([] if picture.witness is None else [picture.witness[:2]])]
    for level, curves in levels.items():
        for curve in curves:
            drawing.add(Line(curve, Ink.REAL, 0.9), "true product")
            apart = (np.abs(curve[:, None] - np.array(taken)) / room).max(axis=2).min(axis=1) > 1
            clear = np.flatnonzero(apart & (np.abs(curve[:, 0] - picture.corners[:, 0].mean()) > room[0] / 3))
            if len(clear):
                taken.append(spot := curve[clear[np.abs(clear - len(curve) / 2).argmin()]])
                text = precise(level, max(levels) - min(levels))
                drawing.add(Text(spot[0], spot[1], text, Ink.REAL, "center"))


def product_words(scene: Focus, picture: ProductPicture) -> str:
    term, name = picture.term, scene.names.neuron
    both, result = f"{name(term.factor)}\u00a0·\u00a0{name(term.partner)}", name(term.result)
    words = f"{result} = {both}."
    if picture.summands > 1:
        words = f"{result} sums {picture.summands:,} products, and {both} is one."
    if not picture.shades:
        return f"{words} One factor has a single value, so this term is exact."
    words += " A plane replaces it, with the errors shown at the corners."
    if picture.witness is not None and abs(picture.witness[2] - picture.witness[3]) > 0.1 * picture.noise:
        taken = instead(picture.witness[2], picture.witness[3], picture.noise)
        words += f" The witness has {result}\u00a0=\u00a0{taken}."
    return words
