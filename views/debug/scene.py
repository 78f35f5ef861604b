"""A scene: the one selection that drives every view, with what the engine has worked out for it so far."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...engine.challenges.moves import Moves, foul
from ...engine.diagnosis.critical import Diagnosis
from ...engine.diagnosis.projection.axes import Axes, Kind
from ...engine.diagnosis.projection.neuron import NeuronPicture
from ...engine.diagnosis.projection.overlay import Overlay
from ...engine.diagnosis.projection.pictures import Picture
from ...engine.domains.abstractions import Abstractions
from ...engine.domains.bounds import Bound
from ...engine.domains.deepz import DEEPZ
from ...engine.domains.forms import Array
from ...engine.domains.subproblem import SubProblem
from ...engine.graph.network import Network, Neuron
from ...engine.proofs.counterexample import Counterexample
from ...engine.proofs.fixes import Fix, Tighten
from ...engine.proofs.minimisers import AttackResult
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import Decision, Outcome
from ...engine.search.advice import Advice
from ...engine.search.options import Tactic
from ...engine.search.ranking import Candidate, Obstacle, Ranking
from ...engine.specs.problem import Problem
from ...engine.specs.property import Condition
from ..names import Names
from ..numbers import margin_text
from ..tiler.origin import TileViolation


class HiddenHints(IntEnum):
    """How much the page keeps back, so that a student can work it out."""

    NONE = 0
    RANKING = 1
    """The diagnosis is shown, but no ranking, preview or advice."""
    DIAGNOSIS = 2
    """Nor is the diagnosis, and no attack is made unasked."""


@dataclass(eq=False)
class Scene:
    """A field that is None or empty is still being computed, or does not apply. Views only read."""

    names: Names
    snapshot: TreeSnapshot
    node: int
    sub: SubProblem
    outcome: Outcome
    """What the trace records about the node."""
    condition: int
    tactic: Tactic
    """The one whose ranking is shown."""
    decision: Decision | None
    """The node's decision: one already made, or the recorded one that Step will replay."""

    unchecked: bool = False
    """Whether the trace's bounds are a file's claims."""
    hidden: HiddenHints = HiddenHints.NONE
    moves: Moves | None = None
    """The only fixes that a person may make, if there is such a rule."""
    intervals: bool = False
    """Whether the interval domain is drawn over the zonotopes."""
    comparing: bool = False
    """Whether the other domains are drawn over the large projection."""
    layer: int = 0
    step: int | None = None
    neuron: Neuron | None = None
    fix: Fix | None = None
    """The fix in focus: the selected candidate, or else the decision, or else the strategy's choice."""
    unfolded: frozenset[tuple[int, ...]] = frozenset()
    """The opened rows of the waterfall: (layer,) or (layer, channel)."""

    state: Abstractions | None = None
    bounds: tuple[Bound, ...] = ()
    empty_nodes: set[int] = field(default_factory=set)
    """The closed leaves on screen that are known to hold no input, whatever bound the trace records."""
    by_intervals: bool = False
    """Whether intervals prove the selected condition, and its zonotope does not."""
    tie: bool = False
    """Whether intervals can prove it with a margin of exactly 0."""
    attack_result: AttackResult | None = None
    seen_elsewhere: dict[int, Array] = field(default_factory=dict)
    """The smallest margins that the attack saw in the other input boxes."""
    tile_violation: TileViolation | None = None
    refuting: tuple[Tensor, ...] = ()
    """The counterexample's value in each layer, if it lies in this sub-problem."""
    diagnosis: Diagnosis | None = None
    ranking: Ranking | None = None
    listed: tuple[Candidate, ...] = ()
    listed_elsewhere: tuple[Candidate, ...] = ()
    """With `listed`: the candidates on screen. A hidden ranking is in plain order, with no scores."""
    advising: bool = False
    advice: Advice | None = None
    previews: dict[Fix, tuple[Outcome, ...]] = field(default_factory=dict)
    suggestions: dict[tuple[int, Kind], Axes] = field(default_factory=dict)
    axes: Axes | None = None
    thumbnails: tuple[Picture, ...] = ()
    picture: Picture | None = None
    overlay: Overlay | None = None
    neuron_picture: NeuronPicture | None = None

    @property
    def problem(self) -> Problem:
        return self.snapshot.trace.problem

    @property
    def network(self) -> Network:
        return self.problem.network

    @property
    def goal(self) -> Condition:
        return self.problem.property.regions[self.sub.region].conditions[self.condition]

    @property
    def empty(self) -> bool:
        return self.state is not None and self.state.empty

    @property
    def bound(self) -> Bound | None:
        return self.bounds[self.condition] if self.bounds else None

    @property
    def proved(self) -> bool:
        """Whether the selected condition holds in the selected node, by its own bound or an ancestor's."""
        return self.outcome.bounds[self.condition] > 0

    @property
    def fixable(self) -> bool:
        return (
            self.snapshot.refutation is None
            and self.snapshot.trace.bound[self.node] <= 0
            and bool(self.bounds)
        )

    def allows(self, fix: Fix) -> bool:
        if isinstance(fix, Tighten) and self.snapshot.trace.domain is not DEEPZ:
            return False
        return self.moves is None or foul(self.moves, fix, self.sub, self.problem) is None

    @property
    def set_name(self) -> str:
        """What one abstraction is in this trace's domain: "zonotope", "box" or "polytope"."""
        return self.snapshot.trace.domain.set_name

    @property
    def chosen(self) -> Fix | Obstacle | None:
        """The node's decision, or else what the strategy would choose."""
        return self.decision.fix if self.decision else self.ranking.choice if self.ranking else None

    @property
    def counterexample(self) -> Counterexample | None:
        """The one found in the selected node."""
        found = self.snapshot.refutation
        return found.counterexample if found and found.node == self.node else None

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
            goal = self.problem.property.given.regions[found.region].conditions[found.condition]
            margins[found.condition] = min(
                margins[found.condition], float(goal.margin(torch.from_numpy(found.outputs)[None]))
            )
        return margins

    def shown_bound(self, node: int, recorded: float) -> float:
        """∞ for a node that is known to be empty."""
        return math.inf if node in self.empty_nodes else recorded

    def margin(self, value: float) -> str:
        return margin_text(value, max(-self.snapshot.trace.bound[self.sub.region], 0.0))
