"""The tile that a problem was made from, which can tell a real violation from one of the enclosure."""

from dataclasses import dataclass

from ...engine.debugging.counterexample import Counterexample
from ...engine.domain.forms import Array
from ...engine.model.network import Network
from ...engine.model.problem import Problem
from ...engine.tiler.description import Description
from ...engine.tiler.scene import Scene
from ...engine.tiler.tile_problem import observation_of, realisation, tile_problem
from ...views.names import Subject
from ...views.tiler.origin import TileViolation
from ...views.tiler.tile import tile_place


@dataclass(frozen=True, eq=False)
class TileOrigin:
    scene: Scene
    description: Description
    network: Network
    low: Array
    high: Array
    error: float
    output: int
    correlated: bool

    def problem(self) -> Problem:
        return tile_problem(
            self.scene, self.network, self.low, self.high, self.error, self.output, self.correlated
        )

    def subject(self) -> Subject:
        place = tile_place(self.description, self.low, self.high)
        errors = self.correlated and not self.description.classes
        outputs = tuple(name + " error" * errors for name in self.description.output_names)
        enclosure = "correlated enclosure" if self.correlated else "box"
        return Subject(
            outputs, f"every input in the {enclosure} of the tile {place}", pictorial=not self.correlated
        )

    def explain(self, found: Counterexample) -> TileViolation:
        seen = observation_of(self.scene, self.low, self.high, self.correlated, found.inputs)
        real = realisation(
            self.scene, self.network, self.low, self.high, self.error, self.output, found.inputs
        )
        return TileViolation(self.description, seen, real)
