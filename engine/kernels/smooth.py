"""Better slopes for smooth activations, such as the sigmoid, by gradient ascent in torch.

It proves nothing: the bound is read off the zonotope that has these slopes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..graph.network import Node
from ..ops import Linear, Parallelogram

_STEPS, _RATE, _DECAY = 24, 0.2, 0.88


def tune_slopes(state: Abstractions, row: Tensor, check_cancelled: CancelCheck) -> dict[int, Tensor]:
    """By layer, `tilt`'s shares [neurons] that raise the lower bound of row·outputs. Splits are ignored."""
    shares = {}
    for layer, relaxation in state.relaxations.items():
        if len(state.splittable(layer)):
            flattest, steepest = state.network.activations[layer].slope_range(*relaxation.outer)
            shares[layer] = ((relaxation.parallelogram.slope - flattest) / (steepest - flattest)).nan_to_num(
                0, 0, 0
            )
    best, highest = dict[int, Tensor](), -torch.inf
    for step in range(_STEPS if shares else 0):
        check_cancelled()
        with torch.enable_grad():
            tracked = {layer: share.clone().requires_grad_() for layer, share in shares.items()}
            bound = _bound(state, row, tracked)
            gradients = torch.autograd.grad(bound, list(tracked.values()), materialize_grads=True)
        if float(bound.detach()) > highest:
            best, highest = shares, float(bound.detach())
        moves = (_RATE * _DECAY**step * gradient.nan_to_num().sign() for gradient in gradients)
        shares = {
            layer: (share + move).clamp(0, 1)
            for (layer, share), move in zip(shares.items(), moves, strict=True)
        }
    return best


def _bound(state: Abstractions, row: Tensor, shares: dict[int, Tensor]) -> Tensor:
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
                tilted = Parallelogram(*map(torch.where, [noise > 0] * 3, tilted, relaxation.parallelogram))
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
