"""A board: a drawing that fills its place, with handles that a person drags or moves with the arrow keys."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import htpy as h

from ..chart import BOTTOM, RIGHT, TOP, chart
from ..drawing import Drawing, legend
from ..markup import heading, on_drag

_LEFT = 52
SQUARE, NARROW = (370, 370), (220, 370)
"""The room for the marks. Three boards side by side are narrow, so that their words stay large."""


class Handle(NamedTuple):
    """`name` goes with the action, and `meaning` is for a screen reader and a tooltip."""

    name: str
    meaning: str
    x: float
    y: float
    stride: float


def board(
    title: h.Node,
    drawing: Drawing,
    handles: Sequence[Handle] = (),
    aside: h.Node = None,
    size: tuple[int, int] = SQUARE,
) -> h.Element:
    frame, width, height = drawing.frame, size[0] + _LEFT + RIGHT, size[1] + TOP + BOTTOM
    across, up = size[0] / (frame.right - frame.left), size[1] / (frame.bottom - frame.top)
    to_data = f"matrix({across} 0 0 {up} {_LEFT - across * frame.left} {TOP - up * frame.top})"
    grips = [
        h.g(
            ".handle",
            on_drag("move_in_lesson", handle.name, at=(handle.x, handle.y), stride=handle.stride),
            transform=f"matrix({1 / across} 0 0 {1 / up} {handle.x} {handle.y})",
            role="application",
            aria_label=handle.meaning,
        )[h.title[f"{handle.meaning}: drag it, or use the arrow keys"], h.circle(r=14), h.circle(r=6)]
        for handle in handles
    ]
    picture = h.svg(viewBox=f"0 0 {width} {height}")[
        chart(drawing, width, height, _LEFT), h.g(transform=to_data)[grips]
    ]
    keys = h.div(".legend")[legend(drawing), h.span(".key")[h.i(".grip"), "drag me"] if handles else None]
    return h.section(".card.board")[heading(title, aside), picture, keys]


def sketchpad(boards: Iterable[h.Node], readings: Iterable[tuple[h.Node, h.Node]]) -> h.Element:
    """Boards side by side, over the numbers that follow them."""
    return h.div(".sketchpad")[
        h.div(".boards")[list(boards)],
        h.dl(".card.readings")[[h.div[h.dt[name], h.dd[value]] for name, value in readings]],
    ]
