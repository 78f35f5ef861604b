"""The choice of a node's fix: its decision, the ranked candidates, and the advice."""

from dataclasses import dataclass

from ....engine.proofs.fixes import Fix
from ....engine.proofs.tree import Decision
from ....engine.search.advice import Advice
from ....engine.search.options import Tactic
from ....engine.search.ranking import Candidate, Obstacle, Ranking
from .diagnosis import DiagnosedNode
from .focus import Focus


@dataclass(eq=False, kw_only=True)
class FixChoice(Focus, DiagnosedNode):
    tactic: Tactic
    """The one whose ranking is shown."""
    decision: Decision | None
    """The node's decision: one already made, or the recorded one that Step will replay."""
    ranking: Ranking | None = None
    listed: tuple[Candidate, ...] = ()
    listed_elsewhere: tuple[Candidate, ...] = ()
    """With `listed`: the candidates on screen. A hidden ranking is in plain order, with no scores."""
    advising: bool = False
    advice: Advice | None = None

    @property
    def chosen(self) -> Fix | Obstacle | None:
        """The node's decision, or else what the strategy would choose."""
        return self.decision.fix if self.decision else self.ranking.choice if self.ranking else None
