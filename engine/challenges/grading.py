"""Grading a hand-in. Only its fixes and its counterexample are used, on the problem that was set."""

import time
from pathlib import Path
from typing import NamedTuple

from ..cancellation import CancelCheck, never_cancel, until, within
from ..domains.deepz import DEEPZ
from ..errors import InputError, Interrupted, OverBudget
from ..proofs.bound_cache import BoundCache
from ..proofs.settings import Search
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.tree import ProofTree
from ..search.check import check
from ..search.options import DEFAULT_MEGABYTES
from ..traces import load_trace
from .challenge import Challenge, Goal
from .sameness import difference
from .standing import ATTACK, MOST_FIXES, against_par, broken_rule, makers, reaches_goal


class Grade(NamedTuple):
    credit: bool
    reason: str
    verdict: Verdict | None = None
    """What the hand-in shows of the problem that was set, with no help. None if that was not worked out."""
    fixes: int | None = None
    made_by: tuple[str, ...] = ()
    """The file's own claim."""


def too_slow(seconds: float) -> Grade:
    return Grade(False, f"it was not checked within {seconds:g} s")


def grade_file(
    challenge: Challenge, path: Path, seconds: float, check_cancelled: CancelCheck = never_cancel
) -> Grade:
    """Whatever is wrong with the file is the grade's reason."""
    in_time = until(time.monotonic() + seconds)

    def watch() -> None:
        check_cancelled()
        in_time()

    try:
        return grade(challenge, load_trace(path).trace, within(DEFAULT_MEGABYTES, watch))
    except InputError as error:
        return Grade(False, str(error).removeprefix(f"{path.name}: "))
    except OverBudget as limit:
        return Grade(False, f"it was not checked: {limit}")
    except Interrupted:
        return too_slow(seconds)


def grade(challenge: Challenge, trace: ProofTree, check_cancelled: CancelCheck = never_cancel) -> Grade:
    """Credit is for the challenge's own problem, brought to its goal by its moves, with every claim true."""
    if part := difference(challenge.problem, trace.problem):
        return Grade(False, f"it is about another problem: it does not have the {part} of the challenge")
    claimed = TreeSnapshot.latest(_as_set(challenge, trace))
    rule = broken_rule(claimed, challenge.moves)
    if rule and trace.fixes > MOST_FIXES:
        return Grade(False, rule, None, trace.fixes, makers(claimed))
    checked = check(claimed.trace, check_cancelled, max_fixes=0, timeout=None, intervals=False)
    # `check` attacks by itself. What it finds is not the student's, so only a recorded counterexample counts.
    if not checked.stood:
        reason = checked.reason.rpartition("; ")[0] or checked.reason
        return Grade(False, reason, Verdict.UNKNOWN, trace.fixes, makers(claimed))
    if claimed.refutation is None:
        checked.trace.refutation = None
    shown = TreeSnapshot.latest(checked.trace)
    made_by = makers(shown, BoundCache(challenge.problem, check_cancelled=check_cancelled))
    shortfall = rule if reaches_goal(challenge, shown) else _unsolved(challenge, shown)
    how = "by the debugger's attack" if ATTACK in made_by else against_par(challenge, trace.fixes)
    done = f"{'proved' if challenge.goal is Goal.PROVE else 'refuted'} {how}"
    return Grade(shortfall is None, shortfall or done, shown.verdict, trace.fixes, made_by)


def _as_set(challenge: Challenge, trace: ProofTree) -> ProofTree:
    """The same tree, on the teacher's own files and with none of the hand-in's settings."""
    copy = trace.prefix(trace.fixes)
    copy.problem, copy.search, copy.critical = challenge.problem, Search(), None
    copy.domain = DEEPZ
    return copy


def _unsolved(challenge: Challenge, snapshot: TreeSnapshot) -> str:
    if snapshot.verdict is not Verdict.UNKNOWN:
        truth = "false" if snapshot.refutation else "true"
        return f"it shows that the property is {truth}, so the challenge's goal cannot be met"
    if challenge.goal is Goal.REFUTE:
        return "it records no counterexample"
    left = len(snapshot.open_nodes)
    return f"{left:,} {'sub-problem is' if left == 1 else 'sub-problems are'} still open"
