"""A vision transformer of one block for MNIST. The four quarters of an image are its tokens."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from .fitting import classified_correctly, export, train
from .mnist import SIDE, TRAINING_IMAGES, digits

TOKENS, WIDTH, HIDDEN, CLASSES = 4, 8, 8, 10


class Transformer(nn.Module):
    """One head of self-attention and a ReLU layer, each with a skip connection, and then a dense layer."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Conv2d(1, WIDTH, SIDE // 2, stride=SIDE // 2)
        self.position = nn.Parameter(0.1 * torch.randn(TOKENS, WIDTH))
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.mlp = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, WIDTH))
        self.head = nn.Linear(TOKENS * WIDTH, CLASSES)

    def forward(self, images: Tensor) -> Tensor:
        tokens = self.embedding(images).flatten(2).transpose(1, 2) + self.position
        scores = self.query(tokens) @ self.key(tokens).transpose(1, 2) / math.sqrt(WIDTH)
        tokens = tokens + scores.softmax(dim=-1) @ self.value(tokens)
        logits: Tensor = self.head((tokens + self.mlp(tokens)).flatten(1))
        return logits


def make(folder: Path) -> None:
    pixels, labels = digits()
    images = pixels.reshape(-1, 1, SIDE, SIDE)
    torch.manual_seed(0)
    network = Transformer()
    train(
        network,
        lambda batch: nn.functional.cross_entropy(network(images[batch]), labels[batch]),
        TRAINING_IMAGES,
        epochs=40,
        batch_size=64,
        learning_rate=0.005,
        weight_decay=1e-3,
    )
    correct = classified_correctly(network, images[TRAINING_IMAGES:], labels[TRAINING_IMAGES:])
    print(f"transformer: {correct.double().mean():.1%} of {len(correct)} held-out images")
    export(network, images[:1], folder / "transformer.onnx")
