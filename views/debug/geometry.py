"""Where the parts of the dependency graph go."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import htpy as h

_LEFT, _RIGHT = 30, 62
_NARROWEST_COLUMN, _WORDY_COLUMN, _ROOMY_COLUMN = 42, 84, 98
_FOLDED_EXTRA = 30
"""How much wider the column of a folded block is."""
LANE = 23
GRAPH_SIZE = 820, 300
"""Where no page has said how much room there is."""


def text_at(x: float, y: float, classes: str, text: str) -> h.Element:
    return h.text(x=f"{x:.1f}", y=f"{y:.1f}", class_=classes or None)[text]


@dataclass(frozen=True)
class Geometry:
    """Pixel positions. A deep network gets small nodes, and its pictures take turns in two rows."""

    columns: tuple[range, ...]
    """The layers in each: one, or those inside a folded block."""
    column: float
    height: float
    left: float
    longest: int
    """The most letters in the name of a step."""
    pitch: float = LANE
    """The distance between lanes."""
    skips: float = 0
    """Room for the arcs of skip connections, below the words under the nodes."""
    brackets: float = 0
    """Room for the brackets of open blocks, below those arcs."""
    lift: float = 0
    """How far everything moves up, to sit in the middle when there are no lanes."""

    @staticmethod
    def fit(columns: Sequence[range], longest: int, width: float, height: float) -> "Geometry":
        room = width - _LEFT - _RIGHT - _FOLDED_EXTRA * sum(len(layers) > 1 for layers in columns)
        column = min(max(room / len(columns), _NARROWEST_COLUMN), 150)
        left = _LEFT + max(room - column * len(columns), 0) / 2
        return Geometry(tuple(columns), column, height, left, longest)

    @property
    def roomy(self) -> bool:
        return self.column >= max(_ROOMY_COLUMN, 6.6 * self.longest + 46)

    @property
    def wordy(self) -> bool:
        """Whether there is room for a word under each node."""
        return self.column > _WORDY_COLUMN

    @property
    def rows(self) -> int:
        return 1 if self.column >= 66 else 2

    @property
    def radius(self) -> float:
        return 16 if self.roomy else 13

    @property
    def picture_size(self) -> tuple[float, float]:
        width = self.column * self.rows - 8
        return width, min(1.2 * width, self.height * (0.37 if self.rows == 1 else 0.2))

    @property
    def pictures_top(self) -> float:
        return self.height - self.lift - self.rows * (self.picture_size[1] + 4)

    @property
    def path(self) -> float:
        return self.pictures_top - self.radius - 24 - self.skips - self.brackets

    @property
    def width(self) -> float:
        return self.x(self.columns[-1].start + 0.5) + _RIGHT

    @property
    def lanes(self) -> int:
        return max(int((self.path - 40) // LANE), 2)

    @cached_property
    def _places(self) -> list[float]:
        places, edge = list[float](), self.left
        for layers in self.columns:
            width = self.column + _FOLDED_EXTRA * (len(layers) > 1)
            places += [edge + width / 2] * len(layers)
            edge += width
        return places

    def x(self, layer: float) -> float:
        """A step lies half a layer after the one that it reads."""
        return round(self._places[int(layer)] + self.column * (layer % 1), 1)

    def lane(self, index: int) -> float:
        return self.path - 21 - (index + 1) * self.pitch
