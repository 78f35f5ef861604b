"""A small residual network with max pooling for the road scene, trained from a seed in the ordinary way."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import nn

from zonoscope.engine import load_network
from zonoscope.sample_models.training.fitting import export, train

EXAMPLES, EPOCHS = 12_000, 3
REACH = np.array([42.0, 62.0])
GAIN = 20.0
"""The outputs are learnt divided by this, and the last layer is scaled back afterwards."""


def convolution(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)


class Block(nn.Module):
    """ResNet's basic block."""

    def __init__(self, channels, activation):
        super().__init__()
        self.branch = nn.Sequential(
            *convolution(channels, channels), activation(), *convolution(channels, channels)
        )
        self.activation = activation()

    def forward(self, x):
        return self.activation(x + self.branch(x))


def trained(scene, activation=nn.ReLU, channels=16):
    torch.manual_seed(0)
    module = nn.Sequential(
        *(*convolution(1, channels), activation(), nn.MaxPool2d(2)),
        *(Block(channels, activation), nn.MaxPool2d(2), Block(channels, activation)),
        *(nn.Flatten(), nn.Linear(64 * channels, 64), activation(), nn.Linear(64, 2)),
    )
    states = np.random.default_rng(0).uniform(-REACH, REACH, (EXAMPLES, 2))
    images = torch.from_numpy(scene.observe(states)).float().view(-1, *scene.shape)
    targets = torch.from_numpy(states / GAIN).float()
    train(
        module,
        lambda batch: nn.functional.smooth_l1_loss(module(images[batch]), targets[batch], beta=0.1),
        EXAMPLES,
        epochs=EPOCHS,
        batch_size=32,
        learning_rate=0.002,
        weight_decay=0.0,
    )
    for parameter in module[-1].parameters():
        parameter.mul_(GAIN)
    return module.eval()


def residual_network(scene, activation=nn.ReLU):
    """The trained network, as a user would bring it: through torch's exporter and an ONNX file."""
    with tempfile.TemporaryDirectory() as folder:
        export(
            trained(scene, activation), torch.zeros(1, *scene.shape), path := Path(folder) / "residual.onnx"
        )
        return load_network(path)
