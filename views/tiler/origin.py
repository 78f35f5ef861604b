"""On the Debug page: whether a violation of a tile's problem is real, or only in its enclosure."""

from dataclasses import dataclass

import htpy as h

from ...engine.domain.forms import Array
from ...engine.tiler.description import Description
from ...engine.tiler.tile_problem import Realisation
from ..images import data_url, figure
from .tile import observation_pixels, state_text


@dataclass(frozen=True, eq=False)
class TileViolation:
    """The observation that a counterexample stands for, and any real state that breaks the claim."""

    scene: Description
    observation: Array
    real: Realisation | None


def tile_violation(found: TileViolation) -> h.Node:
    scene, real = found.scene, found.real
    shown = {"in the enclosure": found.observation} | (
        {"of the real state": real.observation} if real else {}
    )
    ends = min(values.min() for values in shown.values()), max(values.max() for values in shown.values())
    words: list[h.Node]
    if real:
        noise = ", with noise that the scene allows" * real.noisy
        words = [
            h.b(".bad")["A real state produces a violation: "],
            f"{state_text(scene, real.state)}{noise}.",
        ]
    else:
        words = [
            h.b(".cause")["Only the enclosure holds this violation, "],
            "as far as a search of the tile's states can tell. No fix can prove the claim on this ",
            "enclosure, but smaller tiles or a tighter enclosure may.",
        ]
    images = [
        figure(data_url(observation_pixels(scene.shape, values, ends)), name)
        for name, values in shown.items()
    ]
    return [h.p[words], h.div(".images")[images]]
