"""Tiler: certified error maps of a network over the states of a scene (Yang and Rinard, 2019).

The names in `__all__` are public, and described in docs/how-to/scenes.md.
"""

from typing import TYPE_CHECKING

from ..lazy import late_names
from .scene import (
    LINEAR,
    LOGARITHMIC,
    RECIPROCAL,
    Correlated,
    Quantity,
    Scale,
    Scene,
    Variable,
    Variation,
    single,
)

if TYPE_CHECKING:
    from .api import tile, worst_states
    from .detector import Detector
    from .intervals import Interval
    from .rendered import RenderedScene
    from .training_data import WorstStates

__all__ = [
    "LINEAR",
    "LOGARITHMIC",
    "RECIPROCAL",
    "Correlated",
    "Detector",
    "Interval",
    "Quantity",
    "RenderedScene",
    "Scale",
    "Scene",
    "Variable",
    "Variation",
    "WorstStates",
    "single",
    "tile",
    "worst_states",
]

_LATE = {
    ".api": ("tile", "worst_states"),
    ".training_data": ("WorstStates",),
    ".detector": ("Detector",),
    ".intervals": ("Interval",),
    ".rendered": ("RenderedScene",),
}
"""The names that need torch or numba, which are slow to import."""

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.
    __getattr__ = late_names(__name__, _LATE)
