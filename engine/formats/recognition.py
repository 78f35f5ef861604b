"""Recognises a file's format from its first bytes or its name. Nothing is unpacked, run or unpickled."""

import codecs
import re
from enum import Enum
from pathlib import PurePath

_HEAD_BYTES = 1 << 16
_TORCH = (
    "load it in Python and call torch.onnx.export(model, (example_input,), 'network.onnx', "
    "dynamo=False), or pass the module to network_from_module"
)
_KERAS = "load it in Python and call model.export('network.onnx', format='onnx'), or convert it with tf2onnx"


class Kind(Enum):
    """A file format. Each value completes the message "this is …"."""

    ONNX = "an ONNX network"
    NNET = "a .nnet network"
    VNNLIB = "a VNN-LIB property"
    TORCH = f"a PyTorch file, which is never opened here. Export it to ONNX: {_TORCH}"
    TORCH_PROGRAM = (
        "an exported PyTorch program, which is never opened here. Export it to ONNX: pip install onnxscript, "
        "and call torch.onnx.export(torch.export.load('model.pt2'), (), 'network.onnx', dynamo=True)"
    )
    PICKLE = f"a Python pickle, which is never opened here. Export it to ONNX: for PyTorch, {_TORCH}"
    SAFETENSORS = f"a safetensors file, which holds weights but no graph. Export the model to ONNX: {_TORCH}"
    KERAS = f"a Keras or HDF5 file. Export it to ONNX: {_KERAS}"
    TENSORFLOW = (
        "a TensorFlow file. Export it to ONNX: python -m tf2onnx.convert --saved-model FOLDER "
        "--output network.onnx (or --graphdef FILE, or --tflite FILE)"
    )
    ARCHIVE = "a zip archive: unpack it first"
    LFS_POINTER = "a Git LFS pointer, and not the file that it stands for: run git lfs pull"
    WEB_PAGE = "a web page, and not the file that it shows: download the raw file"
    UNKNOWN = "of no known kind"


_SUFFIXES = {
    ".onnx": Kind.ONNX,
    ".nnet": Kind.NNET,
    ".vnnlib": Kind.VNNLIB,
    **dict.fromkeys((".pt", ".pth", ".ckpt"), Kind.TORCH),
    ".pt2": Kind.TORCH_PROGRAM,
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), Kind.PICKLE),
    **dict.fromkeys((".h5", ".hdf5", ".keras"), Kind.KERAS),
    **dict.fromkeys((".pb", ".tflite"), Kind.TENSORFLOW),
    ".safetensors": Kind.SAFETENSORS,
}
_SIGNATURES = {  # The first that matches the start of the file decides.
    Kind.TORCH_PROGRAM: rb"PK\x03\x04.*(?:archive_format|/data/weights/)",
    Kind.TORCH: rb"PK\x03\x04.*data\.pkl|\x80\x02\x8a\x0a\x6c\xfc\x9c\x46",
    Kind.KERAS: rb"\x89HDF\r\n\x1a\n|PK\x03\x04.*(?:keras_version|model\.weights\.h5)",
    Kind.ARCHIVE: rb"PK\x03\x04",
    Kind.PICKLE: rb"\x80[\x02-\x05]",
    Kind.SAFETENSORS: rb".{4}\0{4}\{\"",
    # A saved model is schema version 1 and then a graph. A frozen graph starts with a named node.
    Kind.TENSORFLOW: (
        rb".{4}TFL3|\x08\x01\x12[\x80-\xff]+.\x0a|\x0a.{1,5}\x0a.{1,200}\x12.(?:Placeholder|Const)"
    ),
    Kind.ONNX: rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]",
}
_TEXT_SIGNATURES = {
    Kind.LFS_POINTER: rb"version https://git-lfs",
    Kind.WEB_PAGE: rb"(?i)<!doctype html|<html",
    Kind.VNNLIB: rb";|\(\s*(?:declare-|assert|vnnlib-|set-)",
    Kind.NNET: rb"(?://[^\r\n]*+\s*+)*+(?:\d+ *, *){3}\d+ *,? *[\r\n]",
}


def recognise(data: bytes, name: str = "") -> Kind:
    """The kind of the unpacked file `data`. Its `name` counts only where its contents do not tell."""
    head = data[:_HEAD_BYTES]
    found = [kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)]
    # Both formats of text are ASCII, so dropping zero bytes is enough to see through UTF-16.
    text = head.replace(b"\0", b"").lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16).lstrip()
    found += [kind for kind, pattern in _TEXT_SIGNATURES.items() if re.match(pattern, text)]
    named = _SUFFIXES.get(PurePath(name.lower().removesuffix(".gz")).suffix, Kind.UNKNOWN)
    if found[:1] == [Kind.ARCHIVE] and named in (Kind.TORCH, Kind.TORCH_PROGRAM, Kind.KERAS):
        return named
    return found[0] if found else named
