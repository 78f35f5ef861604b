"""The ONNX reader: parse the file, lower each operator, and compare the result with onnxruntime."""

from .reader import read_onnx

__all__ = ["read_onnx"]
