"""The shipped challenges, the engine's solutions of them, and traces as a student would hand them in."""

from functools import cache

from zonoscope.app.learn.course import shipped_course
from zonoscope.engine import Options, verify
from zonoscope.engine.challenges.par import solve
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.steps import bound_roots
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.engine.search.refine import apply

SHIPPED = shipped_course().challenges
FIRST, LEAKS, POTHOLE, OPINION, RIVALS, NEEDLE, LAST = SHIPPED


@cache
def solution(name):
    return solve(SHIPPED[name].problem, SHIPPED[name].moves)


@cache
def run_by(strategy, name):
    return verify(SHIPPED[name].problem, Options(Tactic(strategy)))


def decisions(trace):
    return [trace.decision(number) for number in range(trace.fixes)]


def by_hand(problem, *fixes):
    """Each fix comes with the node that it divides."""
    trace, cache = ProofTree(problem), BoundCache(problem)
    bound_roots(trace, cache)
    for node, fix in fixes:
        apply(trace, cache, node, fix, Tactic().author(by_hand=True), trace.worst_condition(node))
    return trace
