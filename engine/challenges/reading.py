"""Reading a challenge's file, which a teacher may have written by hand."""

import base64
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from ..errors import InputError
from ..formats.files import naming
from ..formats.load import load_network, load_property, pose
from ..formats.onnx import read_onnx
from ..formats.onnx.writer import Affine, network_bytes
from ..formats.toml import Table, Versioned, named_file, read_toml
from ..formats.vnnlib import read_vnnlib
from ..forms.ranges import ranges_problem
from ..graph.network import Network
from ..specs.problem import Problem
from .challenge import Challenge, Goal
from .moves import USUAL_MOVES, Moves

FORMAT = 1
SUFFIX = ".toml"
MAX_CHALLENGE_BYTES = 16 * 2**20
LONGEST_TITLE, LONGEST_TEXT = 80, 600


class _Layer(Table):
    weights: Annotated[list[Annotated[list[float], Field(min_length=1)]], Field(min_length=1)]
    bias: list[float]


class _Network(Table):
    layers: Annotated[list[_Layer], Field(min_length=1)] | None = None
    file: str | None = None
    onnx: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("expected exactly one of layers, file and onnx")
        return self


class _Property(Table):
    box: list[tuple[float, float]] = Field(default_factory=list)
    must: list[str] = Field(default_factory=list)
    file: str | None = None
    vnnlib: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.model_fields_set not in ({"box", "must"}, {"file"}, {"vnnlib"}):
            raise ValueError("expected either box and must, or file, or vnnlib")
        return self


class ChallengeFile(Versioned):
    """`goal` and `par` may still be missing, as a teacher gets them from the engine."""

    newest = FORMAT

    title: Annotated[str, Field(min_length=1, max_length=LONGEST_TITLE)]
    summary: Annotated[str, Field(max_length=LONGEST_TEXT)] = ""
    moral: Annotated[str, Field(max_length=LONGEST_TEXT)] = ""
    moves: Annotated[Moves, Field(min_length=1)] = USUAL_MOVES
    goal: Goal | None = None
    par: Annotated[int, Field(ge=1, strict=True)] | None = None
    least: bool = False
    property: _Property
    network: _Network


def load_challenge(path: Path) -> Challenge:
    """The challenge in a file, with the goal and par that it states. Raises InputError, naming the file."""
    table, problem = read_challenge(path)
    if table.goal is None or table.par is None:
        raise InputError(
            f"{path.name}: it has no {'par' if table.goal else 'goal'} yet. "
            f"`zonoscope check {path.name}` works that out"
        )
    return Challenge(
        table.title, table.summary, table.goal, table.par, problem, table.least, table.moves, table.moral
    )


def read_challenge(path: Path) -> tuple[ChallengeFile, Problem]:
    table = read_toml(path, ChallengeFile, MAX_CHALLENGE_BYTES)
    with naming(path):
        network, stated = _network(table.network, path.parent), table.property
        if stated.file is not None:
            return table, pose(network, load_property(named_file(path.parent, stated.file)), table.title)
        if stated.vnnlib is not None:
            return table, pose(network, read_vnnlib(stated.vnnlib), table.title)
        return table, ranges_problem(network, stated.box, "\n".join(stated.must), table.title)


def _network(stated: _Network, folder: Path) -> Network:
    if stated.file is not None:
        return load_network(named_file(folder, stated.file))
    if stated.layers is not None:
        return layered_network([Affine(layer.weights, layer.bias) for layer in _fitting(stated.layers)])
    try:
        data = base64.b64decode("".join((stated.onnx or "").split()), validate=True)
    except ValueError:
        raise InputError("network, onnx: expected an ONNX file in base64") from None
    return read_onnx(data)


def layered_network(layers: list[Affine]) -> Network:
    """Dense layers in float32, with ReLUs between them."""
    with np.errstate(over="ignore"):  # The reader refuses what has become infinite.
        return read_onnx(network_bytes("challenge", [1, np.shape(layers[0].weight)[1]], layers))


def _fitting(layers: list[_Layer]) -> list[_Layer]:
    width = len(layers[0].weights[0])
    for number, layer in enumerate(layers, start=1):
        for row, weights in enumerate(layer.weights, start=1):
            if len(weights) != width:
                raise InputError(
                    f"network, layers {number}: row {row} has {len(weights)} weights, but expected {width}, "
                    "one for each input of the layer"
                )
        width = len(layer.weights)
        if len(layer.bias) != width:
            raise InputError(
                f"network, layers {number}: it has {width} rows of weights, but {len(layer.bias)} biases"
            )
    return layers
