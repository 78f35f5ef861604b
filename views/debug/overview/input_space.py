"""The input box as the run divides it, on two inputs: an exact slice, and all the leaves seen at once."""

from typing import NamedTuple

import htpy as h
import numpy as np

from ....engine.diagnosis.projection.partition import Partition, partition
from ....engine.domains.forms import Array
from ....engine.graph.network import Neuron
from ....engine.proofs.snapshot import TreeSnapshot
from ....engine.specs.problem import Problem
from ...markup import on_change, on_click
from ...numbers import count, precise
from ..models.node import SelectedNode
from .cells import SHADES, label, outline, painted, runs, swatch, zoom_buttons
from .choices import Overview

_FEW = 32
_CELLS, _MOST_BOXES = 64, 500
_BARS, _LEFT, _BELOW, _GAP = 68, 58, 17, 14
"""Pixels: for the controls, captions and legends; for the two axes; and between the maps."""


class Plane(NamedTuple):
    """The arguments of `partition`."""

    top: int
    inputs: tuple[int, int]
    through: tuple[float, ...]


def mappable(problem: Problem, region: int) -> list[int]:
    """The inputs that vary, if they are few and at least two."""
    box = problem.property.regions[region]
    free = np.flatnonzero((box.lower < box.upper).numpy())
    return free.tolist() if 2 <= len(free) <= _FEW else []


def plane_of(snapshot: TreeSnapshot, selected: int, chosen: Overview) -> Plane | None:
    """Unless two inputs are chosen, it is along the two widest."""
    problem, sub, found = snapshot.trace.problem, snapshot.trace.subproblem(selected), snapshot.refutation
    if not (free := mappable(problem, sub.region)):
        return None
    inputs, box = chosen.inputs, problem.property.regions[sub.region]
    if inputs is None or not set(inputs) <= set(free):
        first, second = sorted(sorted(free, key=lambda k: float(box.lower[k] - box.upper[k]))[:2])
        inputs = first, second
    lower, upper = (end.numpy() for end in sub.box(problem.property))
    through = lower / 2 + upper / 2
    if found and found.node == selected:
        through = found.counterexample.inputs.clip(lower, np.maximum(np.nextafter(upper, lower), lower))
    top = chosen.top(snapshot, selected)
    return Plane(sub.region if top is None else top, inputs, tuple(through.tolist()))


def input_space(scene: SelectedNode, chosen: Overview, size: tuple[int, int]) -> h.Node:
    if (plane := plane_of(scene.snapshot, scene.node, chosen)) is None:
        return h.div(".overview.vacant")[f"This map needs an input box in which 2 to {_FEW} inputs vary."]
    free = mappable(scene.problem, scene.sub.region)
    others = [position for position in free if position not in plane.inputs]
    width = (size[0] - _GAP) // 2 if others else min(size[0], 2 * size[1])
    maps = _Maps(scene, plane, max(width - _LEFT - 2, 1), size[1] - _BARS - _BELOW)

    def axis(index: int, name: str) -> h.Element:
        options = [h.option(value=k, selected=k == plane.inputs[index])[maps.name(k)] for k in free]
        return h.label[name, h.select(on_change("map_input", index), aria_label=f"Input {name}")[options]]

    shared = (
        "The branches of a neuron's split share one box."
        if scene.snapshot.columns.targets[:, 0].any()
        else ""
    )
    return h.div(".overview")[
        h.div(".tools")[
            axis(0, "across"), axis(1, "up"), h.span(".muted")[shared], zoom_buttons(scene, chosen)
        ],
        h.div(".planes")[maps.slice(others), maps.projection(others) if others else None],
    ]


class _Maps:
    def __init__(self, scene: SelectedNode, plane: Plane, width: int, height: int) -> None:
        snapshot = scene.snapshot
        self._scene, self._plane, self._size = scene, plane, np.array([width, height])
        self._found: Partition = snapshot.derive(partition, *plane)
        self._open = self._found.leaf & (snapshot.bounds[self._found.nodes] <= 0)
        ends = snapshot.trace.subproblem(plane.top).box(scene.problem.property)
        self._lower, self._upper = (end.numpy() for end in ends)

    def name(self, position: int) -> str:
        return self._scene.names.neuron(Neuron(0, position))

    def slice(self, others: list[int]) -> h.Element:
        found = self._found
        still_open = found.cover(self._open & found.sliced, _CELLS)[::-1] > 0
        # The largest boxes are outlined. An outline is two sides, since its neighbours' are the other two.
        boxes = self._pixels(found.boxes[found.sliced])
        sides = np.abs(boxes[:, 1] - boxes[:, 0]).min(axis=1)
        largest = np.argsort(-sides, kind="stable")[:_MOST_BOXES]
        corners = np.rint(boxes[largest[sides[largest] >= 2]]).astype(int).reshape(-1, 4).tolist()
        lines = dict.fromkeys(f"M{left} {top}V{bottom}H{right}" for left, bottom, right, top in corners)
        values = ", ".join(f"{self.name(k)} = {self._value(k, self._plane.through[k])}" for k in others)
        refutation = self._scene.snapshot.refutation
        top = self._plane.top
        whole = "The whole input box" if top == self._scene.sub.region else f"The box of sub-problem {top}"
        return self._figure(
            f"Slice at {values}" if others else whole,
            [
                painted(still_open.astype(np.intp), ["shut-below", "open-area"], *self._size),
                self._hatched(still_open),
                h.path(".cuts", d="".join(lines)),
                self._cross() if refutation and (not others or refutation.node == self._scene.node) else None,
            ],
            [swatch("shut-below", "closed"), swatch("open-area hatch", "touches an open leaf")],
            in_slice=True,
        )

    def projection(self, others: list[int]) -> h.Element:
        counts = self._found.cover(self._found.leaf, _CELLS)[::-1]
        ends = np.unique(np.rint(np.geomspace(counts.min(), counts.max(), SHADES + 1)[1:]))
        styles = [f"shade-{shade}" for shade in range(len(ends))]
        still_open = self._found.cover(self._open, _CELLS)[::-1] > 0
        return self._figure(
            f"All leaves, seen through the {count(len(others), 'other input')}",
            [
                painted(np.searchsorted(ends, counts), styles, *self._size),
                self._hatched(still_open),
                self._cross(),
            ],
            [
                h.span(".key")[
                    f"{counts.min():,} " if counts.min() < counts.max() else None,
                    [h.i(class_=["cell", "joined", style]) for style in styles],
                    f" {count(int(counts.max()), 'leaf', 'leaves')} a cell",
                ],
                swatch("hatch", "some are open") if still_open.any() else None,
            ],
            in_slice=False,
        )

    def _figure(self, caption: str, content: h.Node, keys: h.Node, in_slice: bool) -> h.Element:
        (width, height), (across, up) = self._size.tolist(), self._plane.inputs
        place = int(np.searchsorted(self._found.nodes, self._scene.node))
        (left, bottom), (right, top) = self._pixels(self._found.boxes[place])
        below = height + _BELOW / 2 + 1
        return h.figure[
            h.figcaption(title=caption)[caption],
            h.svg(width=width + _LEFT + 2, height=height + _BELOW, role="img", aria_label=caption)[
                h.g(transform=f"translate({_LEFT} 0)")[
                    content,
                    outline(left, top, right - left, bottom - top),
                    label(0, below, "tick start", self._value(across, self._lower[across])),
                    label(width / 2, below, "tick", self.name(across)),
                    label(width, below, "tick end", self._value(across, self._upper[across])),
                    label(-5, height - 6, "tick end", self._value(up, self._lower[up])),
                    label(-5, height / 2, "tick end", self.name(up)),
                    label(-5, 6, "tick end", self._value(up, self._upper[up])),
                    h.rect(
                        ".target",
                        on_click("select_in_map", in_slice),
                        data_point=True,
                        width=width,
                        height=height,
                    ),
                ]
            ],
            h.div(".legend")[keys],
        ]

    def _hatched(self, cells: np.ndarray) -> h.Node:
        """Equal rows are drawn as one."""
        (width, height), parts = self._size / _CELLS, []
        firsts = np.flatnonzero(np.append(True, (cells[1:] != cells[:-1]).any(axis=1)))
        tall = np.diff(firsts, append=_CELLS)
        for row, column, length, _ in runs(cells[firsts].astype(np.intp) - 1):
            left, right = round(column * width), round((column + length) * width)
            top, bottom = round(firsts[row] * height), round((firsts[row] + tall[row]) * height)
            parts.append(f"M{left} {top}H{right}V{bottom}H{left}")
        return [
            h.pattern(
                "#hatch", width=9, height=9, patternUnits="userSpaceOnUse", patternTransform="rotate(45)"
            )[h.rect(width="1.2", height=9)],
            h.path(d="".join(parts), fill="url(#hatch)"),
        ]

    def _cross(self) -> h.Node:
        found, inputs = self._scene.snapshot.refutation, list(self._plane.inputs)
        if found is None or found.counterexample.region != self._scene.sub.region:
            return None
        point = found.counterexample.inputs
        if ((point < self._lower) | (point > self._upper)).any():
            return None
        x, y = self._pixels((point - self._lower)[inputs] / (self._upper - self._lower)[inputs])
        return label(x, y, "cross", "✕")

    def _pixels(self, shares: Array) -> Array:
        pixels: Array = (shares * [1, -1] + [0, 1]) * self._size
        return pixels

    def _value(self, position: int, value: float) -> str:
        return precise(float(value), float(self._upper[position] - self._lower[position]))
