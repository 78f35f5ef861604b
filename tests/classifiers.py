"""A small classifier and a test set for it, on which every outcome occurs."""

import warnings
from functools import cache

import numpy as np
import torch

from zonoscope.engine import Options, Tactic, evaluate, network_from_module

RADII = (0.02, 0.05, 0.1)
DEEPZ = Options(Tactic("deepz"))


def module(seed=0):
    torch.manual_seed(seed)
    layers = [torch.nn.Linear(*sizes) for sizes in ((4, 8), (8, 8), (8, 3))]
    for layer in layers:
        torch.nn.init.normal_(layer.weight)
        layer.bias.data = -layer.weight.data.sum(dim=1) / 2
    return torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])


@cache
def network(seed=0):
    return network_from_module(module(seed), (1, 4))


@cache
def examples():
    """The labels are the first network's own answers, but for two."""
    inputs = np.random.default_rng(0).random((24, 4), np.float32).round(3)
    labels = module()(torch.from_numpy(inputs)).argmax(dim=1).numpy()
    labels[:2] = (labels[:2] + 1) % 3
    return inputs, labels


def evaluated(networks=None, radii=RADII, options=DEEPZ, **more):
    inputs, labels = examples()
    with warnings.catch_warnings(action="ignore"):  # A second network disagrees with most labels.
        return evaluate(networks or network(), inputs, radii, options, labels=labels, clip=(0, 1), **more)
