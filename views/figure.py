"""The Bokeh figure that shows drawings. It is made once, and each drawing replaces its four data sources.

Colours are given as inks. The page's script gives each mapper of inks the palette of its theme.
"""

from collections.abc import Sequence
from typing import Any, Literal

import htpy as h
import numpy as np
from bokeh.core.properties import field, value
from bokeh.models import (
    BasicTicker,
    BasicTickFormatter,
    CategoricalColorMapper,
    ColumnDataSource,
    Grid,
    LinearAxis,
    PanTool,
    Plot,
    Range1d,
    Toolbar,
    WheelZoomTool,
    glyphs,
)

from ..engine.diagnosis.projection.regions import Frame
from ..engine.domains.forms import Array
from .drawing import Area, Dots, Drawing, Ink, Line, Text

Columns = dict[str, list[Any]]

_AXES: tuple[tuple[Literal[0, 1], Literal["below", "left"]], ...] = (0, "below"), (1, "left")
_FONT = "Inter, system-ui, sans-serif"


def blank_figure(name: str, compact: bool = False, behind: Sequence[Any] = (), grid: bool = True) -> Plot:
    """Its sources are named `name.areas`, `.lines`, `.dots` and `.texts`. `behind` are further renderers."""
    zoom = None if compact else WheelZoomTool(zoom_on_axis=False)
    plot = Plot(
        name=name,
        sizing_mode="stretch_both",
        x_range=Range1d(start=0, end=1),
        y_range=Range1d(start=0, end=1),
        toolbar=Toolbar(tools=[PanTool(), zoom] if zoom else [], active_scroll=zoom),
        toolbar_location=None,
        renderers=list(behind),
    )
    plot.update(background_fill_color=None, border_fill_color=None, outline_line_color=None, title=None)
    plot.update(min_border=4, min_border_right=10, min_border_left=36 if compact else 44)
    for glyph, (kind, data) in zip(
        _glyphs(compact), columns(Drawing(Frame(0, 1, 0, 1))).items(), strict=True
    ):
        plot.add_glyph(ColumnDataSource(data, name=f"{name}.{kind}"), glyph)
    numbers = BasicTickFormatter(power_limit_high=6, power_limit_low=-5)
    for dimension, side in _AXES:
        ticker = BasicTicker(desired_num_ticks=3 + dimension if compact else 5, num_minor_ticks=0)
        if compact and not dimension:
            ticker.min_interval = 1
        axis = LinearAxis(ticker=ticker, formatter=numbers, major_tick_out=0, major_tick_in=0)
        axis.update(axis_line_color=None, major_tick_line_color=None)
        axis.update(major_label_text_font=_FONT, major_label_text_font_size="11px")
        plot.add_layout(axis, side)
        if grid:
            plot.add_layout(
                Grid(axis=axis, dimension=dimension, grid_line_color="#8892a6", grid_line_alpha=0.17)
            )
    return plot


def _glyphs(compact: bool) -> list[Any]:
    inks = CategoricalColorMapper(factors=[*map(str, Ink), "card"], palette=["grey"] * (len(Ink) + 1))
    ink: Any = field("color", inks)
    areas, lines, dots, texts = made = [glyphs.Patches(), glyphs.MultiLine(), glyphs.Scatter(), glyphs.Text()]
    areas.update(fill_color=ink, fill_alpha="opacity", line_color=None)
    lines.update(line_color=ink, line_width="width", line_dash="dash", line_join="round")
    dots.update(marker="marker", size="size", line_width=1.4)
    dots.update(fill_color=ink, line_color=ink, fill_alpha="fill", line_alpha="edge")
    texts.update(
        text_color=ink, text_align="align", text_baseline="middle", x_offset="right", y_offset="down"
    )
    texts.update(text_font=value(_FONT), text_font_size="11px" if compact else "12px")
    texts.update(
        background_fill_color=field("halo", inks), background_fill_alpha=0.75, padding=2, border_radius=3
    )
    return made


def plot_element(name: str, compact: bool = False) -> h.Element:
    """Where a figure goes on the page, with the names of its axes. A compact one does not pan or zoom."""
    hint = "Plot: the arrows pan it, + and − zoom it, and 0 shows it whole"
    return h.div(f"#{name}-plot.plot")[
        h.span(".y-name"),
        h.div(f"#{name}-figure.figure"),
        None if compact else h.span(".steering", tabindex="0", role="application", aria_label=hint),
        h.span(".x-name"),
        h.p(".placeholder"),
    ]


def columns(drawing: Drawing) -> dict[str, Columns]:
    """The data of each source. The columns `color` and `halo` hold inks."""
    frame, marks = drawing.frame, drawing.marks
    areas, lines = [m for m in marks if isinstance(m, Area)], [m for m in marks if isinstance(m, Line)]
    dots, texts = [m for m in marks if isinstance(m, Dots)], [m for m in marks if isinstance(m, Text)]

    def xs(points: Array) -> list[float]:
        return _rounded(points[:, 0], frame.right - frame.left)

    def ys(points: Array) -> list[float]:
        return _rounded(points[:, 1], frame.top - frame.bottom)

    def each(values: list[Any]) -> list[Any]:
        return [value for value, mark in zip(values, dots, strict=True) for _ in range(len(mark.points))]

    outlines = [area.outline for area in areas]
    points = np.vstack([np.zeros((0, 2)), *(mark.points for mark in dots)])
    return {
        "areas": {
            "xs": list(map(xs, outlines)),
            "ys": list(map(ys, outlines)),
            "color": [area.ink.value for area in areas],
            "opacity": [area.opacity for area in areas],
        },
        "lines": {
            "xs": [xs(line.points) for line in lines],
            "ys": [ys(line.points) for line in lines],
            "color": [line.ink.value for line in lines],
            "width": [line.width for line in lines],
            "dash": [[7, 4] if line.dashed else [] for line in lines],
        },
        "dots": {
            "x": xs(points),
            "y": ys(points),
            "marker": each(["x" if mark.shape == "cross" else "circle" for mark in dots]),
            "size": each([mark.size for mark in dots]),
            "color": each([mark.ink.value for mark in dots]),
            "fill": each([mark.opacity * (mark.shape == "dot") for mark in dots]),
            "edge": each([mark.opacity * (mark.shape != "dot") for mark in dots]),
        },
        "texts": {
            "x": [float(text.x) for text in texts],
            "y": [float(text.y) for text in texts],
            "text": [text.text for text in texts],
            "color": [text.ink.value for text in texts],
            "halo": ["card"] * len(texts),
            "align": [text.align for text in texts],
            "right": [text.shift[0] for text in texts],
            "down": [-text.shift[1] for text in texts],
        },
    }


def _rounded(values: Array, extent: float) -> list[float]:
    """To a millionth of the frame, which keeps messages short and is far below a pixel at any zoom."""
    decimals = int(np.clip(6 - np.floor(np.log10(extent)), -290, 290))
    rounded: list[float] = np.nan_to_num(values.round(decimals)).tolist()
    return rounded
