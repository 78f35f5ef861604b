"""The search for the critical abstraction: the first one that holds a point leading to a violation.

After SURGEON (Li, Bai, Pham and Sun, "Towards an Effective and Interpretable Refinement Approach for DNN
Verification"). Linear steps and stable neurons are exact, so only a_0 and the outputs of activations with
relaxed neurons are probed. All probes run in one batch, and the first unsafe one is the boundary that a
binary search would look for.
"""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..domains.bounds import Bound
from ..domains.forms import Array
from ..domains.pgd import PgdResult, is_large, pgd, shrinking_steps
from ..domains.points import Runner
from ..domains.subproblem import SubProblem
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import Counterexample, confirm
from ..proofs.settings import Search
from ..specs.property import Condition

_SCOUTING_STEPS = shrinking_steps(40, first=0.6, last=0.01)
_MANY_PROBES, _AT_A_TIME = 12, 2


class Safety(Enum):
    PROVED = "proved safe"
    LIKELY = "likely safe"
    UNSAFE = "unsafe"


@dataclass(frozen=True)
class Probe:
    """The search of a_layer. `margin` is the smallest that it found, and ∞ if no point met the splits."""

    layer: int
    safety: Safety
    margin: float


@dataclass(frozen=True, eq=False)
class Witness:
    """A point of the critical abstraction that meets every split and ends in a violation."""

    symbols: Tensor
    values: tuple[Tensor, ...]
    """Its value in each layer."""
    margin: float


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The probes of one condition, the critical abstraction's layer if one is unsafe, and its witness."""

    probes: tuple[Probe, ...] = ()
    """None are run where the bound proves the condition."""
    critical: int | None = None
    witness: Witness | None = None
    counterexample: Counterexample | None = None
    hull: bool = False
    """Whether a_0 also holds points between the alternatives of a group, which are not real inputs."""

    @property
    def seen(self) -> float:
        """The smallest margin found of a real input."""
        return self.probes[0].margin if self.probes and not self.hull else math.inf

    @property
    def root_cause(self) -> int | None:
        """The step that made the critical abstraction, which is also the layer that it reads."""
        return self.critical - 1 if self.critical else None

    def safety(self, layer: int) -> Safety:
        """Up to the next probe every step is exact, so an abstraction is as safe as the last one probed."""
        return next((probe.safety for probe in reversed(self.probes) if probe.layer <= layer), Safety.PROVED)

    @property
    def doubtful(self) -> bool:
        """Whether some abstraction is only likely safe."""
        return any(probe.safety is Safety.LIKELY for probe in self.probes)


def diagnose(cache: BoundCache, sub: SubProblem, condition: int) -> Diagnosis:
    """Probe the abstractions for one condition. "Unsafe" is a fact; "likely safe" is only a failed search."""
    return cache.store.remember(("diagnosis", sub, condition), lambda: _diagnose(cache, sub, condition))


def _diagnose(cache: BoundCache, sub: SubProblem, condition: int) -> Diagnosis:
    state, bound = cache.zonotope(sub, condition), cache.bounds(sub)[condition]
    if bound.value > 0:
        return Diagnosis()
    goal, random = cache.conditions(sub)[condition], cache.random(sub, f"diagnosis {condition}")
    probed = [0, *(layer + 1 for layer, relaxation in state.relaxations.items() if len(relaxation.relaxed))]
    symbols, margins = _search(state, goal, probed, bound, cache.search, random, cache.check_cancelled)
    values = Runner(state).run(symbols, torch.tensor(probed))
    unsafe = (goal.violated(values[-1]) & margins.isfinite()).tolist()
    first = unsafe.index(True) if any(unsafe) else len(probed)
    # An abstraction holds the image of every earlier one, so it inherits their smallest margin.
    least = margins.cummin(dim=0).values.tolist()
    probes = tuple(
        Probe(layer, Safety.LIKELY if k < first else Safety.UNSAFE, least[k])
        for k, layer in enumerate(probed)
    )
    hull = bool(state.undetermined.any())
    if first == len(probed):
        return Diagnosis(probes, hull=hull)
    path = tuple(values[tensor][first].clone() for tensor in state.network.tensors)
    witness = Witness(symbols[first].clone(), path, float(margins[first]))
    real = confirm(cache.problem, sub.region, condition, path[0].numpy()) if first == 0 else None
    return Diagnosis(probes, probed[first], witness, real, hull)


def _search(
    state: Abstractions,
    goal: Condition,
    probed: list[int],
    bound: Bound,
    search: Search,
    random: np.random.Generator,
    check_cancelled: CancelCheck,
) -> tuple[Tensor, Tensor]:
    """The best point found in each probed abstraction, and its margin.

    Scouts go first, in long strides, from the bound's minimiser and from corners near it. The paper's search,
    in short steps from random starts and from the best scout, then looks where the scouts found nothing.
    Of many or large abstractions it takes the last, which hold the images of the others, and goes back
    only while it finds witnesses.
    """

    def run(starts: Array, step_sizes: list[float], target: float | None, first: int = 0) -> PgdResult:
        count, each, _ = starts.shape
        points = torch.from_numpy(starts).flatten(0, 1)
        layers = torch.tensor(probed[first : first + count]).repeat_interleave(each)
        found = pgd(state, points, layers, [goal] * len(points), step_sizes, check_cancelled, target)
        margins, winners = found.margins.reshape(count, each).min(dim=1)
        return PgdResult(found.symbols.reshape(starts.shape)[torch.arange(count), winners], margins)

    scouts = min(max(4096 // state.network.widest, 3), 64)
    flips = random.random((len(probed), scouts, state.symbols())) < np.linspace(0, 0.5, scouts)[:, None]
    starts = np.where(flips, -bound.minimiser, bound.minimiser)
    if len(state.constraints):
        starts[:, 0] += 1e-6 * (state.inside - bound.minimiser)
    best = run(starts, _SCOUTING_STEPS, None)

    stop = int((best.margins.cummin(dim=0).values >= 0).sum())
    large = is_large(state.network)
    at_a_time = 1 if large else _AT_A_TIME if len(probed) > _MANY_PROBES else stop
    while stop:
        first = max(stop - at_a_time, 0)
        starts = random.uniform(-1, 1, (stop - first, search.starts + 1, state.symbols()))
        starts[:, 0] = best.symbols[first:stop].numpy()
        closer = run(starts, [search.step_size] * search.steps, 0.0, first)
        best.symbols[first:stop], best.margins[first:stop] = closer.symbols, closer.margins
        stop = first if closer.margins[0] < 0 else 0
    return best.symbols, best.margins
