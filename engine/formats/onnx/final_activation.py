"""A final monotone activation is left out, and the property is restated for the values that enter it.

A threshold on an output becomes one on its score. A comparison of two sigmoids or two tanhs becomes that of
their scores, up to where the runtime can no longer tell them from their limit. So no relaxation of the
activation is needed. A final ReLU or clipping is left out only where a strict threshold lies on its plateau.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...graph.network import Node
from ...ops import ReLU, Scale, Sigmoid, Sum, Tanh
from ...specs.property import Condition, Property
from .builder import Variable
from .final_softmax import compares
from .graph import Ending, Graph
from .operators.piecewise import DOWNWARD, UPWARD, limited
from .saturation import saturation_error


class _Threshold(NamedTuple):
    """Output `position` is unsafe where sign·value ≤ sign·at, or where it is < if `strict`."""

    position: int
    sign: int
    at: Fraction
    strict: bool


_Row = _Threshold | bool | None
"""A threshold, a row that is always or never unsafe, or None for one that compares two outputs."""


class _Step(NamedTuple):
    """A monotone function of tensor `source`. `restate` moves a threshold from its output to its input."""

    node: Node
    source: int
    restate: Callable[[_Threshold], _Row]
    gains: Callable[[_Threshold], bool] = lambda row: False
    """Whether leaving it out is worth it for this threshold."""


def without_final_activation(
    graph: Graph, property: Property, ends: Callable[[], list[Tensor]]
) -> tuple[Ending, Property] | None:
    """The output before the final activation and the property restated for it, or None if nothing is gained.

    `ends()` gives the IBP bounds [2, size] of each of the graph's tensors.
    """
    steps = _final_steps(graph)
    if all(isinstance(step.node.operation, Scale | Sum) and len(step.node.inputs) == 1 for step in steps):
        return None
    conditions = list({condition: None for region in property.regions for condition in region.conditions})
    if not all((compares(each) | (each.rows.count_nonzero(dim=1) == 1)).all() for each in conditions):
        return None
    rows = {each: _rows(each) for each in conditions}
    if any(None in each for each in rows.values()):
        if not isinstance(steps[0].node.operation, Sigmoid | Tanh):
            return None
        steps = steps[:1]
    elif not any(isinstance(step.node.operation, Sigmoid | Tanh) for step in steps) and not any(
        region.has_ties for region in property.regions
    ):
        return None

    best, names = None, list[str]()
    for step in steps:
        listed = [row for each in rows.values() for row in each]
        gains = None in listed or any(step.gains(row) for row in listed if isinstance(row, _Threshold))
        rows = {
            each: [step.restate(r) if isinstance(r, _Threshold) else r for r in own]
            for each, own in rows.items()
        }
        names += [step.node.name]
        best = (step, rows, names.copy()) if gains else best
    if best is None:
        return None

    step, rows, names = best
    builder, scores = graph.builder(step.node.name), Variable(step.source, (property.outputs,))
    note = (
        f"The final activation ({', '.join(dict.fromkeys(reversed(names)))}) is left out, since it keeps "
        "the order of values. The outputs here are the scores that enter it"
    )
    strict = {bool(each.strict[k]) for each, own in rows.items() for k, row in enumerate(own) if row is None}
    if False in strict:
        limit = _saturation(step.node, graph)
        if not ends()[step.source].abs().max() <= limit:
            if True in strict:
                return None
            scores = limited(UPWARD, builder, scores, np.array(-limit))
            scores = limited(DOWNWARD, builder, scores, np.array(limit))
            note += f", held within ±{limit:.3g}, beyond which it rounds them to a tie"
    if any(row is not None for each in rows.values() for row in each):
        restated = cache(lambda each: _condition(each, rows[each]))
        regions = [replace(r, conditions=tuple(map(restated, r.conditions))) for r in property.regions]
        property = replace(property, regions=tuple(regions), restates=property.given)
        note += ", and the conditions are restated for them"
    return Ending(builder.nodes[len(graph.nodes) :], scores.tensor, f"{note}."), property


def _final_steps(graph: Graph) -> list[_Step]:
    """The element-wise monotone functions at the end of the graph, the last one first."""
    steps, tensor = list[_Step](), graph.output
    clippings = {clipping.result.tensor: clipping for clipping in graph.clippings}
    while tensor:
        node = graph.nodes[tensor - 1]
        if clipping := clippings.get(tensor):
            steps.append(_clip_step(node, clipping.source.tensor, clipping.lower, clipping.upper))
        elif isinstance(node.operation, ReLU):
            steps.append(_clip_step(node, node.inputs[0], np.zeros(()), np.array(np.inf)))
        elif isinstance(node.operation, Sigmoid | Tanh):
            steps.append(_smooth_step(node, graph))
        elif isinstance(node.operation, Scale | Sum) and len(node.inputs) == 1:
            steps.append(_affine_step(node, node.operation))
        else:
            break
        tensor = steps[-1].source
    return steps


def _affine_step(node: Node, operation: Scale | Sum) -> _Step:
    def restate(row: _Threshold) -> _Row:
        weight = float(operation.weight[row.position]) if isinstance(operation, Scale) else 1.0
        at = row.at - (0 if operation.bias is None else Fraction(operation.bias[row.position].item()))
        if not weight:
            return row.sign * at > 0 or (at == 0 and not row.strict)
        sign, at = row.sign * (1 if weight > 0 else -1), at / Fraction(weight)
        if float(np.float32(weight)) != weight:  # It may be a rounded reciprocal.
            at += sign * abs(at) / 2**48
        return row._replace(sign=sign, at=at)

    return _Step(node, node.inputs[0], restate)


def _clip_step(node: Node, source: int, lower: np.ndarray, upper: np.ndarray) -> _Step:
    def limits(row: _Threshold) -> tuple[float, float]:
        """The least and the greatest sign·value."""
        low, high = sorted(row.sign * float(end.flat[row.position % end.size]) for end in (lower, upper))
        return low, high

    def restate(row: _Threshold) -> _Row:
        (low, high), at = limits(row), row.sign * row.at
        if at <= low if row.strict else at < low:
            return False
        return True if (at > high if row.strict else at >= high) else row

    return _Step(node, source, restate, lambda row: row.strict and row.sign * row.at == limits(row)[1])


def _smooth_step(node: Node, graph: Graph) -> _Step:
    """A threshold moves outwards by the runtime's error, and lies no further out than the saturation."""
    sigmoid, limit = isinstance(node.operation, Sigmoid), _saturation(node, graph)

    def restate(row: _Threshold) -> _Row:
        centred = row.sign * (2 * row.at - 1 if sigmoid else row.at)
        if centred < -1 or (centred == -1 and row.strict):
            return False
        if centred == 0 and row.strict:  # A runtime is exact in the middle.
            return row._replace(at=Fraction(0))
        centred += 4 * Fraction(saturation_error(graph.precision))
        score = max(_inverse(node, centred), -limit) if centred < 1 else math.inf
        return row._replace(at=row.sign * Fraction(score), strict=False) if score < limit else True

    return _Step(node, node.inputs[0], restate, lambda row: restate(row) is not False)


def _inverse(node: Node, centred: Fraction) -> float:
    """The score at which a sigmoid or tanh, stretched to run from -1 to 1, has this value."""
    odds = (1 + centred) / (1 - centred)
    logarithm = math.log(odds.numerator) - math.log(odds.denominator)
    return logarithm if isinstance(node.operation, Sigmoid) else logarithm / 2


def _saturation(node: Node, graph: Graph) -> float:
    """The score from which on the runtime may not tell the function from its limit."""
    return _inverse(node, 1 - 2 * Fraction(saturation_error(graph.precision)))


def _rows(condition: Condition) -> list[_Row]:
    found = list[_Row]()
    for k, (row, offset) in enumerate(zip(condition.rows, condition.offsets.tolist(), strict=True)):
        used, strict = row.nonzero()[:, 0].tolist(), bool(condition.ties[k])
        if len(used) == 1:
            weight = row[used[0]].item()
            sign, at = (1 if weight > 0 else -1), -Fraction(offset) / Fraction(weight)
            if condition.rounded is not None and condition.rounded[k]:
                at += sign * abs(at) / 2**50
            found.append(_Threshold(used[0], sign, at, strict))
        else:
            found.append(None if used else offset < 0 or (offset == 0 and not strict))
    return found


def _condition(given: Condition, rows: list[_Row]) -> Condition:
    """A row that no output decides has the value 1 if it is never unsafe, and otherwise -1."""
    matrix, offsets, strict = given.rows.clone(), given.offsets.clone(), given.ties.clone()
    for k, row in enumerate(rows):
        if isinstance(row, _Threshold):
            exact = max(min(-row.sign * row.at, Fraction(1e300)), Fraction(-1e300))
            matrix[k], strict[k] = 0, row.strict
            matrix[k, row.position] = row.sign
            offsets[k] = float(exact) if float(exact) <= exact else math.nextafter(float(exact), -math.inf)
        elif row is not None:
            matrix[k], offsets[k], strict[k] = 0, -1.0 if row else 1.0, False
    return Condition(matrix, offsets, strict)
