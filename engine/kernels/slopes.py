"""Better slopes for any activation, by gradient ascent in torch. It needs no matrix of the network.

It proves nothing: the bound is read off the zonotope that has these slopes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..graph.network import Node
from ..ops import Linear, Parallelogram

_STEPS, _RATE, _DECAY = 40, 0.25, 0.93
_MOMENTUM, _PEAK_DECAY = 0.6, 0.95
_PATIENCE, _HOPE = 4, 6.0
"""It gives up once so many times the gain of its last few steps would not reach 0."""


def tune_slopes(
    state: Abstractions, row: Tensor, offset: float, check_cancelled: CancelCheck
) -> dict[int, Tensor]:
    """By layer, `tilt`'s shares [neurons] that raise the lower bound of row·outputs + offset, by Adamax.

    A share is NaN where the chord's slope is best. Splits are ignored.
    """
    shares = {}
    for layer, relaxation in state.relaxations.items():
        if len(state.splittable(layer)):
            flattest, steepest = state.network.activations[layer].slope_range(*relaxation.outer)
            shares[layer] = ((relaxation.parallelogram.slope - flattest) / (steepest - flattest)).nan_to_num(
                0, 0, 0
            )
    momentum, peak = ({layer: 0 * share for layer, share in shares.items()} for _ in range(2))
    best, highest = dict[int, Tensor](), [-torch.inf]
    for step in range(_STEPS if shares else 0):
        check_cancelled()
        with torch.enable_grad():
            tracked, used = (
                {layer: share.clone().requires_grad_() for layer, share in shares.items()},
                dict(shares),
            )
            bound = _bound(state, row, tracked, used) + offset
            gradients = torch.autograd.grad(bound, list(tracked.values()), materialize_grads=True)
        best = used if (value := float(bound.detach())) > highest[-1] else best
        highest.append(max(highest[-1], value))
        if step > 2 * _PATIENCE and (
            value > 0 or highest[-1] + _HOPE * (highest[-1] - highest[-_PATIENCE]) < 0
        ):
            break
        for layer, gradient in zip(tracked, map(torch.nan_to_num, gradients), strict=True):
            momentum[layer].lerp_(gradient, 1 - _MOMENTUM)
            peak[layer] = torch.maximum(_PEAK_DECAY * peak[layer], gradient.abs())
            move = _RATE * _DECAY**step * (momentum[layer] / peak[layer]).nan_to_num(0, 0, 0)
            shares[layer] = (shares[layer] + move).clamp(0, 1)
    return best


def _bound(state: Abstractions, row: Tensor, shares: dict[int, Tensor], used: dict[int, Tensor]) -> Tensor:
    """A ReLU with a negative coefficient keeps its chord, and gets a NaN in `used`."""
    network, terms = state.network, []

    def through(tensor: int, node: Node, rows: Tensor) -> Sequence[Tensor]:
        if isinstance(node.operation, Linear):
            if node.operation.bias is not None:
                terms.append(rows @ node.operation.bias)
            return node.operation.transpose(rows)
        relaxation = state.relaxations[layer := network.layer_of[tensor - 1]]
        slope, offset, noise = relaxation.parallelogram
        if layer in shares:
            tilted = node.operation.tilt(relaxation.outer[0], relaxation.outer[1], shares[layer])
            if node.operation.elementwise:
                own = (noise > 0) & ((rows[0] >= 0) | (layer not in network.relus))
                used[layer] = used[layer].where(own, torch.nan)
                tilted = Parallelogram(*map(torch.where, [own] * 3, tilted, relaxation.parallelogram))
            slope, offset, noise = tilted
        terms.append(rows @ offset - rows.abs() @ noise)
        return (node.operation.pull(slope, rows),)

    inputs = network.pull_back({len(network.nodes): row[None]}, through)
    if state.ball:
        corner = state.centre.clone()
        symbols = state.ball.minimisers(inputs.detach()[:, state.free].numpy())[0]
        corner[state.free] += torch.from_numpy(symbols * state.ball.half)
        return torch.stack([*terms, inputs @ corner]).sum()
    return torch.stack([*terms, inputs @ state.centre - inputs.abs() @ state.radius]).sum()
