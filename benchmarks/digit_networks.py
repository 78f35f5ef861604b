"""The sixteen fully connected MNIST networks of the refinement experiment, trained on first use."""

from itertools import count
from pathlib import Path

from zonoscope.engine.formats.onnx.writer import write_network
from zonoscope.sample_models.training import mnist
from zonoscope.sample_models.training.fitting import affine_layers, classified_correctly, fit

from .rows import RESULTS

DEPTHS, WIDTHS = (3, 5, 7, 9), (5, 10, 50, 100)
LEAST_ACCURACY = 0.7
"""Deep and narrow networks often lose all their neurons in training. The next seed is then tried."""


def network_file(depth: int, width: int, decayed: bool = True) -> Path:
    path = RESULTS / f"mnist_{depth}x{width}{'' if decayed else '_no_decay'}.onnx"
    images, labels = (part[: mnist.TRAINING_IMAGES] for part in mnist.digits())
    for seed in count():
        if path.exists():
            break
        settings = {"epochs": 30, "batch_size": 64, "learning_rate": 0.003, "weight_decay": 1e-4 * decayed}
        network = fit(images, labels, [width] * depth, seed=seed, **settings)
        if classified_correctly(network, images, labels).double().mean() >= LEAST_ACCURACY:
            write_network(path, [1, 784], affine_layers(network))
    return path
