"""The projection of an abstraction, cut by the splits, onto a plane.

The polygon is an intersection of half-planes, each a sound bound in one direction, so it always holds the
true projection. Directions are added where two neighbouring extreme points leave a gap. Small zonotopes
come out exact; large ones have their hundreds of tiny edges merged into a few dozen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..compiling import kernel
from .abstractions import Abstractions
from .forms import Array, Forms, widen
from .optimise import minimise, pivots_for
from .points import Runner

_FIRST_DIRECTIONS = 24
_MOST_DIRECTIONS = 96
_ROUNDS = 4
_GAP = 2e-3
"""Gaps below this share of the polygon's size are not refined."""


@dataclass(frozen=True, eq=False)
class Polygon:
    vertices: Array
    """[vertices, 2], anticlockwise. A segment or a point is as thin as rounding. Empty on overflow."""
    extremes: Array
    """[directions, symbols]: for each direction tried, the symbols that go farthest."""


@np.errstate(all="ignore")
def project(plane: Forms, constraints: Forms, rough: bool = False) -> Polygon:
    """The polygon of two forms, where each of `constraints` is at least 0. A `rough` one has few sides."""
    symbols = max(plane.symbols, constraints.symbols)
    if not (plane.finite and constraints.finite):
        return Polygon(np.zeros((0, 2)), np.zeros((0, symbols)))
    # Work in units of each axis's own extent, around the centre, so that no scale hides another.
    unit = plane.radius + 4 * plane.error
    local = Forms(np.zeros(2), widen(plane.generators, symbols) / unit[:, None], 2 * plane.error / unit)
    pivots = pivots_for(4 * _FIRST_DIRECTIONS, constraints)

    def support(directions: Array) -> tuple[Array, Array, Array]:
        least = minimise(local.combine(-directions), constraints, pivots)
        return -least.bound, least.points, local.at(least.points)

    return _outline(support, local.generators, plane.centre, unit, rough)


@np.errstate(all="ignore")
def project_layer(
    state: Abstractions, layer: int, rows: Tensor, offsets: Tensor, constraints: Forms, rough: bool = False
) -> Polygon:
    """The polygon of a_layer in any domain, in the coordinates rows·x + offsets, with `rows` [2, size]."""
    plane, pivots = state.forms(layer, rows, offsets), pivots_for(4 * _FIRST_DIRECTIONS, constraints)
    if state.parallel or not (plane.finite and constraints.finite):
        return project(plane, constraints, rough)

    def support(directions: Array, centre: Array, unit: Array) -> tuple[Array, Array, Array]:
        back = torch.from_numpy(-directions / unit)
        forms, gaps = state.lower_forms(layer, back @ rows, back @ (offsets - torch.from_numpy(centre)))
        least = minimise(forms, constraints, pivots)
        symbols = np.where(widen(gaps, state.symbols()) > 0, -1.0, widen(least.points, state.symbols()))
        values = Runner(state).run(torch.from_numpy(symbols), torch.full((len(symbols),), layer))
        points = torch.addmm(offsets, values[state.network.tensors[layer]], rows.T).numpy()
        levels = -least.bound
        for side in state.relaxations[layer].splits if layer in state.relaxations else ():
            # The constraints are looser than the splits themselves, which bound a direction along one neuron.
            along = rows[:, side.neuron.position].numpy() @ (directions / unit).T
            alone = ((back @ rows).count_nonzero(dim=1) == 1).numpy() & (along * side.sign < 0)
            limit = along * side.at + directions / unit @ (offsets.numpy() - centre)
            levels = np.where(alone, np.minimum(levels, limit), levels)
        return levels + np.abs(back.numpy()) @ plane.error, symbols, (points - centre) / unit

    high, low = support(np.vstack([np.eye(2), -np.eye(2)]), np.zeros(2), np.ones(2))[0].reshape(2, 2)
    centre, unit = (high - low) / 2, np.abs(high + low) / 2 + 4 * plane.error
    if not np.isfinite(centre + unit).all():
        return Polygon(np.zeros((0, 2)), np.zeros((0, state.symbols())))
    return _outline(
        partial(support, centre=centre, unit=unit), plane.generators / unit[:, None], centre, unit, rough
    )


def _outline(
    support: Callable[[Array], tuple[Array, Array, Array]],
    generators: Array,
    centre: Array,
    unit: Array,
    rough: bool,
) -> Polygon:
    """The polygon of a set that lies within ±1 in the coordinates (point - centre) / unit.

    `support(directions)` gives an upper bound in each, the symbols that reach it, and their point.
    """
    directions = _first_directions(generators)
    found = support(directions)
    for _ in range(0 if rough else _ROUNDS - 1):
        fresh = _across_gaps(directions, found[0], found[2])[: _MOST_DIRECTIONS - len(directions)]
        if not len(fresh):
            break
        levels, extremes, points = map(np.concatenate, zip(found, support(fresh), strict=True))
        directions, found = np.vstack([directions, fresh]), (levels, extremes, points)
    return Polygon(centre + unit * _intersect(directions, found[0]), found[1])


def _first_directions(generators: Array) -> Array:
    """The axes, directions spread evenly around the zonotope's own shape, and its longest edges' normals."""
    angles = np.linspace(0, 2 * np.pi, _FIRST_DIRECTIONS, endpoint=False)
    spreads, axes = np.linalg.eigh(generators @ generators.T)
    whitening = axes / np.sqrt(spreads.clip(min=0) + 1e-9 * spreads[-1] + 1e-30)
    around = np.column_stack([np.cos(angles), np.sin(angles)]) @ whitening.T
    lengths = np.hypot(*generators)
    longest = [k for k in np.argsort(-lengths)[:8] if lengths[k] > 0.02 * lengths.sum()]
    normals = generators[::-1, longest].T * [1, -1]
    directions = np.vstack([np.eye(2), -np.eye(2), around, normals, -normals])
    unit: Array = directions / np.hypot(*directions.T)[:, None]
    return unit


def _across_gaps(directions: Array, levels: Array, points: Array) -> Array:
    """The normals of the chords between neighbouring extreme points, where the outline stands off."""
    order = np.argsort(np.arctan2(directions[:, 1], directions[:, 0]))
    chords = np.roll(points[order], -1, axis=0) - points[order]
    lengths = np.hypot(*chords.T)
    size = np.ptp(points, axis=0).max()
    wide = lengths > _GAP * size
    normals = chords[wide, ::-1] * [1, -1] / lengths[wide, None]
    outline = _intersect(directions, levels)
    if not len(outline):
        return np.zeros((0, 2))
    gaps = (outline @ normals.T).max(axis=0) - (points @ normals.T).max(axis=0)
    widest = np.argsort(-gaps)
    across: Array = normals[widest[gaps[widest] > _GAP * size]]
    return across


def _intersect(directions: Array, levels: Array) -> Array:
    """The square [-2, 2]² clipped to each half-plane direction·p ≤ level."""
    corners, spare = np.zeros((2, 4 * len(levels) + 8, 2))
    corners[:4] = (-2, -2), (2, -2), (2, 2), (-2, 2)
    return corners[: _clip(corners, 4, np.column_stack([directions, levels + 1e-12]).ravel(), spare)]


@kernel(entry=True)
def _clip(corners: Array, count: int, planes: Array, clipped: Array) -> int:
    """Clip the first `count` corners in place, to each a·x + b·y ≤ level. Returns their new count."""
    for first in range(0, len(planes), 3):
        a, b, level = planes[first], planes[first + 1], planes[first + 2]
        kept, cuts = 0, False
        for k in range(count):
            x0, y0 = corners[(k - 1) % count, 0], corners[(k - 1) % count, 1]
            x, y = corners[k, 0], corners[k, 1]
            before, now = a * x0 + b * y0 - level, a * x + b * y - level
            cuts |= not now <= 1e-13
            if kept + 2 > len(clipped):  # Only rounding could add so many. To skip a plane is sound.
                cuts = False
                break
            if (before > 0) != (now > 0):
                share = before / (before - now)
                clipped[kept, 0], clipped[kept, 1] = x0 + share * (x - x0), y0 + share * (y - y0)
                kept += 1
            if now <= 0:
                clipped[kept, 0], clipped[kept, 1] = x, y
                kept += 1
        if cuts:
            count = kept
            for k in range(count):
                corners[k, 0], corners[k, 1] = clipped[k, 0], clipped[k, 1]
    return count
