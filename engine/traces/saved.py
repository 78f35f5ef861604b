"""What a trace file holds, once it is open."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.tree import ProofTree
from ..search.options import Options
from ..search.verify import REASONS, Result
from .bookmarks import Detached

_REASONS = REASONS | {Verdict.UNKNOWN: "the trace was saved with sub-problems still open"}


class Ending(NamedTuple):
    """How the run that made a trace ended."""

    verdict: Verdict
    reason: str
    seconds: float


@dataclass(frozen=True, eq=False)
class Saved:
    """All of it is the file's own claim: see `check`."""

    trace: ProofTree
    options: Options | None
    ending: Ending | None
    """None if a trace was saved, and not the result of a run."""
    detached: Detached = field(default_factory=dict)

    @property
    def result(self) -> Result:
        """The result that the file records."""
        if self.ending is not None:
            return Result(*self.ending, self.trace)
        verdict = TreeSnapshot.latest(self.trace).verdict
        return Result(verdict, _REASONS[verdict], self.trace.seconds, self.trace)
