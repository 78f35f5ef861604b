"""A short name for the problem in a trace file, by which a row of a batch knows its own trace."""

import hashlib

from .archive import Archive

_DIGITS = 16


def fingerprint(trace_file: bytes) -> str:
    """Of the network and the property as the file stores them, so no later version reads it otherwise."""
    archive, digest = Archive(trace_file), hashlib.sha256()
    for member in ("network.onnx", "property.vnnlib"):
        digest.update(hashlib.sha256(archive.read(member)).digest())
    return digest.hexdigest()[:_DIGITS]
