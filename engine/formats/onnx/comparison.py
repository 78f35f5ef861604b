"""Checks that a network was read correctly, by comparing it with onnxruntime.

The bookkeeping is in numpy, whose calls cost much less than torch's on arrays of this size.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import prod
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...graph.network import Network, Node
from ...ops import (
    Activation,
    Curve,
    Gated,
    Jump,
    Linear,
    Product,
    Rectifier,
    Rounding,
    Sinusoid,
)
from .graph import Graph
from .parsing import Array

_PROBES = ((0.0, 1.0), (-1.0, 1.0), (-0.1, 0.1), (-10.0, 10.0))
"""The range from which each probe's inputs are drawn."""

_NOISY_RUNS = 3
_SAFETY = 64
"""How many times the simulated rounding error the file's outputs may be off."""
_UNKNOWN = 1e100
_T = TypeVar("_T")


def compare_graph(graph: Graph) -> None:
    """`compare` with the file. One with jumps or poles, which magnify any rounding, goes node by node."""
    activations = [node.operation for node in graph.nodes if isinstance(node.operation, Activation)]
    if all(each.lipschitz and not each.needs_intervals for each in activations):
        compare(graph.whole, graph.original, graph.precision)
    else:
        compare_tensors(graph, _probes(prod(graph.input_shape), graph.precision)[0], in_box=False)


def _probes(inputs: int, precision: np.dtype[np.floating]) -> tuple[Array, np.random.Generator]:
    draws, random = np.random.default_rng(0).spawn(2)
    return np.array([draws.uniform(*ends, inputs) for ends in _PROBES], precision).astype(float), random


@np.errstate(all="ignore")
def compare(
    network: Network,
    original: Callable[[Array], Array],
    precision: np.dtype[np.floating],
    judge: str = "onnxruntime",
) -> None:
    """Raise InputError unless the network's outputs match those of `original` on a few fixed inputs.

    `original` maps [inputs] to [outputs] in the type `precision`, and messages call it `judge`.
    """
    probes, random = _probes(network.size(0), precision)
    outputs = _forward(network.nodes, torch.from_numpy(probes), lambda _, node, xs: node.operation(*xs))
    compared = False
    for inputs, ours in zip(probes, outputs.detach().numpy(), strict=True):
        theirs = original(inputs)
        if ours.shape != theirs.shape:
            raise InputError(f"it was read as having {len(ours)} outputs, but {judge} gives {len(theirs)}")
        finite = np.isfinite(theirs) & np.isfinite(ours)
        difference, sizes = abs(np.where(finite, ours - theirs, 0)), abs(np.where(finite, ours, 0))
        wrong = difference > _SAFETY * float(np.finfo(precision).eps) * (sizes + sizes.mean())
        if wrong.any():
            wrong &= difference > _SAFETY * _rounding_error(network, inputs, precision, random)
        if wrong.any():
            output = wrong.argmax()
            raise InputError(
                f"as read, the network differs from {judge}: on a test input, output {output} is "
                f"{ours[output]:.9g}, but {judge} gives {theirs[output]:.9g}"
            )
        compared |= bool(finite.all())
    if not compared:
        raise InputError("the network's outputs are NaN or infinite on every test input")


@np.errstate(all="ignore")
def compare_tensors(graph: Graph, points: Array, in_box: bool = True) -> None:
    """Raise InputError unless every tensor of the file matches onnxruntime's at `points` [points, inputs].

    Each node is run on onnxruntime's own operands, so the tolerance is that of one node at any depth, and no
    later ReLU can hide a difference. If the points are `in_box`, no output may overflow either.
    """
    parts = [points[:, part].astype(dtype) for part, dtype in graph.original.parts]
    points = np.concatenate(parts, axis=1, dtype=np.float64)
    points = points[np.isfinite(points).all(axis=1)]
    if not (graph.tensors and len(points)):
        return
    results, names = graph.original.tensors(list(graph.tensors), points), defaultdict[int, list[str]](list)
    for name, variable in graph.tensors.items():
        names[variable.tensor].append(name)
    reals = (each[0].dtype for each in results.values() if each[0].dtype.kind == "f")
    coarsest = min([graph.precision, *reals], key=lambda dtype: dtype.itemsize)
    epsilon = float(np.finfo(np.promote_types(coarsest, np.float32)).eps)
    least_share = 2 * float(np.finfo(coarsest).eps)

    def step(tensor: int, node: Node, operands: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        """The tensor's values and their error [points, size], from those of the node's operands."""
        ours = node.operation(*[torch.from_numpy(x) for x, _ in operands]).detach().numpy()
        if isinstance(node.operation, Linear):
            error = _linear_error(node.operation, operands, epsilon, least_share)
        else:
            error = _activation_error(node.operation, *operands[0], epsilon) + _SAFETY * epsilon * abs(ours)
        if tensor in graph.ill_conditioned:
            error = error + _UNKNOWN
        for name in names[tensor]:
            theirs = np.array(results[name], np.float64).reshape(len(points), -1)
            if theirs.shape != ours.shape:
                sizes = f"{ours.shape[1]} elements, but onnxruntime gives {theirs.shape[1]}"
                raise InputError(f"the tensor {name!r} was read as having {sizes}")
            own = np.finfo(dtype if (dtype := results[name][0].dtype).kind == "f" else np.float64)
            spacing = float(own.eps) * abs(ours) + float(own.smallest_normal)
            difference, tolerance = abs(ours - theirs), error + spacing
            if (difference < tolerance).all():  # The usual case, in which all values are finite too.
                ours, error = theirs, spacing
                continue
            known = np.isfinite(theirs)
            wrong = (difference > tolerance) & known
            if in_box and tensor == graph.output and own.bits > 16:
                wrong |= ~known & np.isfinite(ours)
            if wrong.any():
                place = tuple(np.argwhere(wrong)[0])
                where = "an input of the property's box" if in_box else "a test input"
                raise InputError(
                    f"as read, the network differs from onnxruntime: on {where}, "
                    f"element {place[1]} of the tensor {name!r} is {ours[place]:.9g}, but "
                    f"onnxruntime gives {theirs[place]:.9g}"
                )
            # What follows an overflow is not compared.
            ours, error = np.where(known, theirs, ours), np.where(known, spacing, _UNKNOWN)
        return ours, error

    _forward(graph.nodes, (points, np.zeros_like(points)), step)


def _forward(nodes: Sequence[Node], first: _T, step: Callable[[int, Node, list[_T]], _T]) -> _T:
    """The last result of `step(tensor, node, operands)` over the nodes. Others are freed once read."""
    last_use = {source: tensor for tensor, node in enumerate(nodes, start=1) for source in node.inputs}
    values, result = {0: first}, first
    for tensor, node in enumerate(nodes, start=1):
        values[tensor] = result = step(tensor, node, [values[source] for source in node.inputs])
        for source in {*node.inputs, tensor}:
            if last_use.get(source, tensor) == tensor:
                del values[source]
    return result


def _linear_error(
    operation: Linear, operands: list[tuple[Array, Array]], epsilon: float, least_share: float
) -> Array:
    """How far a runtime's result may be from ours, for operands given as (values, error)."""
    share = max((_SAFETY + operation.terms / 8) * epsilon, least_share)
    spread = operation.absolute.map(*[torch.from_numpy(e + share * abs(x)) for x, e in operands]).numpy()
    return spread if operation.bias is None else spread + share * abs(operation.bias.numpy())


def _activation_error(operation: Activation, x: Array, error: Array, epsilon: float) -> Array:
    ends = torch.from_numpy(x - error), torch.from_numpy(x + error)
    if isinstance(operation, Product):
        sizes = torch.from_numpy(abs(x) + error)
        share = (_SAFETY + operation.inner) * epsilon
        return np.asarray(operation.push(sizes, torch.from_numpy(error) + share * sizes).numpy())
    if isinstance(operation, Jump):
        return np.asarray(2 * np.ptp(operation.interval(torch.stack(ends)).numpy(), axis=0))
    least, greatest = (abs(slope.detach().numpy()) for slope in operation.slope_range(*ends))
    spread: Array = error * np.maximum(least, greatest)
    if not isinstance(operation, Rectifier):
        spread += 8 * epsilon * (1 + abs(x) if isinstance(operation, Gated | Sinusoid) else 1)
    if operation.error:
        spread += operation.error_over(*ends).numpy()
    if isinstance(operation, Curve):
        spread[~operation.bounded(*ends).numpy()] = _UNKNOWN
    return spread + 2 * operation.relax(*ends).noise.numpy() if isinstance(operation, Rounding) else spread


def _rounding_error(
    network: Network, inputs: Array, precision: np.dtype[np.floating], random: np.random.Generator
) -> Array:
    """An estimate [outputs] of how far rounding to `precision` moves the outputs at `inputs` [inputs].

    A worst-case bound grows exponentially with depth, and would let any deep network pass. So row 0 of the
    batch is run exactly, and in the others each tensor is perturbed by one rounding of the terms it sums.
    """
    epsilon, smallest = float(np.finfo(precision).eps), float(np.finfo(precision).tiny)
    rounding = torch.zeros(1, 1)

    def step(tensor: int, node: Node, operands: list[Tensor]) -> Tensor:
        nonlocal rounding
        operation, result = node.operation, node.operation(*operands)
        if isinstance(operation, Linear):
            terms = operation.absolute.map(*(operand[:1].abs() for operand in operands))
            terms = terms if operation.bias is None else terms + operation.bias.abs()
        else:  # Runtimes approximate smooth functions to within an absolute error.
            terms = result[:1].abs() + (0 if isinstance(operation, Rectifier) else 1)
        rounding = epsilon * terms + smallest
        noise = torch.from_numpy(random.standard_normal(result.shape))
        noise[0] = 0
        return result + noise * rounding

    outputs = _forward(network.nodes, torch.from_numpy(inputs).expand(1 + _NOISY_RUNS, -1), step)
    spread = (outputs[1:] - outputs[0]).abs()
    return (spread.amax(dim=0) + spread.mean() + rounding[0]).detach().numpy()
