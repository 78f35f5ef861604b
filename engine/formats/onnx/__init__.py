"""The ONNX reader.

A file is made self-contained (`parsing`), its nodes go one by one (`lowering`) to their `operators`, which
make the engine's nodes (`builder`), and the network (`graph`) is compared with onnxruntime (`comparison`).
"""

from .graph import fitted
from .reader import read_onnx

__all__ = ["fitted", "read_onnx"]
