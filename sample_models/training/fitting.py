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
) -> nn.Sequential:
    """A ReLU classifier with the given hidden widths, fitted by Adam to `inputs` [examples, features]."""
    torch.manual_seed(seed)
    widths = [inputs.shape[1], *hidden, int(labels.max()) + 1]
    modules = [module for pair in pairwise(widths) for module in (nn.Linear(*pair), nn.ReLU())]
    network = nn.Sequential(*modules[:-1])
    train(
        network,
        lambda batch: nn.functional.cross_entropy(network(inputs[batch]), labels[batch]),
        len(inputs),
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
    )
    return network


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
