"""Everything that decides what the Tiler page shows, as immutable values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ....engine.domains.forms import Array
from ....engine.errors import InputError
from ....engine.graph.network import Network
from ....engine.tiler.description import Description
from ....engine.tiler.plan import Plan
from ....engine.tiler.scene import Scene
from ....engine.tiler.tile_proof import TileProof
from ....engine.tiler.tiling import Tiling
from ....engine.traces import network_digest
from ....views.tiler.sweep import Trial
from ....views.tiler.window import Window


class TilerStart(NamedTuple):
    """What the page opens on. A result may come without its scene. By default, a shipped scene."""

    scene: Scene | None = None
    network: Network | None = None
    result: Tiling | None = None
    network_name: str = ""
    earlier: tuple[str, Tiling] | None = None
    """A result to show beside that one, after the name of its file."""
    result_name: str = ""


def check_comparable(first: Tiling, second: Tiling) -> None:
    if not first.scene.matches(second.scene):
        names = f"{first.scene.name} and {second.scene.name}"
        raise InputError(f"two maps compare only if they are of the same scene, but {names} differ")


@dataclass(frozen=True, eq=False)
class Probe:
    """The input for the legal-input check: an uploaded one, or else the observation of a state."""

    state: tuple[float, ...]
    noise: float = 0.0
    variations: Mapping[str, float] = field(default_factory=dict)
    upload: Array | None = None
    upload_name: str = ""

    @staticmethod
    def usual(scene: Description) -> "Probe":
        return Probe(
            tuple(
                0.0 if v.discrete else float(f"{v.low + 0.587 * (v.high - v.low):.3g}")
                for v in scene.variables
            )
        )


@dataclass(frozen=True, eq=False)
class TilerState:
    label: str
    """What the list of scenes calls it."""
    scene: Scene | None
    """None for a result whose scene's code has not been named."""
    tiling: Tiling
    window: Window
    probe: Probe
    live: bool = False
    """Whether a run is adding to the tiling."""
    recorded: bool = False
    """Whether the tiling came from a file."""
    fits: int = 0
    """Counts the times that the app, and not a person's pan or zoom, has moved the window."""
    output: int = 0
    selected: tuple[float, ...] | None = None
    """A state in the selected tile, which stays meaningful as tiles are split. None selects the worst."""
    tolerances: Mapping[int, float] = field(default_factory=dict)
    trials: tuple[Trial, ...] = ()
    """Its runs that have ended. The tab's `KeptMaps` has their maps."""
    proofs: tuple[TileProof, ...] = ()
    """From the Debug page. They go into each map of this scene and network."""
    for_lesson: bool = False
    """A lesson's map has no regions, which would give its answers away."""
    beside: str = ""
    """The label of a map that is shown beside it."""
    compared: int = 0
    """Which of their layers the two show."""

    @staticmethod
    def of(label: str, scene: Scene | None, tiling: Tiling) -> "TilerState":
        return TilerState(label, scene, tiling, Window.whole(tiling.scene), Probe.usual(tiling.scene))

    @property
    def settled(self) -> bool:
        """Whether every tile is computed and none is about to change."""
        return self.tiling.done == self.tiling.tiles and not self.live

    @property
    def levelled(self) -> bool:
        """Refinement levels the bounds, so the highest says little of where the network is worst."""
        return self.tiling.plan.gap is not None and not (self.tiling.scene.classes or self.for_lesson)

    def looking(self, window: Window) -> "TilerState":
        return replace(self, window=replace(window, size=self.window.size), fits=self.fits + 1)

    def fits_map(self, tiling: Tiling) -> bool:
        """Whether a map is of this scene and this network, by their contents."""
        ours, theirs = self.tiling.network, tiling.network
        same = ours is theirs or (theirs.original and network_digest(ours) == network_digest(theirs))
        return bool(same) and self.tiling.scene.matches(tiling.scene)

    def trial(self, plan: Plan, recorded: bool) -> Trial | None:
        return next((it for it in self.trials if (it.plan, it.recorded) == (plan, recorded)), None)

    def listed(self) -> "TilerState":
        """With the map on screen among its trials."""
        old, new = self.trial(self.tiling.plan, self.recorded), Trial.of(self.tiling, self.recorded)
        trials = tuple(new if it is old else it for it in self.trials) if old else (*self.trials, new)
        return replace(self, trials=trials)

    def start_for(self, plan: Plan) -> Tiling | None:
        """The map on screen, if the plan only refines it further and its bounds are not a file's claims."""
        own = self.tiling.plan
        further = own.gap and plan.gap and plan.gap < own.gap and replace(plan, gap=own.gap) == own
        return self.tiling if further and not self.recorded else None
