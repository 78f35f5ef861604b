"""The road network. A certificate speaks of the worst state, so training dwells on the worst states."""

from pathlib import Path

import numpy as np
import torch

from ...engine.tiler.scene import Array
from ..scenes.road import Road
from .convolutional import SensorNetwork

STEPS = 16_000
BATCH = 128
HARD = BATCH // 4
"""How many states of a batch are drawn near the worst recent ones."""
REACH = np.array([42.0, 62.0])
"""Training covers a little more than the state space, whose edges would otherwise be its worst part."""
GAIN = 10.0
"""The outputs are learnt divided by this, and the last layer is scaled back afterwards."""
ACTIVITY_PENALTY, WEIGHT_PENALTY = 1.5, 1e-4
"""Few active ReLUs and few large weights make tiles quick to bound, and their bounds tight."""


def make(folder: Path) -> None:
    torch.manual_seed(0)
    random, road = np.random.default_rng(0), Road()
    network = SensorNetwork(first=8, second=16, hidden=64, outputs=2)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, total_steps=STEPS, pct_start=0.05)
    worst = random.uniform(-REACH, REACH, (512, 2))
    for step in range(STEPS):
        states = random.uniform(-REACH, REACH, (BATCH, 2))
        near = worst[random.integers(len(worst), size=HARD)] + random.normal(0, 0.4, (HARD, 2))
        states[:HARD] = np.clip(near, -REACH, REACH)
        outputs, activity = network(torch.from_numpy(road.observe(states)).float())
        errors = (GAIN * outputs - torch.from_numpy(states).float()).abs()
        squared = min(1.0, 4 * step / STEPS) * errors.square() / 2
        optimiser.zero_grad()
        size = sum(layer.weight.abs().sum() for layer in (network.conv2, network.dense1))
        ((errors + squared).mean() + ACTIVITY_PENALTY * activity + WEIGHT_PENALTY * size).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        optimiser.step()
        schedule.step()
        hardest = errors.detach().amax(dim=1).topk(4).indices.numpy()
        worst = np.concatenate([worst[len(hardest) :], states[hardest]])
    network.requires_grad_(False)
    for parameter in network.dense2.parameters():
        parameter.mul_(GAIN)
    network.write(folder / "road.onnx")
    offset, angle = _largest_errors(network, road, random)
    print(f"road: errors of at most {offset:.2f} units and {angle:.2f} degrees in 200,000 random states")


def _largest_errors(network: SensorNetwork, road: Road, random: np.random.Generator) -> Array:
    low, high = np.array([(variable.low, variable.high) for variable in road.variables]).T
    largest = np.zeros(2)
    for states in random.uniform(low, high, (400, 500, 2)):
        outputs, _ = network(torch.from_numpy(road.observe(states)).float())
        largest = np.maximum(largest, np.abs(outputs.numpy() - states).max(axis=0))
    return largest
