"""The steps that every way of refining is made of: bounding the roots, and the branches of one fix."""

import math
from collections.abc import Container

import numpy as np
import torch

from ..domains.deepz import DEEPZ
from ..domains.points import Runner
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..specs.joining import file_bytes
from .bound_cache import BoundCache
from .box_batches import root_outcomes
from .counterexample import Counterexample, first_confirmed, margins_of
from .fixes import Fix, Tighten
from .tree import Outcome, ProofTree

_ROOTS_AT_ONCE = 1024
_MOST_RUNS, _BYTES_RUN = 32, 2**22
"""How many random inputs the file itself is run on: fewer if so many times its size would pass this."""


def bound_roots(trace: ProofTree, cache: BoundCache, intervals: Container[int] = ()) -> None:
    """Bound each input box that has no bound yet, and try its minimisers.

    In the roots `intervals`, a condition that the domain leaves open may be closed by plain intervals.
    """
    tried, known = 0, dict[int, Outcome]()
    while trace.examined < trace.roots:
        sub = SubProblem(root := trace.examined)
        if root >= tried:
            tried = min((start := root - root % _ROOTS_AT_ONCE) + _ROOTS_AT_ONCE, trace.roots)
            known = root_outcomes(cache, range(start, tried))
        if root in known:
            trace.examine_root(known[root])
            continue
        outcome = outcome_of(cache, sub, trace.outcome(root))
        if root in intervals:
            outcome = outcome._replace(bounds=tuple(cache.tightened.raised_by_intervals(sub, outcome.bounds)))
        found = cache.try_minimisers(sub).counterexample or (
            None if trace.refutation else _run_file(cache, sub)
        )
        trace.examine_root(outcome)
        trace.observe(root, math.inf, found)
    note_real_cause(trace)


def _run_file(cache: BoundCache, root: SubProblem) -> Counterexample | None:
    """A violation that the file's own rounding makes, where real arithmetic has none.

    The file is run where the worst bound is reached, at the centre and, if it is small, on random inputs.
    """
    problem, state = cache.problem, cache.abstractions(root)
    if (original := problem.network.original) is None:
        return None
    worst, regions = min(cache.bounds(root), key=lambda bound: bound.value), problem.property.regions
    count = min(_BYTES_RUN // file_bytes(problem.network), _MOST_RUNS) // len(regions)
    corner, random = worst.minimiser[: len(state.free)], cache.random(root, "file")
    symbols = torch.from_numpy(np.vstack([corner, 0 * corner, random.uniform(-1, 1, (count, len(corner)))]))
    runner = Runner(state)
    inputs = runner.inputs(runner.allowed(symbols))
    real = margins_of(regions[root.region].conditions, problem.network(inputs)).min(axis=1)
    points = inputs.numpy()[real > 0]
    if not len(points):
        return None
    outputs = torch.from_numpy(np.stack([original(point) for point in points]))
    margins = margins_of(problem.property.given.regions[root.region].conditions, outputs)
    found = first_confirmed(problem, root.region, points, margins)
    return found and found[1]


def note_real_cause(trace: ProofTree) -> None:
    """A counterexample at a root makes a_0 its critical abstraction."""
    if trace.critical is None and trace.refutation is not None and trace.refutation.node < trace.roots:
        trace.critical = 0


def preview(cache: BoundCache, sub: SubProblem, parent: Outcome, fix: Fix) -> tuple[Outcome, ...]:
    """What each branch of a fix would be recorded as. Raises InputError if the fix does not apply."""
    fix.check(cache.abstractions(sub))
    if isinstance(fix, Tighten) and cache.domain is not DEEPZ:
        raise InputError(f"only the domain deepz can be tightened, and this run has {cache.domain.name}")
    if isinstance(fix, Tighten) and not fix.allowed(sub):
        raise InputError("this sub-problem cannot be tightened any further: divide it first")
    return tuple(outcome_of(cache, fix.apply(sub, branch), parent) for branch in range(fix.branches))


def outcome_of(cache: BoundCache, sub: SubProblem, parent: Outcome) -> Outcome:
    """What to record of a branch. It keeps any higher bound of its parent, as a smaller set may be looser."""
    if min(parent.bounds) == math.inf or cache.abstractions(sub).empty:
        return Outcome((math.inf,) * len(parent.bounds), math.inf)
    own = (
        cache.tightened.proved(sub, parent.bounds)
        if sub.tightenings
        else [b.value for b in cache.bounds(sub)]
    )
    return Outcome(tuple(map(max, own, parent.bounds)), float(cache.try_minimisers(sub).margins.min()))
