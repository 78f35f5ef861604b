"""Which counterexamples a person found. The mark goes wherever the counterexample goes."""

from ..debugging.counterexample import Counterexample
from ..debugging.trace import MAX_NOTE, Trace
from ..domain.forms import Array


class FoundByHand(Counterexample):
    """An input that a person tried, as against one that a search came upon."""

    @staticmethod
    def of(found: Counterexample) -> "FoundByHand":
        return FoundByHand(**vars(found))


def found_by_hand(trace: Trace) -> bool:
    return trace.refutation is not None and isinstance(trace.refutation.counterexample, FoundByHand)


def keep_finder(claimed: Trace, checked: Trace) -> None:
    """`check` confirms a counterexample anew. If it is still the person's own input, it stays theirs."""
    if claimed.refutation and checked.refutation and found_by_hand(claimed):
        found = checked.refutation.counterexample
        if (found.inputs == claimed.refutation.counterexample.inputs).all():
            checked.refutation = checked.refutation._replace(counterexample=FoundByHand.of(found))


def noted_as_by_hand(note: str | None, inputs: Array) -> bool:
    """A file without the field `by_hand` says it with this note, in the bookmark of the counterexample."""
    return note == f"Tried by hand: ({', '.join(f'{value:.6g}' for value in inputs)})"[:MAX_NOTE]
