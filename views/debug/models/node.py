"""The selected node, which every view of the Debug page reads."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

from ....engine.challenges.moves import Moves, foul
from ....engine.diagnosis.unbounded import Unbounded, first_unbounded
from ....engine.domains.abstractions import Abstractions
from ....engine.domains.bounds import Bound
from ....engine.domains.deepz import DEEPZ
from ....engine.domains.subproblem import SubProblem
from ....engine.graph.network import Network
from ....engine.proofs.counterexample import Counterexample
from ....engine.proofs.execution import RoundingCover
from ....engine.proofs.fixes import Fix, Tighten
from ....engine.proofs.snapshot import TreeSnapshot
from ....engine.proofs.tree import Outcome
from ....engine.specs.problem import Problem
from ....engine.specs.property import Condition
from ...claim import margin_of
from ...names import Names
from ...numbers import margin_text


class HiddenHints(IntEnum):
    """How much the page keeps back, so that a student can work it out."""

    NONE = 0
    RANKING = 1
    """The diagnosis is shown, but no ranking, preview or advice."""
    DIAGNOSIS = 2
    """Nor is the diagnosis, and no attack is made unasked."""


@dataclass(eq=False)
class SelectedNode:
    """What the trace says about the node, and the rules under which it is shown."""

    names: Names
    snapshot: TreeSnapshot
    node: int
    sub: SubProblem
    outcome: Outcome
    """What the trace records about the node."""
    condition: int
    unchecked: bool = False
    """Whether the trace's bounds are a file's claims."""
    hidden: HiddenHints = HiddenHints.NONE
    moves: Moves | None = None
    """The only fixes that a person may make, if there is such a rule."""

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
    def proved(self) -> bool:
        """Whether the selected condition holds in the selected node, by its own bound or an ancestor's."""
        return self.outcome.bounds[self.condition] > 0

    @property
    def set_name(self) -> str:
        """What one abstraction is in this trace's domain: "zonotope", "box" or "polytope"."""
        return self.snapshot.trace.domain.set_name

    @property
    def margin_name(self) -> str:
        return margin_of(self.names, self.goal, 0) if len(self.goal.rows) == 1 else "the margin"

    @property
    def counterexample(self) -> Counterexample | None:
        """The one found in the selected node."""
        found = self.snapshot.refutation
        return found.counterexample if found and found.node == self.node else None

    def allows(self, fix: Fix) -> bool:
        if isinstance(fix, Tighten) and self.snapshot.trace.domain is not DEEPZ:
            return False
        return self.moves is None or foul(self.moves, fix, self.sub, self.problem) is None

    def margin(self, value: float) -> str:
        return margin_text(value, max(-self.snapshot.trace.bound[self.sub.region], 0.0))


@dataclass(eq=False)
class BoundedNode(SelectedNode):
    """With the abstractions and bounds that the engine computes for it again."""

    state: Abstractions | None = None
    bounds: tuple[Bound, ...] = ()
    empty_nodes: set[int] = field(default_factory=set)
    """The closed leaves on screen that are known to hold no input, whatever bound the trace records."""
    by_intervals: bool = False
    """Whether intervals prove the selected condition, and its zonotope does not."""
    tie: bool = False
    """Whether intervals can prove it with a margin of exactly 0."""
    rounding: float | None = None
    """The most that an execution in the file's own type moves the selected condition's margin here."""
    cover: RoundingCover | None = None
    """Of the whole proof, once it is finished."""

    @property
    def empty(self) -> bool:
        return self.state is not None and self.state.empty

    @property
    def bound(self) -> Bound | None:
        return self.bounds[self.condition] if self.bounds else None

    @property
    def unbounded(self) -> Unbounded | None:
        """Where the selected condition has no finite bound, the neuron that is to blame."""
        lacking = self.state and self.bound and not math.isfinite(self.bound.value)
        return first_unbounded(self.state) if self.state and lacking else None

    @property
    def fixable(self) -> bool:
        return (
            self.snapshot.refutation is None
            and self.snapshot.trace.bound[self.node] <= 0
            and bool(self.bounds)
        )

    def shown_bound(self, node: int, recorded: float) -> float:
        """∞ for a node that is known to be empty."""
        return math.inf if node in self.empty_nodes else recorded
