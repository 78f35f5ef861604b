"""What the interval domain makes of a layer, on the plane of its zonotope's picture."""

import numpy as np
import torch

from ...domains.forms import Array, Forms
from ...domains.intervals import Intervals
from ...domains.polygon import project
from ...ops.op import ULP, UNDERFLOW
from .axes import Axes, Kind, Plane

_LARGEST = 1e150
"""A box beyond this could not be framed."""


def interval_box(intervals: Intervals, axes: Axes, plane: Plane) -> Array:
    """The outline [vertices, 2] of a layer's box, which is a rectangle on two neurons. Empty on overflow."""
    used = plane.rows.any(dim=0)
    ends, rows = intervals.ends[axes.layer][:, used], plane.rows[:, used]
    if not (ends.abs() < _LARGEST).all():
        return np.zeros((0, 2))
    if axes.kind is Kind.NEURONS:
        (left, bottom), (right, top) = (ends @ rows.T).tolist()
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    centre = torch.addmv(plane.offsets, rows, ends.mean(dim=0))
    error = (len(used) + 16) * ULP * torch.addmv(plane.offsets.abs(), rows.abs(), ends.abs().amax(dim=0))
    error += UNDERFLOW
    forms = Forms(centre.numpy(), (rows * (ends[1] - ends[0]) / 2).numpy(), error.numpy())
    return project(forms, Forms.none()).vertices
