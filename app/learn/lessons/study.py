"""The facts about a step's whole problem that take more than a look at the Debug page."""

from collections.abc import Collection
from typing import NamedTuple

from ....engine.cancellation import CancelCheck
from ....engine.diagnosis.critical import Diagnosis
from ....engine.domains.intervals import propagate_intervals
from ....engine.domains.subproblem import SubProblem
from ....engine.proofs.bound_cache import BoundCache
from ....engine.proofs.snapshot import Verdict
from ....engine.proofs.tree import ProofTree
from ....engine.search.options import Options, Tactic
from ....engine.search.settling import settle
from ....engine.search.verify import verify
from ....engine.specs.problem import Problem
from ....views.learn.prose import Fact
from ...quotas.turns import run_megabytes
from .settings import COMPARED, DIAGNOSED

SPLITS_TO_SETTLE = 16


class Study(NamedTuple):
    facts: dict[str, Fact]
    diagnosis: Diagnosis | None


def study(trace: ProofTree, cache: BoundCache, used: Collection[str]) -> Study:
    """Only what the `used` facts need is worked out. The trace's roots must have their bounds."""
    facts, diagnosis = dict[str, Fact](), None
    root = SubProblem(min(range(trace.roots), key=trace.bound.__getitem__))
    if any(name in used for name in DIAGNOSED):
        diagnosis = settle(cache, root, trace.worst_condition(root.region), SPLITS_TO_SETTLE)
        facts |= {"critical": diagnosis.critical, "root_cause": diagnosis.root_cause}
        facts["witness_margin"] = diagnosis.witness.margin if diagnosis.witness else None
    if "interval_bound" in used:
        facts["interval_bound"] = _interval_bound(trace.problem)
    for name in COMPARED.keys() & used:
        verdict, fixes = run_to_end(trace.problem, COMPARED[name], cache.check_cancelled)
        facts[name] = fixes if verdict in (Verdict.UNSAT, Verdict.SAT) else None
    return Study(facts, diagnosis)


def run_to_end(problem: Problem, strategy: str, check_cancelled: CancelCheck) -> tuple[Verdict, int]:
    """The verdict and the number of fixes. With no clock, they are the same on a busy server."""
    result = verify(
        problem,
        Options(Tactic(strategy), timeout=None, memory=run_megabytes()),
        cores=1,
        stop=check_cancelled,
    )
    check_cancelled()
    return result.verdict, result.fixes


def _interval_bound(problem: Problem) -> float:
    return min(
        min(map(propagate_intervals(problem, SubProblem(k)).bound, region.conditions))
        for k, region in enumerate(problem.property.regions)
    )
