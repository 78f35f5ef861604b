"""The guards against a silent misread: the lowered network must agree with its file.

`compare` looks at the outputs on fixed inputs, and `compare_tensors` at every tensor on inputs that matter.
"""

from collections import defaultdict
from collections.abc import Callable
from math import prod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...errors import InputError
from ...graph.network import Network, Node
from ...ops import Convolution, Dense, Linear, Rectifier, Rounding
from .graph import Graph

_PROBES = ((0.0, 1.0), (-1.0, 1.0), (-0.1, 0.1), (-10.0, 10.0))
"""The range from which each probe's inputs are drawn."""

_NOISY_RUNS = 3
_SAFETY = 64
"""How many times the simulated rounding error the file's outputs may be off."""
_UNKNOWN = 1e100


def compare(
    network: Network,
    original: Callable[[NDArray[np.float64]], NDArray[np.float64]],
    precision: np.dtype[np.floating],
    judge: str = "onnxruntime",
) -> None:
    """Refuse the network unless it matches `original`, which rounds to `precision`, on every probe."""
    probes, random = np.random.default_rng(0).spawn(2)
    compared = False
    for low, high in _PROBES:
        inputs = probes.uniform(low, high, network.size(0)).astype(precision).astype(np.float64)
        theirs = torch.from_numpy(original(inputs))
        ours = network(torch.from_numpy(inputs)[None])[0]
        if ours.shape != theirs.shape:
            raise InputError(f"it was read as having {len(ours)} outputs, but {judge} gives {len(theirs)}")
        finite = theirs.isfinite() & ours.isfinite()
        difference = torch.where(finite, ours - theirs, 0).abs()
        sizes = torch.where(finite, ours, 0).abs()
        wrong = difference > _SAFETY * float(np.finfo(precision).eps) * (sizes + sizes.mean())
        if wrong.any():
            wrong &= difference > _SAFETY * _rounding_error(
                network, torch.from_numpy(inputs), precision, random
            )
        if wrong.any():
            output = int(wrong.nonzero()[0])
            raise InputError(
                f"as read, the network differs from {judge}: on a test input, output {output} is "
                f"{ours[output]:.9g}, but {judge} gives {theirs[output]:.9g}"
            )
        compared |= bool(finite.all())
    if not compared:
        raise InputError("the network's outputs are NaN or infinite on every test input")


def compare_tensors(graph: Graph, points: NDArray[np.float64]) -> None:
    """Refuse the graph unless each of its file's nodes agrees with onnxruntime at `points` [points, inputs].

    Each node is run on onnxruntime's own operands, so the tolerance is that of one node at any depth, and no
    later ReLU can hide a difference.
    """
    with np.errstate(over="ignore"):
        points = np.hstack(
            [points[:, part].astype(dtype) for part, dtype in graph.original.parts], dtype=np.float64
        )
    points = points[np.isfinite(points).all(axis=1)]
    if not (graph.tensors and len(points)):
        return
    exposed, named = graph.original.exposing(list(graph.tensors)), defaultdict[int, list[int]](list)
    for number, variable in enumerate(graph.tensors.values()):
        named[variable.tensor].append(number)
    names, results = list(graph.tensors), [exposed.outputs(point) for point in points]
    coarsest = min((result.dtype for result in results[0]), key=lambda each: each.itemsize)
    last_use = {source: tensor for tensor, node in enumerate(graph.nodes, start=1) for source in node.inputs}
    values, errors = {0: torch.from_numpy(points)}, {0: torch.zeros(points.shape, dtype=torch.float64)}
    for tensor, node in enumerate(graph.nodes, start=1):
        operands = [values[source] for source in node.inputs]
        ours = node.operation(*operands)
        error = _local_error(node, operands, [errors[source] for source in node.inputs], ours, coarsest)
        for number in named[tensor]:
            theirs = torch.from_numpy(np.stack([each[number].ravel() for each in results], dtype=np.float64))
            if theirs.shape != ours.shape:
                sizes = f"{ours.shape[1]} elements, but onnxruntime gives {theirs.shape[1]}"
                raise InputError(f"the tensor {names[number]!r} was read as having {sizes}")
            own = np.finfo(results[0][number].dtype)
            spacing = float(own.eps) * ours.abs() + float(own.smallest_normal)
            wrong = ((ours - theirs).abs() > error + spacing) & theirs.isfinite()
            if tensor == graph.output and own.bits > 16:
                wrong |= ~theirs.isfinite() & ours.isfinite()
            if wrong.any():
                place = tuple(wrong.nonzero()[0].tolist())
                raise InputError(
                    f"as read, the network differs from onnxruntime: on an input of the property's box, "
                    f"element {place[1]} of the tensor {names[number]!r} is {ours[place]:.9g}, but "
                    f"onnxruntime gives {theirs[place]:.9g}"
                )
            # What follows an overflow is not compared.
            known = theirs.isfinite()
            ours, error = theirs.where(known, ours), spacing.where(known, _UNKNOWN)
        values[tensor], errors[tensor] = ours, error
        for source in {*node.inputs, tensor}:
            if last_use.get(source, tensor) == tensor:
                del values[source], errors[source]


def _local_error(
    node: Node, operands: list[Tensor], errors: list[Tensor], result: Tensor, dtype: np.dtype[np.floating]
) -> Tensor:
    """How far a runtime's result may be from `result`, if its operands are within `errors` of `operands`."""
    operation, number = node.operation, np.finfo(np.promote_types(dtype, np.float32))
    if isinstance(operation, Linear):
        terms = prod(operation.weight.shape[1:]) if isinstance(operation, Dense | Convolution) else 1
        share = max((_SAFETY + terms / 8) * float(number.eps), 2 * float(np.finfo(dtype).eps))
        spread = operation.absolute.map(*(e + share * x.abs() for x, e in zip(operands, errors, strict=True)))
        return spread if operation.bias is None else spread + share * operation.bias.abs()
    (x,), (error,) = operands, errors
    spread = error * torch.stack(operation.slope_range(x - error, x + error)).abs().amax(dim=0)
    spread += 0 if isinstance(operation, Rectifier) else 8 * float(number.eps)
    if isinstance(operation, Rounding):
        spread += 2 * operation.relax(x - error, x + error).noise
    return spread + _SAFETY * float(number.eps) * result.abs()


def _rounding_error(
    network: Network, inputs: Tensor, precision: np.dtype[np.floating], random: np.random.Generator
) -> Tensor:
    """An estimate of how far rounding to `precision` moves each output.

    A worst-case bound grows exponentially with depth, and would let any deep network pass. So row 0 of the
    batch is run exactly, and in the others each tensor is shaken by one rounding of the terms that it sums.
    """
    epsilon, smallest = float(np.finfo(precision).eps), float(np.finfo(precision).tiny)
    last_use = {source: number for number, node in enumerate(network.nodes) for source in node.inputs}
    values = {0: inputs.expand(1 + _NOISY_RUNS, -1)}
    rounding = torch.zeros(1, 1)
    for number, node in enumerate(network.nodes):
        operation, operands = node.operation, [values[source] for source in node.inputs]
        result = operation(*operands)
        if isinstance(operation, Linear):
            terms = operation.absolute.map(*(operand[:1].abs() for operand in operands))
            terms = terms if operation.bias is None else terms + operation.bias.abs()
        else:  # Runtimes approximate smooth functions to within an absolute error.
            terms = result[:1].abs() + (0 if isinstance(operation, Rectifier) else 1)
        rounding = epsilon * terms + smallest
        noise = torch.from_numpy(random.standard_normal(result.shape))
        noise[0] = 0
        values[number + 1] = result + noise * rounding
        for source in node.inputs:
            if last_use[source] == number:
                values.pop(source, None)
    outputs = values[len(network.nodes)]
    spread = (outputs[1:] - outputs[0]).abs()
    return spread.amax(dim=0) + spread.mean() + rounding[0]
