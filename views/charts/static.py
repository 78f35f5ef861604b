"""A drawing as a figure for a paper: SVG, PDF or PNG."""

import io
from collections.abc import Mapping
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..drawing import Area, Dots, Drawing, Line, Mark

MAKER = "zonoscope figure"
"""Each file has it in its metadata."""
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
    "png": {"Software": MAKER},
}
_STYLE: Any = {"font.size": 9, "pdf.fonttype": 42, "svg.hashsalt": MAKER, "text.parse_math": False}


def figure_bytes(drawing: Drawing, palette: Mapping[str, str], format: str, cactus: bool = False) -> bytes:
    """A `cactus` plot counts across, and is logarithmic upwards."""
    stream = io.BytesIO()
    with rc_context(_STYLE):
        figure = Figure(figsize=(5.5, 3.6), layout="constrained")
        axes, frame = figure.subplots(), drawing.frame
        drawn = {mark: _draw(axes, mark, palette[mark.ink]) for mark in drawing.marks}
        if cactus:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set(xlim=frame[:2], ylim=frame[2:], xlabel=drawing.x_name, ylabel=drawing.y_name)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color=palette["line"], linewidth=0.6)
        axes.set_axisbelow(True)
        labels = [meaning[:48] for meaning in drawing.legend]
        columns = min(max(66 // (max(map(len, labels), default=0) + 5), 1), 4)
        handles = [drawn[mark] for mark in drawing.legend.values()]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
        figure.savefig(stream, format=format, dpi=200, metadata=_METADATA[format])
    return stream.getvalue()


def _draw(axes: Axes, mark: Mark, colour: str) -> Any:
    if isinstance(mark, Area):
        return axes.fill(*mark.outline.T, color=colour, alpha=mark.opacity, linewidth=0)[0]
    if isinstance(mark, Line):
        return axes.plot(*mark.points.T, "--" if mark.dashed else "-", color=colour, lw=0.7 * mark.width)[0]
    if isinstance(mark, Dots):
        fill = colour if mark.shape == "dot" else "white"
        return axes.plot(*mark.points.T, "o", color=colour, mfc=fill, ms=0.6 * mark.size, alpha=mark.opacity)[
            0
        ]
    shift = 0.6 * mark.shift[0], 0.6 * mark.shift[1]
    return axes.annotate(
        mark.text,
        (mark.x, mark.y),
        shift,
        textcoords="offset points",
        color=colour,
        ha=mark.align,
        va="center",
    )
