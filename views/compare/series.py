"""How the runs or tables of one comparison are told apart: a letter, a colour and a dash."""

from collections.abc import Sequence

import htpy as h
import numpy as np

from ...engine.domains.forms import Array
from ..drawing import Dots, Drawing, Ink, Line, Text

_INKS = (Ink.CLASS_A, Ink.CLASS_B, Ink.CLASS_C, Ink.CLASS_D)
MOST_SERIES = 2 * len(_INKS)


def letter(index: int) -> str:
    return chr(ord("A") + index % 26) + "′" * (index // 26)


def badge(index: int) -> h.Element:
    return h.b(class_=["badge", {"dashed": index >= len(_INKS)}], style=f"color:var(--{series_ink(index)})")[
        letter(index)
    ]


def add_series(drawing: Drawing, index: int, label: str, points: Array) -> None:
    """Earlier lines are wider, so that one still shows where a later one runs along it."""
    line = Line(points, series_ink(index), max(3.4 - 0.7 * index, 1.5), dashed=index >= len(_INKS))
    drawing.add(line, f"{letter(index)} {label}")
    drawing.add(Dots(points[-1:], series_ink(index), 7))


def add_letters(drawing: Drawing, ends: Sequence[tuple[int, Array, Array]]) -> None:
    """Each series' letter at its last point, which is given in data and then as shares of the frame."""
    placed: list[Array] = []
    # Letters that crowd each other fan out towards the middle, in the order of their points.
    for index, point, share in sorted(ends, key=lambda end: -abs(end[2][1] - 0.5)):
        row = sum(bool((np.abs(other - share) < (0.05, 0.12)).all()) for other in placed)
        placed.append(share)
        down = -1 if share[1] > 0.5 else 1
        drawing.add(
            Text(point[0], point[1], letter(index), series_ink(index), shift=(7, 9 + 14 * row * down))
        )


def series_ink(index: int) -> Ink:
    return _INKS[index % len(_INKS)]
