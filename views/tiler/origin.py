"""On the Debug page: whether a violation of a tile's problem is real, or only in its enclosure."""

from dataclasses import dataclass

import htpy as h

from ...engine.domains.forms import Array
from ...engine.tiler.description import Description
from ...engine.tiler.tile_problem import Realisation
from ..markup import own_name
from .tile import observations, state_text


@dataclass(frozen=True, eq=False)
class TileViolation:
    """The observation that a counterexample stands for, and any real state that breaks the claim."""

    scene: Description
    observation: Array | None
    """None if the scene's code is not at hand, so that no state was sought."""
    real: Realisation | None


def tile_violation(found: TileViolation) -> h.Node:
    scene, real = found.scene, found.real
    if found.observation is None:
        return h.p[
            h.b(".cause")["The enclosure holds a violation. "],
            "To search the tile for a real state with one, start zonoscope with the code of the scene ",
            own_name(scene.name),
            " (--scene module:Name), and open this file there.",
        ]
    shown = {"in the enclosure": found.observation} | (
        {"of the real state": real.observation} if real else {}
    )
    words: list[h.Node]
    if real:
        noise = ", with noise that the scene allows" * real.noisy
        words = [
            h.b(".bad")["A real state produces a violation: "],
            own_name(state_text(scene, real.state)),
            f"{noise}.",
        ]
    else:
        words = [
            h.b(".cause")["Only the enclosure holds this violation, "],
            "as far as a search of the tile's states can tell. No fix can prove the claim on this ",
            "enclosure, but smaller tiles or a tighter enclosure may.",
        ]
    return [h.p[words], observations(scene, shown)]
