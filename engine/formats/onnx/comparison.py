"""The guard against a silent misread: the lowered network must agree with the file on a few inputs."""

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...model.linear import Linear
from ...model.network import Network, Original

_PROBES = ((0.0, 1.0), (-1.0, 1.0), (-0.1, 0.1), (-10.0, 10.0))
"""The range from which each probe's inputs are drawn."""

_NOISY_RUNS = 3
_SAFETY = 64
"""How many times the simulated rounding error the file's outputs may be off."""


def compare(network: Network, original: Original, precision: np.dtype[np.floating]) -> None:
    """Refuse the network unless it matches `original`, which rounds to `precision`, on every probe."""
    random = np.random.default_rng(0)
    compared = False
    for low, high in _PROBES:
        inputs = random.uniform(low, high, network.size(0)).astype(original.dtype).astype(np.float64)
        theirs = torch.from_numpy(original(inputs))
        ours, error = _run_with_rounding(network, torch.from_numpy(inputs), precision, random)
        if ours.shape != theirs.shape:
            raise InputError(
                f"it was read as having {len(ours)} outputs, but onnxruntime gives {len(theirs)}"
            )
        finite = theirs.isfinite() & ours.isfinite() & error.isfinite()
        wrong = finite & ((ours - theirs).abs() > _SAFETY * error)
        if wrong.any():
            output = int(wrong.nonzero()[0])
            raise InputError(
                f"as read, the network differs from onnxruntime: on a test input, output {output} is "
                f"{ours[output]:.9g}, but onnxruntime gives {theirs[output]:.9g}"
            )
        compared |= bool(finite.all())
    if not compared:
        raise InputError("the network's outputs are NaN or infinite on every test input")


def _run_with_rounding(
    network: Network, inputs: Tensor, precision: np.dtype[np.floating], random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """The outputs, and an estimate of how far rounding to `precision` moves each.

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
    return outputs[0], spread.amax(dim=0) + spread.mean() + rounding[0]
