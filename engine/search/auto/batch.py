"""What one round of a search adds to a trace."""

from typing import NamedTuple

from ...proofs.columns import FixBatch
from ...proofs.counterexample import Counterexample


class Batch(NamedTuple):
    """A search numbers its own nodes: first those that it was given, then the branches as they come."""

    fixes: FixBatch
    found: tuple[int, Counterexample] | None
    """With the place of its branch in this batch."""
    least: float
    """The smallest margin of any real input that it met, whichever branch that lies in."""
