"""The members that hold a trace's problem: the network's file, the property's file, and what they became."""

import hashlib
from weakref import WeakKeyDictionary

from ..errors import InputError
from ..formats.load import pose
from ..formats.onnx import read_onnx
from ..formats.vnnlib import read_vnnlib, write_vnnlib
from ..model.network import Network
from ..model.problem import Problem
from ..model.property import Property
from .archive import Archive
from .fields import damaged, to_json

_OUTLINE, _NETWORK, _PROPERTY = "problem.json", "network.onnx", "property.vnnlib"
_DIGESTS: WeakKeyDictionary[Problem, str] = WeakKeyDictionary()


def problem_members(problem: Problem) -> dict[str, bytes]:
    network, property = problem.network, problem.property
    if network.original is None:
        raise InputError("the trace cannot be saved: its network was not read from a file or a module")
    outline = {"name": problem.name, "layers": _layers(network), "conditions": _conditions(property)}
    return {
        _OUTLINE: to_json(outline),
        _NETWORK: network.original.onnx,
        _PROPERTY: _text(property).encode("utf-8", "replace"),
    }


def problem_digest(problem: Problem) -> str:
    """What pairs the two halves of a trace. It is worked out once for each problem."""
    if problem not in _DIGESTS:
        digest = hashlib.sha256()
        for data in problem_members(problem).values():
            digest.update(data)
        _DIGESTS[problem] = digest.hexdigest()
    return _DIGESTS[problem]


def read_problem(archive: Archive) -> Problem:
    """The problem, read as any other is, if its neurons and conditions are numbered as they were."""
    outline = archive.fields(_OUTLINE)
    name = outline.text("name")
    layers = outline.get("layers", list)
    conditions = outline.get("conditions", list)
    onnx, text = archive.read(_NETWORK), archive.read(_PROPERTY).decode("utf-8", "replace")
    try:
        network, property = read_onnx(onnx), read_vnnlib(text)
        posed = pose(network, property, name)
    except InputError as error:
        raise InputError(f"the problem in the trace cannot be read: {error}") from None
    if _conditions(property) != conditions:
        raise damaged("its property does not have the input boxes and conditions that its tree was made for")
    # A problem that never went through `pose` has kept what that leaves out.
    for problem in (posed, Problem(network, property, name)):
        if _layers(problem.network) == layers:
            return problem
    raise InputError(
        "the trace's network does not have the layers that its tree was made for: the file is damaged, "
        "or was saved by a version of zonoscope that numbers layers differently"
    )


def _layers(network: Network) -> list[list[object]]:
    """Each layer's size, and the name of the activation that reads it, if one does."""
    names = {layer: activation.name for layer, activation in network.activations.items()}
    return [[network.size(layer), names.get(layer)] for layer in range(network.depth + 1)]


def _conditions(property: Property) -> list[int]:
    return [len(region.conditions) for region in property.regions]


def _text(property: Property) -> str:
    if property.statement is not None:
        return property.statement.text
    text = write_vnnlib(property)
    if _conditions(read_vnnlib(text)) != _conditions(property):
        raise InputError("the trace cannot be saved: its property repeats an input box or a condition")
    return text
