"""What a step can show: the keys of each exhibit's table, and the facts that the exhibit supplies."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from ....engine.challenges.moves import Move
from ....engine.formats.toml import Table
from ....engine.proofs.snapshot import Verdict
from ....engine.search.options import STRATEGIES

Size = Annotated[float, Field(ge=-1000, le=1000)]
Pair = tuple[Size, Size]
Reach = Annotated[float, Field(ge=1, le=100)]
Index = Annotated[int, Field(ge=0)]
Width = Annotated[float, Field(gt=0)]
DebugCard = Literal["conditions", "tree", "timeline", "right", "controls"]
TilerCard = Literal["sampled", "gap", "charts", "tile", "detector", "controls"]

MOST_REPEATS, MOST_SHIFT = 5, 6
COMPARED = {f"{name}_fixes": name for name in ("surgeon", "gradient", "random")}
"""The facts that take a whole run, each with its strategy."""
DIAGNOSED = "critical", "root_cause", "witness_margin", "found"
VERDICTS = {Verdict.UNSAT: "verified", Verdict.SAT: "refuted", Verdict.UNKNOWN: "not proved"}
FIXES = {"split": "split", "bisect": "bisection", "tighten": "tightening"}
WORDS = {"verdict": tuple(VERDICTS.values()), "last_fix": tuple(FIXES.values())}
"""The facts that are always one of a few words."""


class Settings(Table):
    facts: ClassVar[tuple[str, ...]]


class Generators(Settings):
    facts = (
        *("area", "box_area", "fill", "lower0", "upper0", "lower1", "upper1", "generators", "angle"),
        *("repeats", "image_area", "interval_area", "image_fill", "waste", "growth"),
    )

    centre: Pair = (0, 0)
    generators: tuple[Pair, ...] = Field(((1, 0), (0, 1)), min_length=1, max_length=6)
    box: bool = False
    matrix: tuple[Pair, Pair] | None = None
    bias: Pair = (0, 0)
    angle: float | None = Field(None, ge=0, le=90)
    repeats: int = Field(1, ge=1, le=MOST_REPEATS)
    sliders: tuple[Literal["angle", "repeats"], ...] = ()
    reach: Reach = 5

    @model_validator(mode="after")
    def _upright(self) -> Self:
        match self.generators:
            case ((_, 0), (0, _)):
                pass
            case _ if self.box:
                raise ValueError("a box has the generators [[a, 0], [0, b]]")
        return self


class Relu(Settings):
    facts = (
        *("lower", "upper", "undecided", "slope", "height", "least", "most"),
        *("best_slope", "best_height", "excess"),
    )

    lower: Size = -2
    upper: Size = 4
    slope: float | None = Field(None, ge=0, le=1)
    reach: Reach = 5

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not -self.reach <= self.lower < self.upper <= self.reach:
            raise ValueError(f"expected lower below upper, and both within ±{self.reach:g}, the reach")
        return self


class Posed(Settings):
    """A sample, a network with a property, or a trace. Files are named from the lesson's folder."""

    sample: str | None = None
    digit: int | None = None
    radius: float | None = None
    network: str | None = None
    property: str | None = None
    trace: str | None = None

    @model_validator(mode="after")
    def _one_problem(self) -> Self:
        given = tuple(name is not None for name in (self.sample, self.network, self.property, self.trace))
        if sum(given) != 1 + given[1] or given[1] != given[2]:
            raise ValueError("expected a sample, a network with a property, or a trace")
        if self.sample is None and (self.digit, self.radius) != (None, None):
            raise ValueError("digit and radius go with a sample")
        return self


class Witness(Posed):
    facts = "margin", "violates", "bound", "x0", "x1"

    layer: Index = 0


class Debug(Posed):
    facts = (
        *("verdict", "bound", "root_bound", "interval_bound", "seen", "fixes", "last_fix", "made_by", "open"),
        *("inputs", "layer", "neuron", "lower", "upper", *DIAGNOSED, "probes", *COMPARED),
        *("digit", "predicted", "correct", "shift", "radius"),
    )

    strategy: str = "surgeon"
    node: Index | None = None
    layer: Index | None = None
    intervals: bool = False
    conceal: Literal["nothing", "ranking", "diagnosis"] = "nothing"
    hide: tuple[DebugCard, ...] = ("conditions", "timeline")
    moves: frozenset[Move] | None = Field(default=None, min_length=1)
    tool: Literal["probe", "shift"] | None = None

    @model_validator(mode="after")
    def _known_strategy(self) -> Self:
        if self.strategy not in STRATEGIES:
            raise ValueError(f"the strategy is {self.strategy!r}: expected one of {', '.join(STRATEGIES)}")
        return self


class Tiler(Settings):
    facts = (
        *("cell", "tiles", "output", "bound", "seen", "gap"),
        *("picked", "tile_bound", "tile_seen", "noise", "legal"),
    )

    scene: str = "road"
    cell: Width | None = None
    cells: tuple[Width, ...] = Field((), max_length=8)
    gap: Width | None = None
    hide: tuple[TilerCard, ...] = ("sampled", "gap", "charts", "detector")
