"""Where the parts of the dependency graph go."""

from dataclasses import dataclass

_LEFT, _RIGHT = 30, 62
_NARROWEST_COLUMN, _WORDY_COLUMN, _ROOMY_COLUMN = 42, 84, 98
LANE = 23
GRAPH_SIZE = 820, 300
"""Where no page has said how much room there is."""


@dataclass(frozen=True)
class Geometry:
    """Pixel positions. A deep network gets small nodes, and its pictures take turns in two rows."""

    layers: int
    column: float
    height: float
    left: float
    pitch: float = LANE
    """The distance between lanes."""
    skips: float = 0
    """Room for the arcs of skip connections, below the words under the nodes."""
    lift: float = 0
    """How far everything moves up, to sit in the middle when there are no lanes."""

    @staticmethod
    def fit(layers: int, width: float, height: float) -> "Geometry":
        column = min(max((width - _LEFT - _RIGHT) / layers, _NARROWEST_COLUMN), 150)
        return Geometry(layers, column, height, _LEFT + max(width - _LEFT - _RIGHT - column * layers, 0) / 2)

    @property
    def roomy(self) -> bool:
        return self.column >= _ROOMY_COLUMN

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
        return self.pictures_top - self.radius - 24 - self.skips

    @property
    def width(self) -> float:
        return self.left + self.column * self.layers + _RIGHT

    @property
    def lanes(self) -> int:
        return max(int((self.path - 40) // LANE), 2)

    def x(self, layer: float) -> float:
        return round(self.left + self.column * (layer + 0.5), 1)

    def lane(self, index: int) -> float:
        return self.path - 21 - (index + 1) * self.pitch
