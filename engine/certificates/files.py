"""Gives the checker its three files, unpacked and decoded, and reports what it found."""

import io
import time
from collections.abc import Iterator
from dataclasses import dataclass
from gzip import GzipFile
from pathlib import Path
from typing import NamedTuple
from zlib import error as ZlibError

from ..cancellation import CancelCheck, never_cancel
from ..checker.checking import Rejected, check
from ..checker.network import Network
from ..checker.vnnlib import Box, read_boxes
from ..errors import InputError
from ..formats.files import MAX_FILE_BYTES, AnyPath, naming, read_bytes, read_text
from ..formats.onnx.parsing import parse
from ..formats.vnnlib import write_vnnlib
from ..specs.problem import Problem

SUFFIX = ".zcert"
_START = b'"zonoscope_certificate"'


class Statement(NamedTuple):
    """What a certificate must prove, as the checker reads it."""

    network: Network
    boxes: list[Box]

    @staticmethod
    def of(network: Network, property: str) -> "Statement":
        return Statement(
            network, read_boxes(property, network.steps[0].size, network.steps[network.output].size)
        )


@dataclass(frozen=True)
class Finding:
    """If `accepted`, the property holds. A rejection says nothing of the property."""

    accepted: bool
    reason: str
    node: int | None
    """The trace's sub-problem at which it was rejected, if the fault lies at one."""
    seconds: float


def is_certificate(head: bytes) -> bool:
    """Whether the first bytes of a file, unpacked, are a certificate's."""
    return head.lstrip(b"{ \t").startswith(_START)


def check_certificate(
    certificate: AnyPath, network: AnyPath, property: AnyPath, check_cancelled: CancelCheck = never_cancel
) -> Finding:
    """Check a certificate against an ONNX file and a VNN-LIB file, with none of the engine's bounds.

    What it returns has `accepted`, `reason`, `seconds`, and the `node` at fault or None.

    Raises:
        InputError: a file cannot be read, or the checker cannot take the network or the property.
    """
    with naming(network):
        read = Network(parse(read_bytes(network), Path(network).parent))
    with naming(property):
        statement = Statement.of(read, read_text(property))
    with naming(certificate):
        return judge(read_bytes(certificate, unpacked=False), statement, check_cancelled)


def statement_of(problem: Problem) -> Statement:
    """From the files that a trace of the problem holds."""
    (network, *others), property = problem.networks, problem.property
    if others or network.original is None:
        raise InputError("certificates are for one network that was read from a file")
    text = property.statement.text if property.statement else write_vnnlib(property)
    return Statement.of(Network(parse(network.original.onnx, None)), text)


def judge(certificate: bytes, statement: Statement, check_cancelled: CancelCheck = never_cancel) -> Finding:
    """Check a certificate's bytes, gzipped or not."""
    started = time.monotonic()
    try:
        leaves = check(*statement, _lines(certificate), check_cancelled)
    except Rejected as rejection:
        return Finding(False, str(rejection), rejection.node, time.monotonic() - started)
    reason = (
        "its one leaf is proved"
        if leaves == 1
        else f"its {leaves:,} leaves cover the input, and each is proved"
    )
    return Finding(True, reason, None, time.monotonic() - started)


def _lines(data: bytes) -> Iterator[bytes]:
    stream = GzipFile(fileobj=io.BytesIO(data)) if data.startswith(b"\x1f\x8b") else io.BytesIO(data)
    try:
        while line := stream.readline(MAX_FILE_BYTES):
            yield from [line] if line.strip() else []
    except (OSError, EOFError, ZlibError) as error:
        raise Rejected(None, f"the file is damaged or cut short: {error}") from None
