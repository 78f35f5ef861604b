"""Trains a network from a seed, and exports it."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from ...engine.formats.onnx.writer import Affine


def fit(
    inputs: Tensor,
    labels: Tensor,
    hidden: Sequence[int],
    *,
    seed: int,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float,
    radius: float = 0,
) -> nn.Sequential:
    """A ReLU classifier with the given hidden widths, fitted by Adam to `inputs` [examples, features].

    With a `radius`, it is fitted to what PGD makes of inputs from 0 to 1.
    """
    torch.manual_seed(seed)
    widths = [inputs.shape[1], *hidden, int(labels.max()) + 1]
    modules = [module for pair in pairwise(widths) for module in (nn.Linear(*pair), nn.ReLU())]
    network = nn.Sequential(*modules[:-1])

    def loss(batch: Tensor) -> Tensor:
        shown = _attacked(network, inputs[batch], labels[batch], radius) if radius else inputs[batch]
        return nn.functional.cross_entropy(network(shown), labels[batch])

    train(
        network,
        loss,
        len(inputs),
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
    )
    return network


def _attacked(network: nn.Module, inputs: Tensor, labels: Tensor, radius: float, steps: int = 5) -> Tensor:
    lower, upper = (inputs - radius).clamp(0, 1), (inputs + radius).clamp(0, 1)
    points = torch.lerp(lower, upper, torch.rand_like(inputs))
    for _ in range(steps):
        loss = nn.functional.cross_entropy(network(points.requires_grad_()), labels)
        step = 2.5 * radius / steps * torch.autograd.grad(loss, points)[0].sign()
        points = (points.detach() + step).clamp(lower, upper)
    return points


def train(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    examples: int,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Minimise `loss` of the numbers of a batch's examples by Adam, and then freeze the network."""
    optimiser = torch.optim.Adam(network.parameters(), lr=learning_rate, weight_decay=weight_decay)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(examples).split(batch_size):  # type: ignore[no-untyped-call]
            optimiser.zero_grad()
            loss(batch).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        schedule.step()
    network.requires_grad_(False)


def export(network: nn.Module, example: Tensor, path: Path) -> None:
    """Write a network that is no chain of layers, with torch's own exporter."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network, (example,), path, input_names=["x"], output_names=["y"], opset_version=17, dynamo=False
        )


def classified_correctly(network: nn.Module, inputs: Tensor, labels: Tensor) -> Tensor:
    """One boolean for each example."""
    return torch.eq(network(inputs).argmax(dim=1), labels)


def affine_layers(network: nn.Sequential) -> list[Affine]:
    dense = [module for module in network if isinstance(module, nn.Linear)]
    return [Affine(module.weight.numpy(), module.bias.numpy()) for module in dense]
