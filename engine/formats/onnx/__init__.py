"""The ONNX reader.

A file is made self-contained (`parsing`), its nodes go one by one (`lowering`) to their `operators`, which
make the engine's nodes (`builder`), and the network (`graph`) is compared with onnxruntime (`comparison`).
Once there is a property, the two are compared again inside its boxes, and the network is `fitted` to it.
"""

from .fitting import check_against_file, class_scores, fitted
from .reader import read_onnx

__all__ = ["check_against_file", "class_scores", "fitted", "read_onnx"]
