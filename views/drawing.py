"""Drawings: marks in data coordinates, which are shown in a plot or as a small SVG."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

import htpy as h
import numpy as np

from ..engine.diagnosis.projection.regions import Frame
from ..engine.domains.forms import Array
from .images import data_url


class Ink(StrEnum):
    """Each has one meaning everywhere. The colours are the style sheet's variables of the same names."""

    ABSTRACTION = "abstraction"
    REAL = "ink"
    VIOLATION = "violation"
    SAFE = "safe"
    CAUSE = "cause"
    MUTED = "muted"
    HIGHLIGHT = "highlight"
    SHADOW = "shadow"
    CLASS_A = "class-a"
    CLASS_B = "class-b"
    CLASS_C = "class-c"
    CLASS_D = "class-d"


@dataclass(frozen=True, eq=False)
class Area:
    rings: tuple[Array, ...]
    ink: Ink
    opacity: float

    @property
    def outline(self) -> Array:
        """One path that fills the same: each ring is reached from the first point, and left the same way."""
        start = self.rings[0][:1]
        return np.vstack([part for ring in self.rings for part in (ring, ring[:1], start)])


@dataclass(frozen=True, eq=False)
class Line:
    points: Array
    ink: Ink
    width: float = 2
    dashed: bool = False

    @staticmethod
    def around(polygon: Array, ink: Ink, width: float = 2, dashed: bool = False) -> "Line":
        return Line(np.vstack([polygon, polygon[:1]]), ink, width, dashed)


def stairs(xs: Array, ys: Array) -> Array:
    """Each height holds until the next place, so thinned bounds never show more than was proved."""
    return np.column_stack([xs.repeat(2)[1:], ys.repeat(2)[:-1]])


@dataclass(frozen=True, eq=False)
class Dots:
    points: Array
    ink: Ink
    size: float
    shape: Literal["dot", "ring", "cross"] = "dot"
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Text:
    """Placed `shift` pixels to the right of and above its point."""

    x: float
    y: float
    text: str
    ink: Ink
    align: Literal["left", "center", "right"] = "left"
    shift: tuple[float, float] = (0, 0)


Mark = Area | Line | Dots | Text


@dataclass(frozen=True, eq=False)
class Raster:
    """An image that fills a drawing's frame. `levels`, bottom row first, are rows of the RGBA `colours`."""

    levels: np.ndarray
    colours: Array
    fit: int = 0
    """A plot that a person has moved goes to the frame only when this changes."""

    def url(self) -> str:
        return data_url(self.colours[self.levels[::-1]])


@dataclass(eq=False)
class Drawing:
    frame: Frame
    x_name: str = ""
    y_name: str = ""
    marks: list[Mark] = field(default_factory=list)
    legend: dict[str, Mark] = field(default_factory=dict)
    ticks: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    """For each axis, the labels of the places 0, 1, 2 and so on, or none if it has its usual numbers."""

    caption: str = ""
    """Words before the legend's entries."""
    raster: Raster | None = None

    def add(self, mark: Mark, meaning: str | None = None) -> None:
        """Add a mark, unless it has nothing to draw, and explain it in the legend."""
        if isinstance(mark, Text) or len(mark.rings if isinstance(mark, Area) else mark.points):
            self.marks.append(mark)
            if meaning:
                self.legend.setdefault(meaning, mark)


def legend(drawing: Drawing) -> h.Node:
    keys = [
        h.span(".key")[h.i(class_=_swatch(mark), style=f"color:var(--{mark.ink})"), meaning]
        for meaning, mark in drawing.legend.items()
    ]
    return [h.span(".key")[h.span, f"{drawing.caption}:"], keys] if drawing.caption else keys


def _swatch(mark: Mark) -> str:
    if isinstance(mark, Dots):
        return mark.shape + (" large" if mark.size > 7 else "")
    return ("dashed" if mark.dashed else "solid") if isinstance(mark, Line) else "area"
