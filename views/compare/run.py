"""One run of a comparison, boiled down to what the page draws. That does not grow with its trace."""

from dataclasses import dataclass

import numpy as np

from ...engine.domains.forms import Array
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Options
from ...engine.search.verify import Result
from ...engine.traces import Ending
from ..numbers import margin_text
from .outline import Outline, outline

_MOST_STEPS = 400


def clock(snapshot: TreeSnapshot) -> Array:
    """The seconds [fixes + 1] spent after each number of fixes."""
    return np.concatenate([[0.0], snapshot.columns.seconds.cumsum()])


@dataclass(frozen=True, eq=False)
class Run:
    label: str
    snapshot: TreeSnapshot
    options: Options | None
    ending: Ending | None
    """None while the run goes on."""
    unchecked: bool
    steps: Array
    """Rows of (fixes, the seconds that they took, the bound proved by then), from the root to the end."""
    outline: Outline

    def margin(self, value: float) -> str:
        return margin_text(value, abs(float(self.steps[0, 2])))

    @staticmethod
    def of(
        label: str, trace: ProofTree, options: Options | None, ending: Ending | None, unchecked: bool = False
    ) -> "Run":
        """No other thread may be extending the trace."""
        snapshot = TreeSnapshot.latest(trace)
        # Half of the steps kept are spaced by ratio, so that a long run's start shows beside a short run.
        spaced = (space(1, snapshot.fixes + 1, _MOST_STEPS // 2) for space in (np.linspace, np.geomspace))
        kept = np.unique(np.concatenate(list(spaced)).round().astype(int)) - 1
        steps = np.column_stack([kept, clock(snapshot)[kept], snapshot.timeline[kept]])
        return Run(label, snapshot, options, ending, unchecked, steps, outline(snapshot))

    @staticmethod
    def ended(label: str, result: Result, options: Options | None, unchecked: bool = False) -> "Run":
        ending = Ending(result.verdict, result.reason, result.seconds)
        return Run.of(label, result.trace, options, ending, unchecked)
