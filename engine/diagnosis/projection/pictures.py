"""The projection of a layer's abstraction, with everything that is drawn in and around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from ...domains.abstractions import Abstractions
from ...domains.forms import Array, Forms
from ...domains.pgd import is_large
from ...domains.polygon import Polygon, project_layer
from ...domains.subproblem import SubProblem
from ...graph.network import Neuron
from ...proofs.bound_cache import BoundCache
from .axes import Axes, Kind, Plane, plane_of
from .boxes import interval_box
from .regions import Frame, Territory, Unsafe, territories, unsafe_region
from .samples import abstract_points, executions

MARGIN = 0.12
_DWARFED = 5
"""A parent so many times the size on both axes is left outside the frame."""
_WIDE_MARGIN = 1.1
"""Around the input box of a classifier of the plane, to show the decision regions next to it."""


def _nowhere() -> Array:
    return np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class Boxed:
    """The interval domain's box, with a frame that holds it as well and the unsafe region in that frame."""

    outline: Array
    frame: Frame
    unsafe: Unsafe | None


@dataclass(frozen=True, eq=False)
class Picture:
    """Points and vertices have shape [count, 2]."""

    axes: Axes
    plane: Plane
    frame: Frame
    polygon: Array
    """Holds the whole abstraction, under every split."""
    executions: Array
    unsafe: Unsafe | None
    territories: tuple[Territory, ...]
    parent: Array = field(default_factory=_nowhere)
    boxed: Boxed | None = None
    """None if the intervals have overflowed."""
    harmless: Array = field(default_factory=_nowhere)
    violating: Array = field(default_factory=_nowhere)
    """With `harmless`: sampled points of the abstraction, where no unsafe region can be shaded."""


def overview(cache: BoundCache, sub: SubProblem, condition: int, axes: Sequence[Axes]) -> tuple[Picture, ...]:
    """Small pictures of several layers, which share one set of executions."""
    planes = [plane_of(cache, sub, each) for each in axes]
    large = is_large(cache.problem.network)
    polygons = [
        _polygon(cache, sub, condition, each, plane, large) for each, plane in zip(axes, planes, strict=True)
    ]
    values = executions(
        cache, sub, _corners(cache, sub, polygons, max((24 if large else 64) // len(axes), 1))
    )
    return tuple(
        _picture(cache, sub, condition, each, plane, polygon.vertices, plane(values[each.layer]), _nowhere())
        for each, plane, polygon in zip(axes, planes, polygons, strict=True)
    )


def close_up(
    cache: BoundCache, sub: SubProblem, parent: SubProblem | None, condition: int, axes: Axes
) -> Picture:
    """The large picture of one layer, with the outline that the parent had on the same axes."""
    plane, state = plane_of(cache, sub, axes), cache.abstractions(sub)
    polygon = _polygon(cache, sub, condition, axes, plane)
    corners = _corners(cache, sub, [polygon], 32 if is_large(state.network) else 48)
    real = plane(executions(cache, sub, corners)[axes.layer])
    outline = _polygon(cache, parent, condition, axes, plane).vertices if parent else _nowhere()
    picture = _picture(cache, sub, condition, axes, plane, polygon.vertices, real, outline)
    if picture.unsafe or state.symbols(axes.layer) == len(state.free) or not len(polygon.extremes):
        return picture
    points, violating = abstract_points(cache, sub, condition, axes.layer, polygon.extremes)
    return replace(picture, harmless=plane(points[~violating]), violating=plane(points[violating]))


def _polygon(
    cache: BoundCache, sub: SubProblem, condition: int, axes: Axes, plane: Plane, rough: bool = False
) -> Polygon:
    cache.check_cancelled()
    state = cache.zonotope(sub, condition)
    if not np.isfinite(state.total_slack):  # A pole in a later layer has no bearing on this one's rounding.
        earlier = state.slack[: state.network.tensors[axes.layer] + 1]
        state = replace(state, total_slack=sum(float(each.sum()) for each in earlier))
    constraints = Forms.stack([state.constraints, *_tightened(state, axes)])
    return project_layer(state, axes.layer, plane.rows, plane.offsets, constraints, rough)


def _tightened(state: Abstractions, axes: Axes) -> list[Forms]:
    """The tightened ranges of the neurons on the axes, or of those that feed them, as constraints."""
    layer = axes.layer if axes.layer in state.relaxations else axes.layer - 1
    if not (state.tightened and axes.kind is Kind.NEURONS and layer in state.relaxations):
        return []
    if layer < axes.layer and not state.network.activations[layer].elementwise:
        return []
    finite = state.relaxations[layer].outer.isfinite().all(dim=0)
    picks = torch.tensor(
        [pick for pick in axes.picks if state.is_relaxed(Neuron(layer, pick)) and finite[pick]],
        dtype=torch.long,
    )
    forms = state.neurons(layer, picks)
    lower, upper = (
        Forms(end, np.zeros((len(picks), 0)), np.zeros(len(picks)))
        for end in state.relaxations[layer].outer[:, picks].numpy()
    )
    return [forms - lower, upper - forms]


def _corners(cache: BoundCache, sub: SubProblem, polygons: Sequence[Polygon], each: int) -> Array:
    """The input symbols of a few extreme points of each polygon."""
    random, inputs = cache.random(sub, "corners"), len(cache.abstractions(sub).free)
    return np.vstack([random.permutation(polygon.extremes[:, :inputs])[:each] for polygon in polygons])


def _picture(
    cache: BoundCache,
    sub: SubProblem,
    condition: int,
    axes: Axes,
    plane: Plane,
    polygon: Array,
    real: Array,
    parent: Array,
) -> Picture:
    network, region = cache.problem.network, cache.problem.property.regions[sub.region]
    real = real[np.isfinite(real).all(axis=1)]
    outline = interval_box(cache.tightened.intervals(sub), axes, plane)
    if (
        axes.layer == 0
        and axes.kind is Kind.NEURONS
        and network.size(0) == 2
        and region.favourite is not None
    ):
        box = np.stack([plane(end[None])[0] for end in (region.lower, region.upper)])
        wide = Frame.around(box, _WIDE_MARGIN)
        if len(found := territories(network, axes.picks, wide, Frame.around(box, 0.1))) > 1:
            return Picture(axes, plane, wide, polygon, real, None, found, parent, Boxed(outline, wide, None))
    frame = Frame.around(np.vstack([polygon, parent]), MARGIN)
    if len(polygon) and len(parent) and (np.ptp(parent, axis=0) > _DWARFED * np.ptp(polygon, axis=0)).all():
        frame = Frame.around(polygon, MARGIN)
    unsafe = unsafe_region(network, region.conditions, condition, axes, frame)
    boxed = Boxed(outline, frame, unsafe) if len(outline) else None
    if boxed and not frame.holds(outline):
        wide = Frame.around(np.vstack([polygon, parent, outline]), MARGIN)
        boxed = Boxed(
            outline, wide, unsafe and unsafe_region(network, region.conditions, condition, axes, wide)
        )
    return Picture(axes, plane, frame, polygon, real, unsafe, (), parent, boxed)
