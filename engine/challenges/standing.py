"""How a trace stands in a challenge: the one judgement that the page and grading share."""

from dataclasses import replace

import numpy as np

from ..domains.forms import Array
from ..errors import InputError
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import confirm
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.tree import ProofTree
from .challenge import Challenge, Goal
from .moves import Moves, describe, foul

STUDENT, ATTACK = "student", "attack"
MOST_FIXES = 1000
"""In a solution. It keeps the time that a hand-in takes within bounds."""


def broken_rule(snapshot: TreeSnapshot, moves: Moves) -> str | None:
    """The first, in words."""
    trace = snapshot.trace
    for made in map(trace.decision, range(min(snapshot.fixes, MOST_FIXES))):
        if what := foul(moves, made.fix, trace.subproblem(made.node), trace.problem):
            return f"fix {made.number + 1} {what}, but a fix must {describe(moves)}"
    return (
        f"it has {snapshot.fixes:,} fixes, and the limit is {MOST_FIXES:,}"
        if snapshot.fixes > MOST_FIXES
        else None
    )


def reaches_goal(challenge: Challenge, snapshot: TreeSnapshot) -> bool:
    return snapshot.verdict is (Verdict.UNSAT if challenge.goal is Goal.PROVE else Verdict.SAT)


def against_par(challenge: Challenge, fixes: int) -> str:
    over = fixes - challenge.par
    return f"{abs(over):,} {'over' if over > 0 else 'under'} par" if over else "at par"


def makers(snapshot: TreeSnapshot, cache: BoundCache | None = None) -> tuple[str, ...]:
    """Who the trace says made its fixes: the student first, and then strategies by name.

    Given a cache, also who found its counterexample, unless trying a new node's minimisers did.
    """
    columns = snapshot.columns
    authors = (columns.authors[index] for index in np.unique(columns.author))
    names = [STUDENT if author.by_hand else author.name for author in authors]
    if cache and (found := snapshot.refutation):
        if found.counterexample.by_hand:
            names.append(STUDENT)
        elif found.node < snapshot.trace.roots or not _shows_counterexample(
            snapshot.trace, cache, found.node
        ):
            names.append(ATTACK)
    return tuple(sorted(set(names), key=lambda name: (name != STUDENT, name)))


def _shows_counterexample(trace: ProofTree, cache: BoundCache, node: int) -> bool:
    sub = trace.subproblem(node)
    return not cache.abstractions(sub).empty and cache.try_minimisers(sub).counterexample is not None


def record_by_hand(trace: ProofTree, region: int, condition: int, inputs: Array, margin: float) -> None:
    """Make a person's own input the trace's counterexample.

    Raises:
        InputError: if the original files do not confirm it.
    """
    found = confirm(trace.problem, region, condition, inputs)
    if found is None:
        raise InputError("this input is on the very edge, and onnxruntime does not confirm it: go further in")
    trace.observe(region, margin, replace(found, by_hand=True))
