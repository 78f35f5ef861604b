"""The worked example: prove y_0 > y_1 on [-1, 1]².

From J. Li, G. Bai, L. H. Pham and J. Sun, "Towards an Effective and Interpretable Refinement Approach for
DNN Verification". The first layer is the paper's; the later ones are chosen to reproduce its figures.
"""

from pathlib import Path

import torch

from ...engine.formats.onnx.writer import Affine, write_network
from ...engine.formats.vnnlib import write_vnnlib
from ...engine.specs.property import class_wins

LAYERS = (
    Affine([[1, -2], [1, 1]], [1, -2]),
    Affine([[-1, 1], [1, 1]], [-2, 1]),
    Affine([[1, 1], [1, -2]], [-2, -1]),
)


def make(folder: Path) -> None:
    write_network(folder / "worked_example.onnx", [1, 2], LAYERS)
    corner = torch.ones(2, dtype=torch.float64)
    claim = "Output 0 is above every other output throughout the input box."
    text = write_vnnlib(class_wins(-corner, corner, label=0, classes=2), [claim])
    (folder / "worked_example.vnnlib").write_text(text, encoding="utf-8", newline="\n")
