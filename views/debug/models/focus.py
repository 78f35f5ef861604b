"""What is in focus inside a node, and the branches that a fix would make there."""

from dataclasses import dataclass, field

from ....engine.diagnosis.terms import Term
from ....engine.graph.network import Neuron
from ....engine.proofs.fixes import Fix
from ....engine.proofs.tree import Outcome
from .node import BoundedNode


@dataclass(eq=False)
class Focus(BoundedNode):
    layer: int = 0
    step: int | None = None
    neuron: Neuron | None = None
    term: Term | None = None
    """If the neuron is a factor, the term of it that is shown."""
    fix: Fix | None = None
    """The fix in focus: the selected candidate, or else the decision, or else the strategy's choice."""
    previews: dict[Fix, tuple[Outcome, ...]] = field(default_factory=dict)
