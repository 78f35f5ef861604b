"""Why a node is not proved: the real inputs found in it, and where its abstractions lose precision."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ....engine.diagnosis.critical import Diagnosis, Safety
from ....engine.domains.forms import Array
from ....engine.proofs.minimisers import AttackResult
from ...tiler.origin import TileViolation
from .node import BoundedNode


@dataclass(eq=False)
class DiagnosedNode(BoundedNode):
    attack_result: AttackResult | None = None
    seen_elsewhere: dict[int, Array] = field(default_factory=dict)
    """The smallest margins that the attack saw in the other input boxes."""
    tile_violation: TileViolation | None = None
    refuting: tuple[Tensor, ...] = ()
    """The counterexample's value in each layer, if it lies in this sub-problem."""
    diagnosis: Diagnosis | None = None
    unfolded: frozenset[tuple[int, ...]] = frozenset()
    """The keys of the opened rows of the waterfall."""

    def safety(self, layer: int) -> Safety | None:
        """An abstraction that has no bound is not likely safe just because its search found nothing."""
        safety = Safety.UNSAFE if self.refuting else self.diagnosis.safety(layer) if self.diagnosis else None
        lacking = self.unbounded if safety is Safety.LIKELY else None
        return None if lacking and layer > lacking.neuron.layer else safety

    @property
    def critical(self) -> int | None:
        return 0 if self.refuting else self.diagnosis.critical if self.diagnosis else None

    @cached_property
    def seen(self) -> Array:
        """For each condition, the smallest margin of a real input found in the selected node."""
        margins = (
            self.attack_result.margins.copy()
            if self.attack_result
            else np.full(len(self.outcome.bounds), np.inf)
        )
        if self.diagnosis:
            margins[self.condition] = min(margins[self.condition], self.diagnosis.seen)
        if found := self.counterexample:
            stated, outputs = self.problem.property.given, torch.from_numpy(found.outputs)[None]
            if (
                stated.output_names != self.problem.property.output_names
            ):  # A label is on no scale of margins.
                stated, outputs = self.problem.property, self.network(torch.from_numpy(found.inputs)[None])
            goal = stated.regions[found.region].conditions[found.condition]
            margins[found.condition] = min(margins[found.condition], float(goal.margin(outputs)))
        return margins
