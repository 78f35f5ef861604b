"""The archive members that hold a trace's problem: its ONNX file, its VNN-LIB file and their outline."""

import hashlib
from weakref import WeakKeyDictionary

import numpy as np

from ..domains.forms import Indices
from ..errors import InputError
from ..formats.onnx import fitted, read_onnx
from ..formats.vnnlib import read_vnnlib, write_vnnlib
from ..graph.network import Network, Original
from ..specs.capacity import check_capacity
from ..specs.problem import Problem
from ..specs.property import Property
from .archive import Archive
from .fields import damaged, to_json
from .layers import outline_of, renumbered_layers

_OUTLINE, _NETWORK, _PROPERTY = "problem.json", "network.onnx", "property.vnnlib"
_DIGESTS: WeakKeyDictionary[Problem | Original, str] = WeakKeyDictionary()


def problem_members(problem: Problem) -> dict[str, bytes]:
    """The problem's members by name. Raises InputError if it cannot be written as files."""
    network, property = problem.network, problem.property
    if network.original is None:
        raise InputError("the trace cannot be saved: its network was not read from a file or a module")
    outline = {"name": problem.name, "layers": outline_of(network), "conditions": _conditions(property)}
    return {
        _OUTLINE: to_json(outline),
        _NETWORK: network.original.onnx,
        _PROPERTY: _text(property).encode("utf-8", "replace"),
    }


def network_digest(network: Network) -> str | None:
    """The SHA-256 of the network as one ONNX file. None if it was not read from a file or a module."""
    if (original := network.original) is None:
        return None
    if original not in _DIGESTS:
        _DIGESTS[original] = _sha256(original.onnx)
    return _DIGESTS[original]


def problem_digest(problem: Problem) -> str | None:
    """What identifies a problem: a SHA-256 of the contents of its two files, and not of their names.

    It does not depend on how the files are lowered, so it can be stored. None as for `network_digest`.
    """
    if (network := network_digest(problem.network)) is None:
        return None
    if problem not in _DIGESTS:
        statement = problem.property.statement
        text = statement.text if statement else write_vnnlib(problem.property)
        _DIGESTS[problem] = _paired(network, text.encode("utf-8", "replace"))
    return _DIGESTS[problem]


def stored_digest(archive: Archive) -> str:
    """The `problem_digest` of the problem in an archive, which need not be lowered for that."""
    return _paired(_sha256(archive.read(_NETWORK)), archive.read(_PROPERTY))


def fingerprint(trace_file: bytes) -> str:
    """The first 16 digits of the trace's `problem_digest`, which tie a row of a batch to its trace."""
    return stored_digest(Archive(trace_file))[:16]


def _paired(network: str, property: bytes) -> str:
    return _sha256(network.encode("ascii") + property)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_problem(archive: Archive) -> tuple[Problem, Indices]:
    """The archive's problem, and its network's number for each layer of the saved tree.

    It is not compared with onnxruntime inside its boxes again, so that what was once saved always opens.
    """
    outline = archive.fields(_OUTLINE)
    name = outline.text("name")
    layers = outline.get("layers", list)
    conditions = outline.get("conditions", list)
    onnx, text = archive.read(_NETWORK), archive.read(_PROPERTY).decode("utf-8", "replace")
    try:
        network, property = read_onnx(onnx), read_vnnlib(text)
        if _conditions(property) != conditions and any(region.groups for region in property.regions):
            property = read_vnnlib(text, grouping=False)
        whole = Problem(network, property, name)
        check_capacity(network, property)
        # A problem that never went through `pose` has kept all that it leaves out.
        problems = fitted(whole), fitted(whole, keep_activation=True), whole
    except InputError as error:
        raise InputError(f"the problem in the trace cannot be read: {error}") from None
    if _conditions(property) != conditions:
        raise damaged("its property does not have the input boxes and conditions that its tree was made for")
    for problem in problems:
        if outline_of(problem.network) == layers:
            return problem, np.arange(len(layers))
    for problem in problems:
        if (numbers := renumbered_layers(layers, problem.network)) is not None:
            return problem, numbers
    raise InputError(
        "the trace's network does not have the layers that its tree was made for: the file is damaged, "
        "or was saved by a version of zonoscope that numbers layers differently"
    )


def _conditions(property: Property) -> list[int]:
    return [len(region.conditions) for region in property.regions]


def _text(property: Property) -> str:
    if property.statement is not None:
        return property.statement.text
    text = write_vnnlib(property)
    if _conditions(read_vnnlib(text)) != _conditions(property):
        raise InputError("the trace cannot be saved: its property repeats an input box or a condition")
    return text
