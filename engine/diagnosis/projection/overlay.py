"""What other domains make of the same sub-problem, on the plane of one picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...domains.bounds import bound_conditions
from ...domains.domain import Domain
from ...domains.forms import Array
from ...domains.polygon import project_layer
from ...domains.subproblem import SubProblem
from ...proofs.bound_cache import BoundCache
from .pictures import MARGIN, Picture
from .regions import Frame, Unsafe, unsafe_region

_MOST_WIDENING = 8
"""The frame does not grow for an outline of more than so many times the picture's size."""


@dataclass(frozen=True, eq=False)
class Outline:
    """One domain's abstraction of a layer."""

    domain: Domain
    polygon: Array
    """[vertices, 2], which hold every real execution. None are left if it is empty or has overflowed."""
    bound: float
    """The domain's lower bound of the condition's margin. It is ∞ if it finds the sub-problem empty."""


@dataclass(frozen=True, eq=False)
class Overlay:
    """The outlines, a frame that holds the picture and those near its size, and the unsafe region in that."""

    outlines: tuple[Outline, ...]
    frame: Frame
    unsafe: Unsafe | None


def overlay(
    cache: BoundCache, sub: SubProblem, condition: int, picture: Picture, domains: Sequence[Domain]
) -> Overlay:
    """Each domain bounds the same inputs under the same splits, with its own slopes and no tightening."""
    plain = replace(sub, tightenings=())
    outlines = tuple(_outline(cache, plain, condition, picture, domain) for domain in domains)
    size = np.subtract(picture.frame[1::2], picture.frame[::2])
    near = [
        each.polygon
        for each in outlines
        if len(each.polygon) and (np.ptp(each.polygon, axis=0) <= _MOST_WIDENING * size).all()
    ]
    if all(map(picture.frame.holds, near)):
        return Overlay(outlines, picture.frame, picture.unsafe)
    parent = [picture.parent] if picture.frame.holds(picture.parent) else []
    frame = Frame.around(np.vstack([picture.polygon, *parent, *near]), MARGIN)
    network, conditions = cache.problem.network, cache.conditions(sub)
    return Overlay(
        outlines, frame, picture.unsafe and unsafe_region(network, conditions, condition, picture.axes, frame)
    )


def _outline(cache: BoundCache, sub: SubProblem, condition: int, picture: Picture, domain: Domain) -> Outline:
    state = cache.store.remember(
        (domain.name, "abstractions", sub),
        lambda: domain.propagate(cache.problem, sub, check_cancelled=cache.check_cancelled),
    )
    if state.empty:
        return Outline(domain, np.zeros((0, 2)), math.inf)
    (bound,) = bound_conditions(state, [cache.conditions(sub)[condition]], cache.check_cancelled)
    rows, offsets = picture.plane.rows, picture.plane.offsets
    polygon = project_layer(state, picture.axes.layer, rows, offsets, state.constraints)
    return Outline(domain, polygon.vertices, bound.value)
