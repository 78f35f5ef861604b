"""The search for the critical abstraction: the first one that holds a point leading to a violation.

After SURGEON (Li, Bai, Pham and Sun, "Towards an Effective and Interpretable Refinement Approach for DNN
Verification"). Linear steps and decided neurons are exact, so only a_0 and the outputs of activations with
undecided neurons are probed. All probes run in one batch, and the first unsafe one is the boundary that a
binary search would look for.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np
import torch
from torch import Tensor

from ..checkpoint import Checkpoint
from ..domain.abstractions import Abstractions
from ..domain.bounds import Bound
from ..domain.descent import descend
from ..domain.points import Runner
from ..model.problem import Problem
from .counterexample import Counterexample, confirm
from .options import Search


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
    probes: tuple[Probe, ...] = ()
    """None are run where the bound proves the condition."""
    critical: int | None = None
    witness: Witness | None = None
    counterexample: Counterexample | None = None

    @property
    def root_cause(self) -> int | None:
        """The step that made the critical abstraction, which is also the layer that it reads."""
        return self.critical - 1 if self.critical else None

    def safety(self, layer: int) -> Safety:
        if not self.probes:
            return Safety.PROVED
        return Safety.LIKELY if self.critical is None or layer < self.critical else Safety.UNSAFE


def diagnose(
    problem: Problem,
    region: int,
    condition: int,
    state: Abstractions,
    bound: Bound,
    search: Search,
    random: np.random.Generator,
    checkpoint: Checkpoint,
) -> Diagnosis:
    """Probe the abstractions for one condition. "Unsafe" is a fact; "likely safe" is only a failed search."""
    if bound.value > 0:
        return Diagnosis()
    goal = problem.property.regions[region].conditions[condition]
    probed = [0, *(layer + 1 for layer, relaxation in state.relaxations.items() if len(relaxation.undecided))]
    starts = random.uniform(-1, 1, (len(probed), search.starts + 1, state.symbols()))
    starts[:, 0] = bound.minimiser + (1e-6 if len(state.constraints) else 0) * (
        state.inside - bound.minimiser
    )
    points = torch.from_numpy(starts).flatten(0, 1)
    layers = torch.tensor(probed).repeat_interleave(search.starts + 1)
    found = descend(
        state, points, layers, [goal] * len(points), [search.step_size] * search.steps, checkpoint
    )

    margins, winners = found.margins.reshape(len(probed), -1).min(dim=1)
    symbols = found.symbols.reshape(starts.shape)[torch.arange(len(probed)), winners]
    values = Runner(state).run(symbols, torch.tensor(probed))
    unsafe = (goal.violated(values[-1]) & margins.isfinite()).tolist()
    first = unsafe.index(True) if any(unsafe) else len(probed)
    # An abstraction holds the image of every earlier one, so it inherits their smallest margin.
    least = margins.cummin(dim=0).values.tolist()
    probes = tuple(
        Probe(layer, Safety.LIKELY if k < first else Safety.UNSAFE, least[k])
        for k, layer in enumerate(probed)
    )
    if first == len(probed):
        return Diagnosis(probes)
    path = tuple(values[tensor][first].clone() for tensor in state.network.tensors)
    witness = Witness(symbols[first].clone(), path, float(margins[first]))
    real = confirm(problem, region, condition, path[0].numpy()) if first == 0 else None
    return Diagnosis(probes, probed[first], witness, real)
