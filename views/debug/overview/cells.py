"""Pieces that the pictures of a run share: grids of cells as SVG, legends, and the zoom's buttons."""

from collections.abc import Iterator

import htpy as h
import numpy as np

from ....engine.domains.forms import Indices
from ...markup import on_click
from ..models.node import SelectedNode
from .choices import Overview, tops

SHADES = 5
"""The styles shade-0 to shade-4 run from light to heavy."""


def runs(grid: Indices) -> Iterator[tuple[int, int, int, int]]:
    """The row, first column, length and value of each run of equal cells. Negative cells are left out."""
    starts = np.flatnonzero(np.diff(grid, axis=1, prepend=grid[:, :1] - 1))
    lengths, values = np.diff(starts, append=grid.size), grid.ravel()[starts]
    found = np.column_stack([*np.divmod(starts, grid.shape[1]), lengths, values])
    return ((row, column, length, value) for row, column, length, value in found[values >= 0].tolist())


def painted(grid: Indices, styles: list[str], width: float, height: float) -> h.Element:
    """Each cell in the style that it indexes. A run is a thick line, which is short to write."""
    paths: dict[int, list[str]] = {}
    for row, column, length, value in runs(grid):
        paths.setdefault(value, []).append(f"M{column} {row}h{length}")
    scale = f"scale({width / grid.shape[1]:.5f} {height / grid.shape[0]:.5f}) translate(0 .5)"
    return h.g(".cells", transform=scale)[
        [h.path(class_=styles[value], d="".join(parts)) for value, parts in sorted(paths.items())]
    ]


def swatch(style: str, meaning: str) -> h.Element:
    return h.span(".key")[h.i(class_=["cell", style]), meaning]


def outline(left: float, top: float, width: float, height: float) -> h.Node:
    """The selection. A ring helps to find one that is tiny."""
    x, y = left + width / 2, top + height / 2
    return [
        h.rect(
            ".chosen",
            x=f"{left:.1f}",
            y=f"{top:.1f}",
            width=f"{max(width, 1):.1f}",
            height=f"{max(height, 1):.1f}",
        ),
        h.circle(".chosen", cx=f"{x:.1f}", cy=f"{y:.1f}", r=9) if max(width, height) < 12 else None,
    ]


def label(x: float, y: float, style: str, text: str) -> h.Element:
    return h.text(class_=style, x=f"{x:.0f}", y=f"{y:.0f}")[text]


def zoom_buttons(scene: SelectedNode, chosen: Overview) -> h.Element:
    listed, top = tops(scene.snapshot, scene.node), chosen.top(scene.snapshot, scene.node)
    return h.span(".zoom")[
        h.button(on_click("zoom", "in"), title="To the selected subtree (Z)", disabled=top == listed[-1])[
            "Zoom in"
        ],
        h.button(on_click("zoom", "out"), title="One level up (Shift+Z)", disabled=top is None)["Out"],
        h.button(on_click("zoom", "whole"), disabled=top is None)["Whole"],
    ]
