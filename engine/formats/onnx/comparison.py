"""The guard against a silent misread: the lowered network must agree with the file on a few inputs."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...errors import InputError
from ...model.linear import Linear
from ...model.network import Network

_PROBES = ((0.0, 1.0), (-1.0, 1.0), (-0.1, 0.1), (-10.0, 10.0))
"""The range from which each probe's inputs are drawn."""

_NOISY_RUNS = 3
_SAFETY = 64
"""How many times the simulated rounding error the file's outputs may be off."""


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
            terms = result[:1].abs() + (0 if operation.splittable else 1)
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
