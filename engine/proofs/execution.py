"""How far an execution in the file's own type can lie from real arithmetic, and whether a proof covers it.

Each tensor gets a bound E on |executed - real|. A sum of n products is off by at most (n + 8)·u times the
magnitudes summed, in any order, where u is the type's unit roundoff. An activation passes on E times its
steepest slope within E of its range, so a ReLU that stays inactive passes on nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..domains.abstractions import Abstractions
from ..domains.deepz import DEEPZ
from ..domains.forms import Array, Indices
from ..domains.subproblem import SubProblem
from ..graph.intervals import propagate
from ..graph.network import Network
from ..ops import Activation, Curve, Gated, Jump, Linear, Product, Rectifier, Rounding, Sinusoid
from ..specs.problem import Problem
from ..specs.property import Condition
from .bound_cache import BoundCache
from .snapshot import TreeSnapshot

_SPARE = 8
"""Roundings allowed for a folded constant, or for an elementary function."""
_FEW_BOXES, _FEW_NEURONS = 16, 30_000
"""Beyond either, the magnitudes come from intervals over the hull of the boxes, and not from zonotopes."""
_MOST_LEAVES, _WORK = 64, 20_000
"""So many leaves get a rounding of their own, and at most the second number over the network's neurons."""


@dataclass(frozen=True)
class RoundingCover:
    """Where rounding threatens a proof most: the proved `bound`, and what `rounding` can take off it.

    If it is not `covered`, the property is proved in real arithmetic only. That is no sign of a violation.
    """

    type: str
    bound: float
    rounding: float
    before_activation: bool
    """Whether both are of the scores that enter a final activation, whose own rounding is left out."""

    @property
    def covered(self) -> bool:
        return self.bound > self.rounding or self.bound == math.inf


def number_type(problem: Problem) -> np.dtype[np.floating] | None:
    """The coarsest type that the files compute in. None for a network that has no file."""
    types = [each.precision for each in problem.networks if each.precision is not None]
    return min(types, key=lambda each: each.itemsize) if len(types) == len(problem.networks) else None


@np.errstate(all="ignore")
def rounding_cover(snapshot: TreeSnapshot, cache: BoundCache) -> RoundingCover | None:
    """Of a finished proof. Where the rounding over a whole input box is too much, the weakest leaves get
    their own, from their narrower ranges."""
    trace, problem = snapshot.trace, snapshot.trace.problem
    if (dtype := number_type(problem)) is None:
        return None
    cache = cache if cache.domain is DEEPZ else BoundCache(problem, check_cancelled=cache.check_cancelled)
    network, regions = problem.network, problem.property.regions
    boxes, hull = torch.stack([each.outer_ends(each.lower, each.upper) for each in regions]), None
    if len(regions) > _FEW_BOXES or network.neurons > _FEW_NEURONS:
        hull = _outputs(network, dtype, torch.stack([boxes[:, 0].amin(0), boxes[:, 1].amax(0)]), None)

    def over(sub: SubProblem) -> Array:
        outputs = hull or _outputs(network, dtype, boxes[sub.region], cache.abstractions(sub))
        return np.array(_margins(regions[sub.region].conditions, dtype, *outputs))

    coarse, nodes = [over(SubProblem(root)) for root in range(trace.roots)], _narrowest(snapshot)
    roots = snapshot.tree_index.root[nodes]
    threats = np.nan_to_num(np.array([each.max() for each in coarse])[roots] / snapshot.subtree_bounds[nodes])
    worst, spare = (-1.0, math.inf, 0.0), 0 if hull else _WORK // max(network.neurons, _WORK // _MOST_LEAVES)
    for place in np.argsort(-threats, kind="stable").tolist():
        if threats[place] <= worst[0] or worst[0] >= 1:
            break
        node, roundings = int(nodes[place]), coarse[roots[place]]
        bounds, sub = np.array(snapshot.condition_bounds(node)), trace.subproblem(node)
        if (roundings >= bounds).any() and (spare := spare - 1) >= 0 and not cache.abstractions(sub).empty:
            roundings = np.fmin(roundings, over(sub))
        worst = max(worst, *zip(np.nan_to_num(roundings / bounds), bounds, roundings, strict=True))
    _, bound, rounding = map(float, worst)
    return RoundingCover(dtype.name, bound, rounding, problem.property.restates is not None)


def _narrowest(snapshot: TreeSnapshot) -> Indices:
    """The nodes at which bisecting and tightening end. Splits of neurons hardly narrow the magnitudes."""
    columns, index = snapshot.columns, snapshot.tree_index
    narrowing = columns.bisects | columns.tightens
    last = index.count_above(~narrowing) == 0
    last[columns.divided[narrowing]] = False
    return np.flatnonzero(last)


def margin_rounding(problem: Problem, state: Abstractions, condition: Condition) -> float | None:
    """The most that an execution's rounding moves the margin of an input that `state` holds."""
    if (dtype := number_type(problem)) is None:
        return None
    outputs = _outputs(problem.network, dtype, torch.stack([state.lower, state.upper]), state)
    return _margins([condition], dtype, *outputs)[0]


def _margins(
    conditions: Sequence[Condition], dtype: np.dtype[np.floating], size: Tensor, error: Tensor
) -> list[float]:
    """The rows may be worked out in the file's type too."""
    unit, found = _number(dtype).eps / 2, []
    for each in conditions:
        rows, terms = each.rows.abs(), each.rows.count_nonzero(dim=1)
        sizes = (rows * (size + error)).where(rows > 0, 0).sum(dim=1) + each.offsets.abs()
        moved = (rows * error).where(rows > 0, 0).sum(dim=1) + (terms + _SPARE) * unit * sizes
        found.append(float(moved.nan_to_num(math.inf, math.inf).max()))
    return found


def _number(dtype: np.dtype[np.floating]) -> torch.finfo:
    """Float16 is summed in float32, and its own roundings are nodes of the network."""
    return torch.finfo(torch.float64 if dtype.itemsize > 4 else torch.float32)


@np.errstate(all="ignore")
def _outputs(
    network: Network, dtype: np.dtype[np.floating], box: Tensor, state: Abstractions | None
) -> tuple[Tensor, Tensor]:
    """The greatest magnitude of each real output, and E."""

    def narrowed(tensor: int, ends: Tensor) -> Tensor:
        each = state.relaxations.get(network.layer_of[tensor]) if state else None
        return torch.stack([ends[0].fmax(each.outer[0]), ends[1].fmin(each.outer[1])]) if each else ends

    ends, number = propagate(network.nodes, box, narrow=narrowed), _number(dtype)
    unit, sizes = number.eps / 2, [each.abs().amax(dim=0) for each in ends]
    errors = [unit * sizes[0] + number.tiny]
    for tensor, node in enumerate(network.nodes, start=1):
        if isinstance(operation := node.operation, Linear):
            count = operation.terms + len(node.inputs) + _SPARE
            share = count * unit / max(1 - count * unit, 1e-300)
            operands = (torch.stack([errors[k], sizes[k] + errors[k]]) for k in node.inputs)
            passed, summed = operation.absolute.map(*operands)
            summed = summed if operation.bias is None else summed + operation.bias.abs()
            error = (passed + share * summed + count * number.tiny).where(summed < number.max, math.inf)
        else:
            error = _through(operation, ends[tensor - 1], errors[-1], unit)
            error = error + _SPARE * unit * (sizes[tensor] + error) * (not _is_exact(operation)) + number.tiny
        errors.append(error.where(sizes[tensor] + error < number.max, math.inf))
    return sizes[-1], errors[-1]


def _is_exact(activation: Activation) -> bool:
    return isinstance(activation, Jump) or (isinstance(activation, Rectifier) and not activation.alpha)


def _through(activation: Activation, ends: Tensor, error: Tensor, unit: float) -> Tensor:
    """E after an activation, but for a few roundings of its result."""
    lower, upper = ends[0] - error, ends[1] + error
    size = torch.maximum(-lower, upper)
    if isinstance(activation, Product):
        return activation.push(size, error + (activation.inner + 1) * unit * size)
    if isinstance(activation, Jump):
        return activation.interval(torch.stack([lower, upper])).diff(dim=0)[0]
    if isinstance(activation, Rounding):
        return error + 2 * activation.relax(lower, upper).noise
    passed = error * torch.stack(activation.slope_range(lower, upper)).abs().amax(dim=0)
    if isinstance(activation, Rectifier):
        return passed
    # Runtimes approximate smooth functions to within an absolute error.
    passed += (
        2 * _SPARE * unit * (1 + size if isinstance(activation, Gated | Sinusoid) else 1) + activation.error
    )
    return (
        passed.where(activation.bounded(lower, upper), math.inf) if isinstance(activation, Curve) else passed
    )
