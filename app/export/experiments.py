"""The table of a batch, or an evaluation, as a summary or a figure. The name's suffix chooses the format."""

import base64
from collections.abc import Sequence
from pathlib import Path

import htpy as h
from markupsafe import Markup

from ...engine.errors import InputError
from ...engine.evaluation.hardness import hardest_radius, hardness
from ...engine.evaluation.record import Evaluation
from ...engine.formats.result_rows import ResultRow
from ...engine.formats.summaries import Summary
from ...views.compare.batch import cactus
from ...views.compare.methods import summary
from ...views.drawing import Drawing
from ...views.evaluate.curves import curves
from ..components.assets import light_palette

_STYLE = """body { max-width: 60em; margin: 2em auto; padding: 0 1em; font: 14px/1.5 system-ui, sans-serif; }
img { width: min(100%, 46em); } table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
td, th { padding: 3px 10px; border-bottom: 1px solid #dde2ea; text-align: right; }
.text { text-align: left; }"""


def batch_export(name: str, rows: Sequence[ResultRow], out: Path) -> bytes:
    return _exported(summary(name, rows), cactus([(name, rows)]), True, (), out)


def evaluation_export(evaluation: Evaluation, out: Path, method: int = -1) -> bytes:
    """As CSV it has the outcome of every input."""
    if out.suffix.lower() == ".csv":
        return evaluation.by_input().csv().encode("utf-8", "replace")
    told = () if out.suffix.lower() in (".tex", ".svg", ".pdf", ".png") else findings(evaluation)
    return _exported(evaluation.summary(), curves(evaluation, evaluation.method(method)), False, told, out)


def findings(evaluation: Evaluation) -> list[str]:
    """For each network that classifies anything, a sentence on why it is hard to verify."""
    names = [name for name in evaluation.networks if evaluation.correct(name).any()]
    radii = [evaluation.radii[hardest_radius(evaluation, name)] for name in names]
    return [
        f"{name} at radius {r:g}: {hardness(evaluation, r, name)}"
        for name, r in zip(names, radii, strict=True)
    ]


def _exported(
    table: Summary, drawing: Drawing | None, is_cactus: bool, told: Sequence[str], out: Path
) -> bytes:
    def figure(format: str) -> bytes:
        from ...views.charts.static import figure_bytes  # matplotlib takes a second to load.

        if drawing is None:
            raise InputError("no row is solved, so there is no cactus plot")
        return figure_bytes(drawing, light_palette(), format, is_cactus)

    match out.suffix.lower():
        case ".svg" | ".pdf" | ".png" as suffix:
            return figure(suffix[1:])
        case ".tex":
            text = table.latex()
        case ".csv":
            text = table.csv()
        case _:
            text = _page(table, figure("svg") if drawing else None, told)
    return text.encode("utf-8", "replace")


def _page(table: Summary, svg: bytes | None, told: Sequence[str]) -> str:
    def line(cell: h.Element, cells: Sequence[str]) -> h.Element:
        return h.tr[[cell(class_={"text": k < table.words})[text] for k, text in enumerate(cells)]]

    head = h.head[
        h.meta(charset="utf-8"), h.title[f"{table.caption} – zonoscope report"], h.style[Markup(_STYLE)]
    ]
    source = svg and f"data:image/svg+xml;base64,{base64.b64encode(svg).decode('ascii')}"
    body = h.body[
        h.h1[table.caption],
        h.img(src=source, alt="A plot of the table below") if isinstance(source, str) else None,
        [h.p[sentence] for sentence in told],
        h.table[line(h.th, table.head), [line(h.td, cells) for cells in table.rows]],
    ]
    return str(h.html(lang="en")[head, body])
