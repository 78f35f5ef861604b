"""The options of a Tiler run."""

from dataclasses import dataclass, replace
from math import isfinite

from ..errors import InputError
from .scene import Scene

MAX_TILES = 4_000_000
UNDECIDED_GAP = 0.01
"""The usual gap for a classifier."""


@dataclass(frozen=True)
class Plan:
    """A fixed grid, or with `gap` a grid that is then refined, worst tile first.

    Attributes:
        cell: The grid's width on each axis. One width serves for all, and discrete variables need none.
            By default, the scene's suggestion.
        gap: Refine until each global bound is within this of an error really seen. For classification,
            until the undecided share of the state space is at most this.
        correlated: Whether to use the correlated enclosure. By default refinement does, if the scene has one,
            and so does the grid of a `RenderedScene`.
        seed: The seed of the sampled states.
        max_tiles: Refinement stops before it passes this many tiles.
    """

    cell: tuple[float, ...] | None = None
    gap: float | None = None
    correlated: bool | None = None
    seed: int = 0
    max_tiles: int = MAX_TILES

    def __post_init__(self) -> None:
        for width in self.cell or ():
            if not (isfinite(width) and width > 0):
                raise InputError(f"a cell's width is {width:g}: expected a finite number above 0")
        if self.gap is not None and not (isfinite(self.gap) and self.gap > 0):
            raise InputError(f"the gap is {self.gap:g}: expected a finite number above 0")
        if not 0 <= self.seed < 2**64:
            raise InputError(f"the seed is {self.seed}: expected a whole number from 0 to 2^64 - 1")
        if self.max_tiles < 1:
            raise InputError(f"the limit on tiles is {self.max_tiles}: expected at least 1")

    def settled(self, scene: Scene) -> "Plan":
        """The plan with `cell` and `correlated` filled in. Raises InputError if the scene does not suit."""
        if self.gap is not None and not scene.certified:
            raise InputError(
                f"the scene {scene.name} can only observe, so it has no bound to bring within a gap: "
                "expected a cell width"
            )
        if self.correlated and not (scene.certified and scene.correlated):
            raise InputError(f"the scene {scene.name} has no correlated enclosure: expected the box")
        usual = scene.correlated and (self.gap is not None or scene.prefers_correlated)
        correlated = usual if self.correlated is None else self.correlated
        return replace(self, cell=self._widths(scene), correlated=correlated)

    def _widths(self, scene: Scene) -> tuple[float, ...]:
        given = scene.suggested_cell if self.cell is None else self.cell
        names = [v.name for v in scene.variables if not v.discrete]
        if len(given) == len(scene.variables):
            given = tuple(width for width, v in zip(given, scene.variables, strict=True) if not v.discrete)
        elif len(given) == 1:
            given = tuple(given) * len(names)
        if len(given) != len(names):
            raise InputError(
                f"the cell has {len(given)} widths: expected one, or one for each of {', '.join(names)}"
            )
        widths = iter(given)
        return tuple(1.0 if v.discrete else float(next(widths)) for v in scene.variables)
