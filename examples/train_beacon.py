"""Train a network for the beacon scene, in a few seconds: `python examples/train_beacon.py beacon.onnx`."""

import argparse
from pathlib import Path

import numpy as np
import torch
from beacon import Beacon
from torch import nn

from zonoscope.engine import network_from_module

STEPS, BATCH = 1500, 64


def new_module() -> nn.Module:
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(Beacon().inputs, 32),
        nn.ReLU(),
        nn.Linear(32, 16),
        nn.ReLU(),
        nn.Linear(16, 2),
    )


def fit(module: nn.Module, hard: tuple[torch.Tensor, torch.Tensor] | None = None) -> float:
    """Train on random states, and on as many of the `hard` images and answers. Returns the last error."""
    random, scene = np.random.default_rng(0), Beacon()
    low, high = np.array([(variable.low, variable.high) for variable in scene.variables]).T
    optimiser = torch.optim.Adam(module.parameters(), weight_decay=1e-4)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS)
    for _ in range(STEPS):
        states = random.uniform(low - 0.1, high + 0.1, (BATCH, len(low)))
        images, truths = (
            torch.tensor(array).float() for array in (scene.observe(states), scene.truth(states))
        )
        if hard:
            drawn = random.integers(len(hard[0]), size=BATCH)
            images, truths = (
                torch.cat([images, hard[0][drawn].flatten(1)]),
                torch.cat([truths, hard[1][drawn]]),
            )
        loss = nn.functional.mse_loss(module(images), truths)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return loss.sqrt().item()


def train(path: Path) -> None:
    error = fit(module := new_module())
    path.write_bytes(network_from_module(module, (1, *Beacon.shape)).original.onnx)
    print(f"Wrote {path}. The last batch had a root mean square error of {error:.3f} pixels.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="the ONNX file to write")
    torch.set_num_threads(1)
    train(parser.parse_args().path)
