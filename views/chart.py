"""A drawing as a whole SVG, with its axes and texts, for where no script runs."""

import htpy as h

from ..engine.diagnosis.projection.regions import round_numbers
from .drawing import Dots, Drawing, Text
from .numbers import precise
from .thumbnail import thumbnail

RIGHT, TOP, BOTTOM = 24, 8, 40
"""The room around the marks."""
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def chart(drawing: Drawing, width: float, height: float, left: float = 78) -> h.Element:
    frame, across, down = drawing.frame, width - left - RIGHT, height - TOP - BOTTOM

    def place(x: float, y: float) -> tuple[float, float]:
        return (
            left + across * (x - frame.left) / (frame.right - frame.left),
            TOP + down * (frame.top - y) / (frame.top - frame.bottom),
        )

    def label(x: float, y: float, text: str, anchor: str = "middle", ink: str = "muted") -> h.Element:
        return h.text(x=f"{x:.1f}", y=f"{y:.1f}", text_anchor=anchor, style=f"fill:var(--{ink})")[text]

    def spots(mark: Dots) -> h.Element:
        half = mark.size / 2
        circle = f"m{-half} 0a{half} {half} 0 0 0 {mark.size} 0a{half} {half} 0 0 0 {-mark.size} 0"
        arm = round(0.7 * mark.size, 2)
        shape = (
            f"m{-arm / 2} {-arm / 2}l{arm} {arm}m0 {-arm}l{-arm} {arm}" if mark.shape == "cross" else circle
        )
        paint = "fill" if mark.shape == "dot" else "fill:none;stroke-width:1.4;stroke"
        return h.path(
            d="".join("M{:.1f} {:.1f}".format(*place(x, y)) + shape for x, y in mark.points if inside(x, y)),
            style=f"{paint}:var(--{mark.ink});opacity:{mark.opacity}",
        )

    def inside(x: float, y: float) -> bool:
        return frame.left <= x <= frame.right and frame.bottom <= y <= frame.top

    def words(mark: Text) -> h.Element:
        x, y = place(mark.x, mark.y)
        return label(x + mark.shift[0], y - mark.shift[1], mark.text, _ANCHORS[mark.align], mark.ink)

    xs = {
        place(x, 0)[0]: precise(x, frame.right - frame.left) for x in round_numbers(frame.left, frame.right)
    }
    ys = {
        place(0, y)[1]: precise(y, frame.top - frame.bottom) for y in round_numbers(frame.bottom, frame.top)
    }
    grid = [*(f"M{x:.1f} {TOP}v{down}" for x in xs), *(f"M{left} {y:.1f}h{across}" for y in ys)]
    shapes = Drawing(frame, marks=[mark for mark in drawing.marks if not isinstance(mark, Dots)])
    return h.svg(".chart", width=f"{width:.0f}", height=f"{height:.0f}", role="img")[
        h.path(d="".join(grid), style="fill:none;stroke:var(--line)"),
        thumbnail(shapes, left, TOP, across, down),
        [spots(mark) for mark in drawing.marks if isinstance(mark, Dots)],
        [words(mark) for mark in drawing.marks if isinstance(mark, Text)],
        [label(x, TOP + down + 11, text) for x, text in xs.items()],
        [label(left - 6, y, text, "end") for y, text in ys.items()],
        label(left + across / 2, height - 9, drawing.x_name, ink="ink"),
        h.g(transform="rotate(-90)")[label(-TOP - down / 2, 9, drawing.y_name, ink="ink")],
    ]
