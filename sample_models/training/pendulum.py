"""A controller that balances a pendulum on a cart, in one network with the dynamics of a few time steps.

The state is the angle θ from upright and its rate ω. With the cart's acceleration u, a step of Δt is

    ω' = ω + Δt·(g·sin θ - u·cos θ) / length,    θ' = θ + Δt·ω'.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from .fitting import export, train

GRAVITY, LENGTH, STEP_SECONDS = 9.8, 1.0, 0.1
STEPS, HIDDEN = 3, 6
_TRAINING_STEPS = 12


class ClosedLoop(nn.Module):
    """From the states (θ, ω) [batch, 2] to those `STEPS` later."""

    def __init__(self) -> None:
        super().__init__()
        self.controller = nn.Sequential(nn.Linear(2, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    def step(self, state: Tensor) -> Tensor:
        angle, rate, push = state[:, :1], state[:, 1:], GRAVITY * self.controller(state)
        rate = rate + STEP_SECONDS / LENGTH * (GRAVITY * angle.sin() - push * angle.cos())
        return torch.cat([angle + STEP_SECONDS * rate, rate], dim=1)

    def forward(self, state: Tensor) -> Tensor:
        for _ in range(STEPS):
            state = self.step(state)
        return state


def make(folder: Path) -> None:
    torch.manual_seed(0)
    network, starts = ClosedLoop(), (2 * torch.rand(1024, 2) - 1) * torch.tensor([0.9, 1.0])

    def cost(batch: Tensor) -> Tensor:
        states = [starts[batch]]
        for _ in range(_TRAINING_STEPS):
            states.append(network.step(states[-1]))
        return (torch.cat(states).square() @ torch.tensor([1.0, 0.05])).mean()

    train(network, cost, len(starts), epochs=60, batch_size=128, learning_rate=0.03, weight_decay=1e-4)
    later = network(network(network(network(starts))))
    print(f"pendulum: within {later[:, 0].abs().max():.3f} rad of upright after {4 * STEPS} steps")
    export(network, starts[:1], folder / "pendulum.onnx")
