"""The table of a comparison's results, and the sentence that sums it up."""

from collections.abc import Sequence

import htpy as h

from ...engine.domains.deepz import DEEPZ
from ...engine.proofs.snapshot import Verdict
from ..markup import on_click
from ..numbers import count
from .run import Run
from .series import badge, letter

_WORDS = {
    "unsat": "Verified",
    "sat": "Counterexample",
    "unknown": "Not proved",
    "timeout": "Out of time",
    "error": "Error",
}
_SIGNS = {"unsat": "✓ ", "sat": "✕ "}
_SETTLED = (Verdict.UNSAT, Verdict.SAT)


def result(word: str, unchecked: bool = False) -> h.Element:
    """A result in VNN-COMP's word for it, as the page says it."""
    if unchecked:
        hint = "The file's own claim. Open it on the Debug page, where Check proves it again."
        return h.span(".result.unchecked", title=hint)[f"{_WORDS[word]}, unchecked"]
    return h.span(class_=["result", str(word)])[_SIGNS.get(word, ""), _WORDS[word]]


def summary(runs: Sequence[Run]) -> str:
    """For runs that have ended."""
    named = [(f"{letter(index)} ({run.label})", run) for index, run in enumerate(runs)]
    settled = [(name, run) for name, run in named if run.ending and run.ending.verdict in _SETTLED]
    if len({run.snapshot.verdict for _, run in settled}) > 1:
        return "These runs contradict each other. Open each on the Debug page, and check it."
    if not settled:
        best = max(run.snapshot.bound for run in runs)
        leaders = [name for name, run in named if run.snapshot.bound == best]
        lead = f" {leaders[0]} comes nearest, with {runs[0].margin(best)}." * (len(leaders) == 1 < len(runs))
        return f"No run settles the property.{lead}"
    (name, first), *others = sorted(settled, key=lambda pair: pair[1].snapshot.fixes)
    deed = "a proof" if first.snapshot.verdict is Verdict.UNSAT else "a counterexample"
    words = f"{name} {'records' if first.unchecked else 'finds'} {deed}"
    words += f" after {count(first.snapshot.fixes, 'fix', 'fixes')}"
    if others and all(run.snapshot.fixes == first.snapshot.fixes for _, run in others):
        words += f", as {'do' if len(others) > 1 else 'does'} " + " and ".join(name for name, _ in others)
    elif others:
        words += ", against " + " and ".join(f"{run.snapshot.fixes:,} for {name}" for name, run in others)
    left = len(runs) - len(settled)
    return f"{words}." + f" {count(left, 'run leaves', 'runs leave')} it open." * (left > 0)


def results(runs: Sequence[Run], waiting: Sequence[str]) -> h.Element:
    heads = [
        h.th(".text")["run"],
        h.th(".text")["result"],
        h.th["fixes"],
        h.th(title="The whole run, with its first bounds and its attacks")["seconds"],
        h.th(title="The least bound of any leaf. Above 0, the property is proved.")["bound"],
        h.th(".text")["why it ended"],
        h.th,
    ]
    queued = [
        h.tr[h.td(".text")[badge(index), label], h.td(".text.muted", colspan=6)["waiting"]]
        for index, label in enumerate(waiting, start=len(runs))
    ]
    return h.table(".listing")[h.thead[h.tr[heads]], h.tbody[list(map(_row, range(len(runs)), runs)), queued]]


def _row(index: int, run: Run) -> h.Element:
    ending, bound, domain = run.ending, run.snapshot.bound, run.snapshot.trace.domain
    return h.tr[
        h.td(".text.name", title=run.label)[
            badge(index), run.label, None if domain is DEEPZ else h.span(".muted")[f" in {domain.name}"]
        ],
        h.td(".text")[result(ending.verdict, run.unchecked) if ending else [h.span(".spinner"), "running"]],
        h.td(".fixes")[f"{run.snapshot.fixes:,}"],
        h.td[f"{ending.seconds if ending else run.steps[-1, 1]:,.2f}"],
        h.td(class_="good" if bound > 0 else "bad")[run.margin(bound)],
        h.td(".text.rest.muted", title=ending and ending.reason)[ending and ending.reason],
        h.td[
            h.button(".link", on_click("debug_run", index), aria_label=f"Debug run {letter(index)}")["Debug"]
        ],
    ]
