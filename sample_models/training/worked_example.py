"""The worked example: prove y_0 > y_1 on [-1, 1]².

From J. Li, G. Bai, L. H. Pham and J. Sun, "Towards an Effective and Interpretable Refinement Approach for
DNN Verification". The first layer is the paper's; the later ones are chosen to reproduce its figures.
"""

from pathlib import Path

from .onnx_writer import Affine, write_network
from .vnnlib_writer import write_class_wins

LAYERS = (
    Affine([[1, -2], [1, 1]], [1, -2]),
    Affine([[-1, 1], [1, 1]], [-2, 1]),
    Affine([[1, 1], [1, -2]], [-2, -1]),
)


def make(folder: Path) -> None:
    write_network(folder / "worked_example.onnx", [1, 2], LAYERS)
    write_class_wins(folder / "worked_example.vnnlib", [(-1, 1), (-1, 1)], label=0, classes=2)
