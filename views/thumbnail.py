"""A drawing as a small SVG, without axes or texts."""

import htpy as h
import numpy as np

from ..engine.domains.forms import Array
from .drawing import Area, Dots, Drawing, Line

_UNITS = 10
"""Coordinates are whole tenths of a pixel."""


def thumbnail(drawing: Drawing, x: float, y: float, width: float, height: float) -> h.Element:
    frame = drawing.frame
    corner = np.array([frame.left, frame.top])
    scale = _UNITS * np.array([width / (frame.right - frame.left), height / (frame.bottom - frame.top)])

    def path(template: str, points: Array) -> str:
        places = np.nan_to_num((points - corner) * scale).clip(-1e6, 1e6).round().astype(int)
        return (template * len(places)) % tuple(places.ravel().tolist())

    shapes = []
    for mark in drawing.marks:
        colour = f"var(--{mark.ink})"
        if isinstance(mark, Area):
            outline = "".join(f"M{path('%d %d ', ring)}z" for ring in mark.rings)
            shapes.append(h.path(d=outline, style=f"fill:{colour};opacity:{mark.opacity}"))
        elif isinstance(mark, Line):
            style = f"stroke:{colour};stroke-width:{mark.width * 0.75 * _UNITS}"
            dashes = "30 30" if mark.dashed else None
            shapes.append(h.path(d=f"M{path('%d %d ', mark.points)}", style=style, stroke_dasharray=dashes))
        elif isinstance(mark, Dots):
            size = mark.size * (0.45 if mark.size < 7 else 0.7) * _UNITS
            spots = path("M%d %dh.1", mark.points)
            shapes.append(
                h.path(d=spots, style=f"stroke:{colour};stroke-width:{size:.0f};opacity:{mark.opacity}")
            )
            if mark.shape == "ring":
                shapes.append(h.path(d=spots, style=f"stroke:var(--card);stroke-width:{size * 0.55:.0f}"))
    box = f"0 0 {width * _UNITS:.0f} {height * _UNITS:.0f}"
    return h.svg(
        ".sketch", x=f"{x:.1f}", y=f"{y:.1f}", width=f"{width:.1f}", height=f"{height:.1f}", viewBox=box
    )[shapes]
