"""The tile that a problem was made from, which can tell a real violation from one of the enclosure."""

from dataclasses import dataclass

from ...engine.graph.network import Network
from ...engine.proofs.counterexample import Counterexample
from ...engine.specs.problem import Problem
from ...engine.tiler.guard import guarded
from ...engine.tiler.scene import Scene
from ...engine.tiler.tile_claim import TileClaim, claim_of
from ...engine.tiler.tile_problem import observation_of, realisation
from ...sample_models.scenes import described_scene
from ...views.names import Subject
from ...views.tiler.origin import TileViolation
from ...views.tiler.tile import tile_place


@dataclass(frozen=True, eq=False)
class TileOrigin:
    claim: TileClaim
    scene: Scene | None
    """None if its code has not been named on the command line."""
    network: Network | None
    """The one that takes the scene's observations."""

    @staticmethod
    def of(problem: Problem, own: Scene | None = None) -> "TileOrigin | None":
        """The tile that a problem records, if it does. `own` is a scene that is known besides the shipped."""
        if (claim := claim_of(problem)) is None:
            return None
        scene = described_scene(claim.description, own)
        return TileOrigin(claim, scene, claim.scene_network(problem) if scene else None)

    def subject(self) -> Subject:
        claim, description = self.claim, self.claim.description
        place = tile_place(description, claim.low, claim.high)
        errors = claim.correlated and not description.classes
        outputs = tuple(name + " error" * errors for name in description.output_names)
        enclosure = "correlated enclosure" if claim.correlated else "box"
        return Subject(
            outputs, f"every input in the {enclosure} of the tile {place}", pictorial=not claim.correlated
        )

    def explain(self, found: Counterexample) -> TileViolation:
        claim = self.claim
        if self.scene is None or self.network is None:
            return TileViolation(claim.description, None, None)
        scene = guarded(self.scene)
        seen = observation_of(scene, claim.low, claim.high, claim.correlated, found.inputs)
        real = realisation(
            scene, self.network, claim.low, claim.high, claim.error, claim.output, found.inputs
        )
        return TileViolation(claim.description, seen, real)
