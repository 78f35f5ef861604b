"""Slow, plain answers to compare the engine with. They read a ReLU network's weights, and nothing else.

Tensors are numbered as in `Network`. Linear and mixed-integer programs go to HiGHS, through scipy.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import inf, prod

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from zonoscope.engine.domains.forms import Array, Forms
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.graph.network import Network, Node
from zonoscope.engine.ops import Concatenate, Dense, ReLU, Scale, Select, Sum
from zonoscope.engine.specs.problem import Problem
from zonoscope.engine.specs.property import Condition

exactly = np.vectorize(Fraction, otypes=[object])


def _matrix(node: Node) -> Array:
    """The matrix that a linear node applies to its inputs, set one after the other."""
    operation, unit = node.operation, np.eye(prod(node.shape))
    match operation:
        case Dense():
            return operation.weight.numpy()
        case Scale():
            return np.diag(operation.weight.numpy())
        case Select():
            return np.eye(operation.input_size)[operation.index.numpy()]
        case Sum():
            return np.tile(unit, operation.count)
        case Concatenate():
            return unit
    raise TypeError(operation)


def walk(
    network: Network,
    inputs: Array,
    relu: Callable[[int, Array], Array],
    ones: Array | int = 1,
    number: Callable[[Array], Array] = np.asarray,
) -> list[Array]:
    """The layers [rows, size] of a forward pass. `relu(layer, x)` activates, and `ones` scales biases."""
    values = [inputs]
    for node in network.nodes:
        joined = np.hstack([values[source] for source in node.inputs])
        if isinstance(node.operation, ReLU):
            values.append(relu(network.tensors.index(node.inputs[0]), joined))
        else:
            bias = node.operation.bias
            values.append(
                joined @ number(_matrix(node)).T + (0 if bias is None else ones * number(bias.numpy()))
            )
    return [values[tensor] for tensor in network.tensors]


def run(network: Network, inputs: Array) -> list[Array]:
    """The layers [points, size] of real executions."""
    return walk(network, inputs, lambda _, x: np.maximum(x, 0))


def run_exactly(network: Network, inputs: Array) -> list[Array]:
    """The same in rational arithmetic."""
    return walk(network, exactly(inputs), lambda _, x: np.maximum(x, 0), number=exactly)


def margins(condition: Condition, outputs: Array, number: Callable[[Array], Array] = np.asarray) -> Array:
    return (outputs @ number(condition.rows.numpy()).T + number(condition.offsets.numpy())).max(axis=1)


def box(problem: Problem, sub: SubProblem) -> tuple[Array, Array]:
    region = problem.property.regions[sub.region]
    lower, upper = region.lower.numpy().copy(), region.upper.numpy().copy()
    for (_, position), at, above in sub.cuts:
        if above:
            lower[position] = max(lower[position], at)
        else:
            upper[position] = min(upper[position], at)
    return lower, upper


def belongs(problem: Problem, sub: SubProblem, layers: Sequence[Array], tolerance: float = 0) -> Array:
    """Which executions lie in the sub-problem's box and meet its splits."""
    lower, upper = box(problem, sub)
    inside = ((lower - tolerance <= layers[0]) & (layers[0] <= upper + tolerance)).all(axis=1)
    for (layer, position), at, above in sub.splits:
        inside &= (1 if above else -1) * (layers[layer][:, position] - at) >= -tolerance
    return inside


def least(objectives: Array, constraints: Array) -> float:
    """The minimum of the largest objective over v in [-1, 1], where the constraints are at least 0.

    Each row is a constant, then the coefficients of v. The result is ∞ if no v meets the constraints.
    """
    symbols = objectives.shape[1] - 1
    return _least(objectives, constraints, -np.ones(symbols), np.ones(symbols), np.zeros(symbols))


def _least(objectives: Array, constraints: Array, lower: Array, upper: Array, integral: Array) -> float:
    rows = np.vstack([-objectives, constraints])
    level = np.arange(len(rows)) < len(objectives)
    result = milp(
        np.append(np.zeros(len(lower)), 1),
        constraints=LinearConstraint(np.column_stack([rows[:, 1:], level]), lb=-rows[:, 0]),
        integrality=np.append(integral, 0),
        bounds=Bounds(np.append(lower, -inf), np.append(upper, inf)),
        options={"mip_rel_gap": 0, "presolve": False},
    )
    assert result.status in (0, 2), result.message
    return inf if result.status == 2 else float(result.fun)


def table(forms: Forms, symbols: int) -> Array:
    """Forms as the rows that `least` takes."""
    return np.column_stack([forms.centre, np.pad(forms.generators, ((0, 0), (0, symbols - forms.symbols)))])


def distance(values: Array, forms: Forms, constraints: Forms, symbols: int) -> float:
    """How near the forms come to the values, in the worst of them, for one choice of the symbols."""
    misses = table(forms, symbols)
    misses[:, 0] -= values
    return least(np.vstack([misses, -misses]), table(constraints, symbols))


def _box_as_forms(lower: Array, upper: Array, variables: int) -> tuple[Array, Array]:
    """The inputs [1 + variables, inputs] as affine functions of variables in [-1, 1], and the constant 1."""
    inputs = np.zeros((1 + variables, len(lower)))
    inputs[0], inputs[1 : 1 + len(lower)] = (lower + upper) / 2, np.diag(upper - lower) / 2
    return inputs, np.eye(1 + variables, 1)


def _objectives(condition: Condition, outputs: Array, one: Array) -> Array:
    return (outputs @ condition.rows.numpy().T + one * condition.offsets.numpy()).T


def _splits(sub: SubProblem, layer: int, x: Array) -> list[Array]:
    one = np.eye(len(x))[0]
    return [
        (1 if above else -1) * (x[:, k] - at * one) for (read, k), at, above in sub.splits if read == layer
    ]


def deepz_bounds(problem: Problem, sub: SubProblem) -> list[float]:
    """Each condition's bound by forward DeepZ on dense generators, with a linear program for every range."""
    network, (lower, upper) = problem.network, box(problem, sub)
    variables = len(lower) + sum(network.size(layer) for layer in network.activations)
    inputs, one = _box_as_forms(lower, upper, variables)
    fresh, constraints = iter(np.eye(1 + variables)[1 + len(lower) :]), []

    def lowest(objectives: Array) -> float:
        if not constraints and len(objectives) == 1:
            return float(objectives[0, 0] - np.abs(objectives[0, 1:]).sum())
        return least(objectives, np.reshape(constraints, (-1, 1 + variables)))

    def relu(layer: int, x: Array) -> Array:
        constraints.extend(_splits(sub, layer, x))
        y = np.zeros_like(x)
        for k, form in enumerate(x.T):
            low, high = lowest(form[None]), -lowest(-form[None])
            if low < 0 < high:
                slope = high / (high - low)
                y[:, k] = slope * form - slope * low / 2 * (one[:, 0] + next(fresh))
            elif low + high > 0:
                y[:, k] = form
        return y

    outputs = walk(network, inputs, relu, one)[-1]
    return [lowest(_objectives(c, outputs, one)) for c in problem.property.regions[sub.region].conditions]


def true_margins(problem: Problem, sub: SubProblem, relaxed=None) -> list[float]:
    """Each condition's least margin over the real executions of `sub`, by a MILP, or ∞ if there are none.

    With `relaxed`, a pair of abstractions and a layer, it is over the points of that layer's abstraction.
    """
    network, (lower, upper) = problem.network, box(problem, sub)
    neurons = sum(network.size(layer) for layer in network.activations)
    variables = len(lower) + 2 * neurons
    inputs, one = _box_as_forms(lower, upper, variables)
    unit = np.eye(1 + variables)[1 + len(lower) :]
    fresh, constraints = zip(unit[:neurons], unit[neurons:], strict=True), []

    def relu(layer: int, x: Array) -> Array:
        constraints.extend(_splits(sub, layer, x))
        y = np.zeros_like(x)
        for k, form in enumerate(x.T):
            (share, active), big = next(fresh), np.abs(form).sum()
            if relaxed and layer < relaxed[1] and k in (ranges := relaxed[0].relaxations[layer]).relaxed:
                low, high = float(ranges.lower[k]), float(ranges.upper[k])
                y[:, k] = high / (high - low) * (form - low * share)
                continue
            y[:, k] = big * share
            constraints.extend([y[:, k] - form, active - share, form + big * (one[:, 0] - active) - y[:, k]])
        return y

    outputs = walk(network, inputs, relu, one)[-1]
    index = np.arange(variables)
    ends, integral = (np.where(index < len(lower), -1, 0), np.ones(variables)), index >= variables - neurons
    rows = np.reshape(constraints, (-1, 1 + variables))
    conditions = problem.property.regions[sub.region].conditions
    return [_least(_objectives(c, outputs, one), rows, *ends, integral) for c in conditions]
