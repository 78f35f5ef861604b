"""What a classroom asks of a visitor's files, beyond what their readers do. Elsewhere nothing is asked."""

import io
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import TypeVar

from PIL import Image

from ...engine.errors import InputError
from ...engine.formats.files import read_bytes
from ...engine.formats.quota import Allowance, Size, quota
from ...engine.forms.centres import IMAGE_SUFFIXES
from ...engine.graph.network import Network
from ...engine.proofs.tree import ProofTree
from ...engine.specs.joining import file_bytes
from ...engine.specs.problem import Problem
from ...engine.specs.property import Property
from ...engine.tiler.tiling import Tiling
from ...engine.traces import Saved
from ..quotas.limits import Limits, megabytes
from ..quotas.memory import short_of_memory
from ..quotas.sizes import inequalities, property_numbers, weights
from ..quotas.turns import current_limits, give_way, reading

Read = TypeVar("Read", Network, Property, Problem, Saved, Tiling)

_SLACK = 4
"""A reader counts operations that it then merges or drops, so it may find this many times the final size."""
_ELSEWHERE = "open it with zonoscope on your own computer"


def vet_file(file: Path, name: str, limits: Limits) -> None:
    """Refuse a file that unpacks to too much, without unpacking more than the limit."""
    if not file.stat().st_size:
        return
    data, unpacked, pixels = read_bytes(file, limits.file_bytes), 0, 0
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:  # Its reader names any damage.
        unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > limits.file_bytes:
        raise InputError(
            f"it unpacks to {megabytes(unpacked)}, and this classroom server takes "
            f"{megabytes(limits.file_bytes)}"
        )
    if name.lower().endswith(IMAGE_SUFFIXES):
        formats = [kind for suffix, kind in Image.registered_extensions().items() if suffix in IMAGE_SUFFIXES]
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            pixels = prod(Image.open(io.BytesIO(data), formats=formats).size)
    _at_most(pixels, limits.pixels, "the image", "pixels")


def vetted(read: Callable[[], Read]) -> Read:
    """What `read` gives, unless it is too large to work on in a classroom.

    The reader gives up as soon as it meets a size that is far too large. The exact limits are applied after.
    """
    if (limits := current_limits()) is None:
        return read()
    if short_of_memory():
        raise InputError("this classroom server is short of memory: try again later")
    with reading(), quota(_allowances(limits)):
        found = read()
    if isinstance(found, Saved):
        _vet_trace(found.trace, limits)
    elif isinstance(found, Problem):
        _vet_problem(found, limits)
    elif isinstance(found, Tiling):
        _at_most(found.tiles, limits.tiles, "the result", "tiles")
        _vet_network(found.network, limits)
    elif isinstance(found, Network):
        _vet_network(found, limits)
    give_way()
    return found


def refuse_in_classroom(work: str) -> None:
    """For work whose memory no limit of a classroom bounds."""
    if current_limits() is not None:
        raise InputError(f"this classroom server does not {work}: use zonoscope on your own computer")


def _allowances(limits: Limits) -> dict[Size, Allowance]:
    def over(limit: int, subject: str, unit: str, slack: int = 1) -> Allowance:
        words = f"{subject} has over {limit:,} {unit}, the most that this classroom server takes"
        return Allowance(slack * limit, f"{words}: {_ELSEWHERE}")

    return {
        Size.FIELDS: over(limits.fields, "the network's file", "fields"),
        Size.BYTES: over(limits.file_bytes, "the network", "bytes with its side files"),
        Size.WEIGHTS: over(limits.numbers, "the network", "weights", slack=2),
        Size.TENSOR: over(limits.numbers, "a tensor", "elements", slack=2),
        Size.ELEMENTS: over(_SLACK * limits.numbers, "the network", "elements to work through"),
        Size.VALUES: over(limits.values, "the network", "values in its layers", _SLACK),
        Size.NUMBERS: over(limits.numbers, "the property", "numbers", slack=2),
    }


def _vet_trace(trace: ProofTree, limits: Limits) -> None:
    _at_most(trace.search.starts, limits.starts, "the trace's search", "starts")
    _vet_problem(trace.problem, limits)


def _vet_problem(problem: Problem, limits: Limits) -> None:
    network = problem.network
    _vet_network(network, limits)
    _at_most(property_numbers(problem), limits.numbers, "the property", "numbers")
    symbols = network.size(0) + sum(map(network.size, network.activations))
    _at_most(
        max(inequalities(problem)) * symbols, limits.numbers, "the problem", "coefficients in its bounds"
    )


def _vet_network(network: Network, limits: Limits) -> None:
    values = network.size(0) + sum(prod(node.shape) for node in network.nodes)
    _at_most(values, limits.values, "the network", "values in its layers")
    _at_most(weights(network), limits.numbers, "the network", "weights")
    _at_most(file_bytes(network), limits.file_bytes, "the network", "bytes with its side files")


def _at_most(found: int, limit: int, subject: str, unit: str) -> None:
    if found > limit:
        raise InputError(
            f"{subject} has {found:,} {unit}, and this classroom server takes {limit:,}: {_ELSEWHERE}"
        )
