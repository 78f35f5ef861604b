"""The projection of a zonotope, cut by the splits, onto a plane.

The polygon is an intersection of half-planes, each a sound bound in one direction, so it always holds the
true projection. Directions are added where two neighbouring extreme points leave a gap. Small zonotopes
come out exact; large ones have their hundreds of tiny edges merged into a few dozen.
"""

from dataclasses import dataclass

import numpy as np

from .forms import Array, Forms, widen
from .optimise import minimise, pivots_for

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
def project(plane: Forms, constraints: Forms) -> Polygon:
    """The polygon of two forms."""
    symbols = max(plane.symbols, constraints.symbols)
    if not (plane.finite and constraints.finite):
        return Polygon(np.zeros((0, 2)), np.zeros((0, symbols)))
    # Work in units of each axis's own extent, around the centre, so that no scale hides another.
    unit = plane.radius + 4 * plane.error
    local = Forms(np.zeros(2), widen(plane.generators, symbols) / unit[:, None], 2 * plane.error / unit)
    pivots = pivots_for(4 * _FIRST_DIRECTIONS, constraints)

    directions, levels, extremes = np.zeros((0, 2)), np.zeros(0), np.zeros((0, symbols))
    fresh = _first_directions(local.generators)
    for _ in range(_ROUNDS):
        least = minimise(local.combine(-fresh), constraints, pivots)
        directions, levels = np.vstack([directions, fresh]), np.append(levels, -least.bound)
        extremes = np.vstack([extremes, least.points])
        fresh = _across_gaps(directions, levels, local.at(extremes))[: _MOST_DIRECTIONS - len(directions)]
        if not len(fresh):
            break
    return Polygon(plane.centre + unit * _intersect(directions, levels), extremes)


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
    corners = [(-2.0, -2.0), (2.0, -2.0), (2.0, 2.0), (-2.0, 2.0)]
    for (a, b), level in zip(directions.tolist(), (levels + 1e-12).tolist(), strict=True):
        excess = [a * x + b * y - level for x, y in corners]
        if not corners or max(excess) <= 1e-13:
            continue
        clipped = []
        (x0, y0), before = corners[-1], excess[-1]
        for (x, y), now in zip(corners, excess, strict=True):
            if (before > 0) != (now > 0):
                share = before / (before - now)
                clipped.append((x0 + share * (x - x0), y0 + share * (y - y0)))
            if now <= 0:
                clipped.append((x, y))
            x0, y0, before = x, y, now
        corners = clipped
    return np.array(corners).reshape(-1, 2)
