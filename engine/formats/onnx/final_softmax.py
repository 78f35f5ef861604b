"""A final softmax is left out where a property only compares classes, since it keeps their order.

In floating point it keeps that order only for the classes whose probability does not underflow.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ...ops import Rounding
from ...specs.property import Condition, Property, Region
from .graph import Ending, Graph
from .operators.piecewise import UPWARD, extreme
from .operators.reductions import MAXIMUM


def without_final_softmax(
    graph: Graph, property: Property, ends: Callable[[], list[Tensor]]
) -> Ending | None:
    """The logits as the graph's output, or None if `property` would not mean the same of them.

    `ends()` gives the IBP bounds [2, size] of each of the graph's tensors.
    """
    tensor, dtype = graph.output, torch.float64 if graph.precision == np.float64 else torch.float32
    while tensor and isinstance(rounding := graph.nodes[tensor - 1].operation, Rounding):
        tensor = graph.nodes[tensor - 1].inputs[0]
        dtype = min(dtype, rounding.dtype, key=lambda t: t.itemsize)
    softmax = next((softmax for softmax in graph.softmaxes if softmax.result.tensor == tensor), None)
    conditions = {condition for region in property.regions for condition in region.conditions}
    if softmax is None or not all(compares(each).all() for each in conditions):
        return None
    builder, scores = graph.builder(softmax.name), softmax.scores.reshape((-1,))
    note = (
        f"The final softmax ({softmax.name}) is left out, since the property only compares classes. "
        "The outputs here are the scores that enter it"
    )
    number, strict = torch.finfo(dtype), torch.cat([each.strict for each in conditions])
    depth = math.floor(-math.log(number.smallest_normal * scores.size))
    """A score that is no further below the best has a probability that does not underflow."""
    if strict.all():
        pass
    elif all(map(_is_about_top_class, property.regions)):
        if dtype == torch.float16:
            scores = builder.activate(Rounding(dtype, number.eps * (1 + math.log(scores.size))), scores)
            note += ", with noise for its rounding"
    elif dtype == torch.float16:
        return None
    elif (
        not softmax.logarithm and not ends()[scores.tensor][1].max() - ends()[scores.tensor][0].min() <= depth
    ):
        if strict.any():
            return None
        floor = builder.shift(MAXIMUM(builder, scores, [0]), np.array(-float(depth)))
        scores = extreme(UPWARD, builder, scores, builder.broadcast(floor, scores.shape))
        note += f". Those more than {depth} below the best are tied, as their probabilities underflow"
    return Ending(builder.nodes[len(graph.nodes) :], scores.tensor, f"{note}.")


def compares(condition: Condition) -> Tensor:
    """Booleans [rows]: the rows that are c·(y_i - y_j) with no offset, or that involve no output."""
    rows, terms = condition.rows, torch.count_nonzero(condition.rows, dim=1)
    return (terms == 0) | ((terms == 2) & (rows.amax(dim=1) == -rows.amin(dim=1)) & (condition.offsets == 0))


def _is_about_top_class(region: Region) -> bool:
    """Whether it asks that one class beats all the others, or that classes lose to some other.

    Then the best score is part of whichever comparison makes an output safe, and it never underflows.
    """
    classes = region.conditions[0].rows.shape[1]
    if region.favourite is not None:
        return len({int(each.rows.argmin()) for each in region.conditions}) == classes - 1
    return all(
        len(set(each.rows.argmin(dim=1).tolist())) == 1
        and int((each.rows > 0).any(dim=0).sum()) == classes - 1
        for each in region.conditions
    )
