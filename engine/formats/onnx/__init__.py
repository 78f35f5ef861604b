"""The ONNX reader.

`parsing` inlines side files. `lowering` passes each ONNX node to its function in `operators`, which adds the
engine's nodes to a `builder`. `comparison` checks the resulting `graph` against onnxruntime, and checks it
again inside a property's boxes. `fitting` then removes what cannot affect that property.
"""

from .final_label import as_declared, label_output
from .fitting import check_against_file, class_scores, fitted
from .reader import read_onnx

__all__ = ["as_declared", "check_against_file", "class_scores", "fitted", "label_output", "read_onnx"]
