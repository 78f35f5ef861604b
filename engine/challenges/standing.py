"""How a trace stands in a challenge: the one judgement that the page and grading share."""

from dataclasses import replace

import numpy as np

from ..debugging.analyst import Analyst
from ..debugging.counterexample import confirm
from ..debugging.stage import Stage, Verdict
from ..debugging.trace import Trace
from ..domain.forms import Array
from ..errors import InputError
from .challenge import Challenge, Goal
from .moves import Moves, describe, foul

STUDENT, ATTACK = "student", "attack"
MOST_FIXES = 1000
"""In a solution. It keeps the time that a hand-in takes within bounds."""


def broken_rule(stage: Stage, moves: Moves) -> str | None:
    """The first, in words."""
    trace = stage.trace
    for made in map(trace.decision, range(min(stage.fixes, MOST_FIXES))):
        if what := foul(moves, made.fix, trace.subproblem(made.node), trace.problem.property):
            return f"fix {made.number + 1} {what}, but a fix must {describe(moves)}"
    return (
        f"it has {stage.fixes:,} fixes, and the limit is {MOST_FIXES:,}" if stage.fixes > MOST_FIXES else None
    )


def reaches_goal(challenge: Challenge, stage: Stage) -> bool:
    return stage.verdict is (Verdict.UNSAT if challenge.goal is Goal.PROVE else Verdict.SAT)


def against_par(challenge: Challenge, fixes: int) -> str:
    over = fixes - challenge.par
    return f"{abs(over):,} {'over' if over > 0 else 'under'} par" if over else "at par"


def makers(stage: Stage, analyst: Analyst | None = None) -> tuple[str, ...]:
    """Who the trace says made its fixes: the student first, and then strategies by name.

    Given an analyst, also who found its counterexample, unless the look that follows every fix did.
    """
    columns = stage.columns
    authors = (columns.authors[index] for index in np.unique(columns.author))
    names = [STUDENT if author.by_hand else author.tactic.strategy for author in authors]
    if analyst and (found := stage.refutation):
        if found.counterexample.by_hand:
            names.append(STUDENT)
        elif found.node < stage.trace.roots or not _shows_counterexample(stage.trace, analyst, found.node):
            names.append(ATTACK)
    return tuple(sorted(set(names), key=lambda name: (name != STUDENT, name)))


def _shows_counterexample(trace: Trace, analyst: Analyst, node: int) -> bool:
    sub = trace.subproblem(node)
    return not analyst.abstractions(sub).empty and analyst.glance(sub).counterexample is not None


def record_by_hand(trace: Trace, region: int, condition: int, inputs: Array, margin: float) -> None:
    """Make a person's own input the trace's counterexample.

    Raises:
        InputError: if the original files do not confirm it.
    """
    found = confirm(trace.problem, region, condition, inputs)
    if found is None:
        raise InputError("this input is on the very edge, and onnxruntime does not confirm it: go further in")
    trace.observe(region, margin, replace(found, by_hand=True))
