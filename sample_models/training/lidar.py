"""The LiDAR network. It learns from noisy scans, then also from the worst corners of small tiles' boxes."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...engine.tiler.scene import Array
from ..scenes.lidar import Lidar
from .convolutional import SensorNetwork

STEPS = 5000
BATCH = 64
TILE = np.array([0, 0.5, 1.0])
"""The size of the largest tiles whose boxes are attacked."""
ACTIVITY_PENALTY = 0.05


def make(folder: Path) -> None:
    torch.manual_seed(0)
    random, lidar = np.random.default_rng(0), Lidar()
    network = SensorNetwork(first=16, second=16, hidden=100, outputs=len(lidar.classes))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, total_steps=STEPS, pct_start=0.1)
    for step in range(STEPS):
        states = _states(random, BATCH, beyond=2)
        scans, labels = _scans(lidar, states, random), torch.from_numpy(states[:, 0]).long()
        if step > STEPS // 5:
            half = slice(BATCH // 2)
            size = TILE * min(1.0, 2 * step / STEPS)
            box = lidar.enclose(states[half] - size / 2, states[half] + size / 2)
            scans[half] = _worst_corners(network, labels[half], *box)
        outputs, activity = network(scans)
        optimiser.zero_grad()
        (cross_entropy(outputs, labels) + ACTIVITY_PENALTY * activity).backward()
        optimiser.step()
        schedule.step()
    network.requires_grad_(False).write(folder / "lidar.onnx")
    held_out = [_states(random, 500, beyond=0) for _ in range(20)]
    right = [network(_scans(lidar, part, random))[0].argmax(dim=1).numpy() == part[:, 0] for part in held_out]
    print(f"lidar: {np.mean(right):.2%} of 10,000 noisy scans")


def _states(random: np.random.Generator, count: int, beyond: float) -> Array:
    """Random states, whose distance and angle reach `beyond` the state space."""
    places = random.uniform([30 - beyond, -45 - beyond], [60 + beyond, 45 + beyond], (count, 2))
    return np.column_stack([random.integers(3, size=count), places])


def _scans(lidar: Lidar, states: Array, random: np.random.Generator) -> Tensor:
    noise = random.uniform(-lidar.noise, lidar.noise, (len(states), lidar.inputs))
    return torch.from_numpy(lidar.observe_noisy(states, noise)).float()


def _worst_corners(network: SensorNetwork, labels: Tensor, lower: Array, upper: Array) -> Tensor:
    """The corner of each box towards which the loss rises from the box's centre."""
    centres = torch.from_numpy((lower + upper) / 2).float().requires_grad_()
    (slopes,) = torch.autograd.grad(cross_entropy(network(centres)[0], labels), centres)
    return torch.from_numpy(np.where(slopes.numpy() > 0, upper, lower)).float()
