"""The sample evaluation: held-out digits, and one architecture trained plainly and against an attack."""

import numpy as np

from ..engine.evaluation.data_set import DataSet
from ..engine.forms.robustness import Preparation
from ..engine.graph.network import Network
from .shipped import DATA, load_shipped

RADII = 0.02, 0.05, 0.08
SECONDS = 0.2


def sample_networks() -> dict[str, Network]:
    return {"plain": load_shipped("mnist_3x50.onnx"), "robust": load_shipped("mnist_3x50_robust.onnx")}


def sample_inputs() -> DataSet:
    with (DATA / "held_out_digits.npz").open("rb") as file, np.load(file) as archive:
        images, labels = archive["images"], archive["labels"]
    return DataSet(
        "MNIST digits", images.reshape(len(images), -1) / 255, labels.astype(np.int64), Preparation()
    )
