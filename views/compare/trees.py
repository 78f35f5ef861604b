"""One run's tree, to stand beside the others'. A click on a cell opens that sub-problem."""

import htpy as h

from ...engine.proofs.snapshot import Status
from ..markup import on_click
from ..names import STATUS_SIGNS, Names
from ..numbers import count
from .outline import Cell
from .run import Run
from .series import badge

_FOLDED = {Status.OPEN: "some open", Status.PROVED: "all closed", Status.REFUTED: "with the counterexample"}
_ROW_PIXELS = 34


def trees_legend(marked: bool) -> h.Node:
    keys = {"divided": "fixed", "proved": "✓ closed", "open": "○ open", "refuted": "✕ counterexample"}
    keys |= {"folded": "folded"} | ({"marked": "first difference"} if marked else {})
    return [h.span(".key")[h.i(class_=["part", style]), meaning] for style, meaning in keys.items()]


def tree(names: Names, index: int, run: Run, marked: int | None) -> h.Node:
    """The cell of the node `marked` is outlined, or else the block that it is folded into."""
    cells, leaves, rows = run.outline
    path = [] if marked is None else [*(made.node for made, _ in run.snapshot.trace.path(marked)), marked]
    drawn = {cell.node for cell in cells if cell.nodes == 1}
    mark = next((node for node in reversed(path) if node in drawn), None)
    return [
        h.h3(title=run.label)[badge(index), run.label],
        h.p(".note")[f"{count(leaves, 'leaf', 'leaves')}, depth {rows - 1:,}"],
        h.div(
            ".parts",
            role="img",
            aria_label=f"The tree of {run.label}",
            style=f"max-height:{rows * _ROW_PIXELS}px",
        )[[_cell(names, index, run, cell, cell.node == mark) for cell in cells]],
    ]


def _cell(names: Names, index: int, run: Run, cell: Cell, marked: bool) -> h.Element:
    _, leaves, rows = run.outline
    made = None if cell.folded else run.snapshot.decision_at(cell.node)
    if cell.folded:
        words = STATUS_SIGNS[cell.status]
        about = f"{count(cell.leaves, 'leaf', 'leaves')} folded, {_FOLDED[cell.status]}"
    else:
        bound = run.margin(run.snapshot.trace.bound[cell.node])
        words = names.fix(made.fix) if made and cell.status is Status.DIVIDED else STATUS_SIGNS[cell.status]
        about = f"bound {bound}, " + (f"fix {made.number + 1:,}: {words}" if made else cell.status.value)
    place = (cell.left / leaves, cell.leaves / leaves, cell.depth / rows, cell.rows / rows)
    return h.div(
        on_click("debug_run", index, cell.node),
        class_=["part", cell.status.name.lower(), {"folded": cell.folded, "marked": marked}],
        style="left:{:.2%};width:{:.2%};top:{:.2%};height:{:.2%}".format(*place),
        title=f"Sub-problem {cell.node:,}: {about}",
    )[h.span(class_={"words": len(words) > 1})[words]]
