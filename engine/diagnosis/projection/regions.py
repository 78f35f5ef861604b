"""Regions of a plane: where its points lead to a violation, and where each class wins.

They are traced on a grid, so they illustrate and do not prove.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import contourpy
import numpy as np
import torch
from torch import Tensor

from ...domains.forms import Array
from ...graph.network import Network
from ...specs.property import Condition
from .axes import Axes, Kind, inequalities

_GRID = 97


class Frame(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @staticmethod
    def around(points: Array, margin: float) -> "Frame":
        """The points' bounding box with a share of its size added on each side. A flat side is opened up."""
        if not len(points):
            return Frame(-1, 1, -1, 1)
        low, high = points.min(axis=0), points.max(axis=0)
        middle, half = (low + high) / 2, (high - low) / 2
        flat = half <= 1e-8 * np.maximum(np.abs(middle), half.max()) + 1e-200
        spare = half[~flat].max() if not flat.all() else max(np.abs(middle).max() / 2, 1.0)
        half = np.where(flat, np.maximum(spare, 1e-3 * np.abs(middle)), half) * (1 + 2 * margin)
        return Frame(*np.column_stack([middle - half, middle + half]).ravel().tolist())

    @staticmethod
    def by_axis(points: Array, margin: float) -> "Frame":
        """As `around`, for axes whose scales have nothing to do with each other."""
        return Frame(
            *Frame.around(points[:, [0, 0]], margin)[:2], *Frame.around(points[:, [1, 1]], margin)[2:]
        )

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.top - self.bottom)

    def holds(self, points: Array) -> bool:
        return bool(((self[::2] <= points) & (points <= self[1::2])).all())

    def grid(self) -> Tensor:
        """[_GRID², 2] points, row by row from the bottom."""
        xs, ys = np.meshgrid(np.linspace(*self[:2], _GRID), np.linspace(*self[2:], _GRID))
        return torch.from_numpy(np.column_stack([xs.ravel(), ys.ravel()]))


@dataclass(frozen=True, eq=False)
class Patch:
    """Closed rings, to be filled by the even-odd rule."""

    rings: tuple[Array, ...]


@dataclass(frozen=True, eq=False)
class Unsafe:
    patch: Patch
    certain: bool
    """False if the plane shows only some of the condition's inequalities, so that not all of it violates."""


@dataclass(frozen=True, eq=False)
class Territory:
    """Where output `label` is the largest. `anchor` is a point well inside, for its name."""

    label: int
    patch: Patch
    anchor: Array


def unsafe_region(
    network: Network, conditions: tuple[Condition, ...], condition: int, axes: Axes, frame: Frame
) -> Unsafe | None:
    """None where a point's place in the plane does not tell whether it leads to a violation."""
    goal, grid = conditions[condition], frame.grid()
    if axes.kind is Kind.MARGINS:
        shown = [
            axis for axis, pick in enumerate(axes.picks) if inequalities(conditions)[pick][0] == condition
        ]
        if not shown:
            return None
        return Unsafe(below_zero(grid[:, shown].amax(dim=1), frame), len(shown) == len(goal.rows))
    size, picks = network.size(axes.layer), list(axes.picks)
    whole = size <= 2 and not network.bypassed(axes.layer)
    enough = axes.layer == network.depth and goal.rows[:, picks].count_nonzero() == goal.rows.count_nonzero()
    if axes.kind is not Kind.NEURONS or not (whole or enough):
        return None
    margins = []
    for points in grid.split(max(2**21 // network.widest, 1)):  # type: ignore[no-untyped-call]
        values = points.new_zeros(len(points), size)
        values[:, picks] = points[:, : len(picks)]
        margins.append(goal.margin(network.run([values] * (network.tensors[axes.layer] + 1))[-1]))
    field = torch.cat(margins)
    if goal.ties.all():  # A plateau at 0 is safe, whichever way rounding has moved it.
        field = field + 1e-12 * field.nan_to_num(0, 0, 0).abs().max().clamp(min=1)
    return Unsafe(below_zero(field, frame), True)


def territories(
    network: Network, picks: Sequence[int], frame: Frame, keep_clear: Frame
) -> tuple[Territory, ...]:
    """The decision regions of a network with two inputs. Anchors stay out of `keep_clear` if they can."""
    grid = frame.grid()
    outputs = network(grid[:, np.argsort(picks).tolist()])
    winners = outputs.argmax(dim=1)
    low, high = (torch.tensor(keep_clear[end::2]) for end in (0, 1))
    free = torch.where(((low <= grid) & (grid <= high)).all(dim=1), -1, winners).reshape(_GRID, _GRID).numpy()
    found = []
    for label in winners.unique().tolist():  # type: ignore[no-untyped-call]
        rivals = outputs.index_fill(1, torch.tensor(label), -torch.inf).amax(dim=1)
        places = free == label if label in free else (winners == label).reshape(_GRID, _GRID).numpy()
        anchor = grid[_deepest(places)].numpy()
        found.append(Territory(label, below_zero(rivals - outputs[:, label], frame), anchor))
    return tuple(found)


def _deepest(mask: np.ndarray) -> int:
    """The flat index of a cell that survives the most erosions."""
    while True:
        padded = np.pad(mask, 1)
        eroded = mask & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
        if not eroded.any():
            return int(mask.argmax())
        mask = eroded


def level_curves(field: Tensor, frame: Frame) -> dict[float, list[Array]]:
    """For a few round values, the curves along which a `field` on the frame's grid has each."""
    xs, ys = np.linspace(*frame[:2], _GRID), np.linspace(*frame[2:], _GRID)
    generator = contourpy.contour_generator(xs, ys, field.reshape(_GRID, _GRID).numpy())
    low, high = float(field.min()), float(field.max())
    levels = round_numbers(low, high, 9).tolist() if high - low > 1e-12 * abs(high) + 1e-200 else []
    return {level: cast(list[Array], generator.lines(level)) for level in levels}


def round_numbers(low: float, high: float, most: int = 6) -> Array:
    """Up to `most` of them, between `low` and `high`."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next((k * power for k in (1, 2, 5) if (high - low) / (k * power) < most), 10 * power)
    first = math.ceil(low / step)
    return (float(first) + np.arange(math.floor(high / step) - first + 1)) * step


def below_zero(field: Tensor, frame: Frame) -> Patch:
    """Where a `field` on the frame's grid is at most 0."""
    values = np.nan_to_num(field.numpy(), nan=1e300).clip(-1e300, 1e300).reshape(_GRID, _GRID)
    generator = contourpy.contour_generator(z=values, fill_type=contourpy.FillType.OuterOffset)
    shapes, offsets = cast(tuple[list[Array], list[np.ndarray]], generator.filled(-np.inf, 0))
    rings = (
        ring for shape, starts in zip(shapes, offsets, strict=True) for ring in np.split(shape, starts[1:-1])
    )
    corner, cell = np.array(frame[::2]), np.subtract(frame[1::2], frame[::2]) / (_GRID - 1)
    return Patch(tuple(corner + cell * _corners(ring) for ring in rings))


def _corners(ring: Array) -> Array:
    """The ring without the points that lie on a straight stretch."""
    edges = np.diff(ring, axis=0)
    turns = np.abs(edges[:-1, 0] * edges[1:, 1] - edges[:-1, 1] * edges[1:, 0]) > 1e-9
    short = np.hypot(*edges.T) < 1e-4
    kept: Array = ring[np.concatenate([[True], turns | short[:-1] | short[1:], [True]])]
    return kept
