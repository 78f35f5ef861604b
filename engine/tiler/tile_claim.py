"""A tile's claim, kept in a comment of its property so that a saved trace still knows its scene."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..formats.load import pose
from ..formats.onnx import read_onnx
from ..formats.vnnlib import read_vnnlib, write_vnnlib
from ..graph.network import Network
from ..specs.problem import Problem
from ..traces.fields import Fields
from .composition import inner_network
from .description import Description
from .header import read_scene, scene_json
from .scene import Array, Scene
from .tile_problem import tile_problem

_MARKER = "; zonoscope-tile-1 "


@dataclass(frozen=True, eq=False)
class TileClaim:
    """The arguments of `tile_problem`, with the scene as a description."""

    description: Description
    low: Array
    high: Array
    error: float
    output: int
    correlated: bool

    def problem(self, scene: Scene, network: Network) -> Problem:
        """The `tile_problem`, with this claim in a comment of its property."""
        plain = tile_problem(scene, network, self.low, self.high, self.error, self.output, self.correlated)
        statement = plain.property.statement
        text = statement.text if statement else write_vnnlib(plain.property)
        fields = {
            "scene": scene_json(self.description),
            "ranges": [{"low": low, "high": high} for low, high in np.c_[self.low, self.high].tolist()],
            "error": self.error,
            "output": self.output,
            "correlated": self.correlated,
            "assertions": _assertions_digest(text),
        }
        return pose(plain.network, read_vnnlib(f"{text}\n{_MARKER}{json.dumps(fields)}\n"), plain.name)

    def scene_network(self, problem: Problem) -> Network | None:
        """The scene's own network, taken back out of the claim's problem. None if it cannot be read."""
        if (original := problem.network.original) is None:
            return None
        if data := inner_network(original.onnx) if self.correlated else original.onnx:
            with suppress(InputError):
                return read_onnx(data)
        return None


def claim_of(problem: Problem) -> TileClaim | None:
    """The claim that a property records, unless its assertions have been changed since. It runs no code."""
    statement = problem.property.statement
    text = statement.text if statement else ""
    _, found, rest = text.partition(_MARKER)
    if not found:
        return None
    try:
        fields = Fields.parse("the tile", rest.partition("\n")[0].encode("utf-8", "replace"))
        scene = read_scene(fields.object("scene"))
        ranges = [(each.get("low", float), each.get("high", float)) for each in fields.objects("ranges")]
        error, output = fields.get("error", float), fields.index("output", len(scene.errors))
        correlated, digest = fields.get("correlated", bool), fields.text("assertions")
    except InputError:
        return None
    fits = len(ranges) == len(scene.variables) and len(scene.output_names) == problem.property.outputs
    inside = (v.low <= low <= high <= v.high for v, (low, high) in zip(scene.variables, ranges, strict=True))
    if not (fits and all(inside) and digest == _assertions_digest(text)):
        return None
    low, high = np.array(ranges).T
    return TileClaim(scene, low, high, error, output, correlated)


def _assertions_digest(text: str) -> str:
    lines = (line for line in map(str.strip, text.splitlines()) if line and not line.startswith(";"))
    return hashlib.sha256("\n".join(lines).encode("utf-8", "replace")).hexdigest()
