"""The archive members that hold a trace's problem: its ONNX files, its VNN-LIB file and their outline."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count, islice, takewhile
from weakref import WeakKeyDictionary

import numpy as np

from ..domains.forms import Indices
from ..errors import InputError
from ..formats.onnx import read_onnx
from ..formats.posing import Posing
from ..formats.vnnlib import read_vnnlib, write_vnnlib
from ..formats.vnnlib.limits import MAX_NETWORKS
from ..graph.network import Network, Original
from ..specs.joining import sources_of
from ..specs.problem import Problem
from ..specs.property import Property
from .archive import Archive
from .fields import damaged, to_json
from .layers import outline_of, renumbered_layers

_OUTLINE, _PROPERTY = "problem.json", "property.vnnlib"
_DIGESTS: WeakKeyDictionary[Problem | Original, str] = WeakKeyDictionary()


def problem_members(problem: Problem) -> dict[str, bytes]:
    """The problem's members by name. Raises InputError if it cannot be written as files."""
    network, property = problem.network, problem.property
    files = [each.original.onnx for each in problem.networks if each.original]
    if len(files) < len(problem.networks):
        raise InputError("the trace cannot be saved: its network was not read from a file or a module")
    outline = {"name": problem.name, "layers": outline_of(network), "conditions": _conditions(property)}
    return {
        _OUTLINE: to_json(outline),
        **dict(zip(_network_members(), files, strict=False)),
        _PROPERTY: _text(property).encode("utf-8", "replace"),
    }


def network_digest(network: Network) -> str | None:
    """The SHA-256 of the network as one ONNX file. None if it was not read from a file or a module.

    For a network that joins several, it is that of their digests.
    """
    digests = []
    for source in sources_of(network):
        if (original := source.original) is None:
            return None
        if original not in _DIGESTS:
            _DIGESTS[original] = _sha256(original.onnx)
        digests.append(_DIGESTS[original])
    return _joined(digests)


def problem_digest(problem: Problem) -> str | None:
    """What identifies a problem: a SHA-256 of the contents of its files, and not of their names.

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
    return _paired(_joined(list(map(_sha256, _networks(archive)))), archive.read(_PROPERTY))


def fingerprint(trace_file: bytes) -> str:
    """The first 16 digits of the trace's `problem_digest`, which tie a row of a batch to its trace."""
    return stored_digest(Archive(trace_file))[:16]


def _network_members() -> Iterator[str]:
    return (f"network-{number}.onnx" if number > 1 else "network.onnx" for number in count(1))


def _networks(archive: Archive) -> list[bytes]:
    first, *others = islice(_network_members(), MAX_NETWORKS)
    return [archive.read(name) for name in (first, *takewhile(archive.__contains__, others))]


def _joined(digests: Sequence[str]) -> str:
    return digests[0] if len(digests) == 1 else _sha256("".join(digests).encode("ascii"))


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
    files, text = _networks(archive), archive.read(_PROPERTY).decode("utf-8", "replace")
    try:
        networks, property = list(map(read_onnx, files)), read_vnnlib(text)
        problems = _readings(networks, property, name, conditions)
        if not problems and any(region.groups for region in property.regions):
            problems = _readings(networks, read_vnnlib(text, grouping=False), name, conditions)
    except InputError as error:
        raise InputError(f"the problem in the trace cannot be read: {error}") from None
    if not problems:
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


def _readings(
    networks: Sequence[Network], property: Property, name: str, conditions: object
) -> list[Problem]:
    """The problems with these counts of conditions that the files may have been saved from."""
    posing = Posing(networks, property, name)
    problems = [posing.fitted(), posing.fitted(keep_activation=True)]
    if (
        property.composition is None
    ):  # A problem that never went through `pose` has kept all that it leaves out.
        problems.append(posing.whole)
    return [problem for problem in problems if _conditions(problem.property) == conditions]


def _conditions(property: Property) -> list[int]:
    return [len(region.conditions) for region in property.regions]


def _text(property: Property) -> str:
    if property.statement is not None:
        return property.statement.text
    text = write_vnnlib(property)
    if _conditions(read_vnnlib(text)) != _conditions(property.stated):
        raise InputError("the trace cannot be saved: its property repeats an input box or a condition")
    return text
