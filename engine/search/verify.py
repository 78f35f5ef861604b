"""One whole run of a strategy on a problem, within limits."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ..cancellation import CancelCheck, never_cancel, until, within
from ..cores import available_cores, using_cores
from ..domains.abstractions import Abstractions
from ..domains.catalogue import as_domain
from ..domains.deepz import DEEPZ
from ..domains.subproblem import SubProblem
from ..errors import InputError, Interrupted, OverBudget, RunFailed, expect
from ..kernels.warming import warm_up
from ..proofs.bound_cache import CACHE_BYTES, BoundCache
from ..proofs.counterexample import Counterexample
from ..proofs.execution import RoundingCover, rounding_cover
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.tree import Decision, ProofTree
from ..specs.problem import Problem
from ..specs.property import TIE
from ..threads import one_thread
from .loop import Stuck
from .options import Options, Tactic
from .ranking import Obstacle
from .refine import refine

Limit = Literal["timeout", "max_fixes", "memory"]
"""The fields of `Options` that can end a run."""

Refine = Callable[[ProofTree, BoundCache, Tactic, int | None, int | None], Iterator[Decision | Stuck]]

_MEGABYTES_A_CORE = 128
"""Each thread has working arrays of its own, so a small limit on memory allows only a few."""

REASONS = {
    Verdict.UNSAT: "every sub-problem has a positive bound or is empty",
    Verdict.SAT: "a real input violates the property",
}


@dataclass(frozen=True, eq=False)
class Result:
    """How a run ended, with its trace."""

    verdict: Verdict
    reason: str
    """Why the run ended, in words."""
    seconds: float
    trace: ProofTree
    interrupted: bool = False
    """Whether Ctrl-C ended the run."""
    failed: bool = field(default=False, kw_only=True)
    """Whether a user's strategy or domain ended the run, by raising or by returning nonsense."""
    computed: bool = field(default=False, kw_only=True)
    """Whether the bounds are known to have been proved here, and are not a file's claims."""
    limit: Limit | None = field(default=None, kw_only=True)
    """The option to raise, if one ended the run without a verdict: "timeout", "max_fixes" or "memory"."""
    first: Abstractions | None = field(default=None, kw_only=True, repr=False)
    """Those of the first input box, which `rounding` then need not work out again."""

    @property
    def fixes(self) -> int:
        return self.trace.fixes

    @property
    def bound(self) -> float:
        """The least bound of any leaf. It is -∞ if the run ended before the first."""
        bound = TreeSnapshot.latest(self.trace).bound
        return 0.0 if bound == TIE else bound

    @property
    def critical(self) -> int | None:
        """The index of the root's critical abstraction, or None if none was found or sought."""
        return self.trace.critical

    @cached_property
    @one_thread()
    def rounding(self) -> RoundingCover | None:
        """For `unsat`: the file's `type`, and whether the proof has `covered` the rounding of its execution.

        It also has the `bound` and the `rounding` where that is closest, and `before_activation`.
        """
        if self.verdict is not Verdict.UNSAT:
            return None
        cache = replace(BoundCache.of(self.trace), believes=True)
        if self.first:
            cache.store.remember(("abstractions", SubProblem()), lambda: self.first)
        return rounding_cover(TreeSnapshot.latest(self.trace), cache)

    @property
    def counterexample(self) -> Counterexample | None:
        """For `sat`: flat `inputs` and `outputs`, which have been run through the network's own file."""
        return self.trace.refutation.counterexample if self.trace.refutation else None


def prepare(options: Options) -> None:
    """Load the compiled code that a run needs. Like the imports, it is not on any run's clock."""
    if needs_kernels(options):
        warm_up()


def needs_kernels(options: Options) -> bool:
    return options.tactic.strategy == "auto" and as_domain(options.domain) is DEEPZ


@one_thread()
def verify(
    problem: Problem,
    options: Options | None = None,
    *,
    cores: int | None = None,
    started: float | None = None,
    progress: Callable[[ProofTree], None] | None = None,
    stop: CancelCheck = never_cancel,
    load_kernels: Callable[[], None] = warm_up,
    refine_with: Refine = refine,
) -> Result:
    """Refine until there is a verdict or a limit is reached.

    The time limit counts from `started`, a reading of `time.monotonic()` that defaults to now. `progress` is
    called after each fix or batch of fixes. Ctrl-C ends the run as `unknown`, with its partial trace, and
    so does a user's strategy that fails. `stop` is called often, and its `Interrupted` counts as Ctrl-C.
    `load_kernels` is called, outside the limits, once `auto` turns out to need its compiled code.
    `auto` uses every core that it may, or at most `cores`, and makes the same fixes on any number.
    `load_kernels` and `refine_with` serve the commands, and may change between versions.
    """
    options = options or Options()
    expect("the problem", problem, Problem)
    expect("the second argument", options, Options)
    if cores is not None and not (isinstance(cores, int) and cores >= 1):
        raise InputError(f"the number of cores is {cores!r}: expected a whole number from 1 on")
    threads = int(min(available_cores(), cores or math.inf, (options.memory or math.inf) / _MEGABYTES_A_CORE))
    started = time.monotonic() if started is None else started
    allowed = math.inf if options.timeout is None else options.timeout
    trace = ProofTree(problem, options.search, as_domain(options.domain))
    quarter = math.inf if options.memory is None else options.memory * 2**20 / 4
    limits = within(options.memory, until(started + allowed))

    def check_cancelled() -> None:
        limits()
        try:
            stop()
        except Interrupted:
            raise KeyboardInterrupt from None

    cache = BoundCache.of(trace, check_cancelled, int(min(max(quarter, CACHE_BYTES // 4), CACHE_BYTES)))
    obstacles: Counter[Obstacle] = Counter()
    ending, interrupted, failed = None, False, False
    limit: Limit | None = None
    try:
        if needs_kernels(options) and not warm_up.cache_info().currsize:
            list(refine(trace, cache, options.tactic, max_fixes=0))
            if options.max_fixes != 0 and TreeSnapshot.latest(trace).verdict is Verdict.UNKNOWN:
                paused = time.monotonic()
                load_kernels()
                started += time.monotonic() - paused
                limits = within(options.memory, until(started + allowed))
        with using_cores(threads):
            for event in refine_with(trace, cache, options.tactic, options.max_fixes, options.memory):
                if isinstance(event, Stuck):
                    obstacles[event.obstacle] += 1
                elif progress:
                    progress(trace)
    except OverBudget as budget:
        ending, limit = (Verdict.UNKNOWN, str(budget)), "memory"
    except RunFailed as error:
        ending, failed = (Verdict.UNKNOWN, str(error)), True
    except Interrupted:
        ending, limit = (Verdict.TIMEOUT, f"the time limit of {options.timeout:g} s was reached"), "timeout"
    except KeyboardInterrupt:
        trace, ending = trace.prefix(trace.fixes), (Verdict.UNKNOWN, "the run was interrupted")
        interrupted = True
    snapshot = TreeSnapshot.latest(trace)
    if ending is None or snapshot.verdict is not Verdict.UNKNOWN:
        out_of_fixes = f"the limit of {snapshot.fixes} fixes was reached"
        ending = snapshot.verdict, reason_for(snapshot, obstacles, out_of_fixes)
        limit = "max_fixes" if ending[1] == out_of_fixes else None
    seconds = time.monotonic() - started
    first = cache.store.peek(("abstractions", SubProblem())) if ending[0] is Verdict.UNSAT else None
    return Result(
        *ending, seconds, trace, interrupted, failed=failed, computed=True, limit=limit, first=first
    )


def reason_for(snapshot: TreeSnapshot, obstacles: Counter[Obstacle], unfinished: str) -> str:
    """Why a run ended, in words: its verdict's reason, its obstacles, or else `unfinished`."""
    if snapshot.verdict in REASONS:
        return REASONS[snapshot.verdict]
    if obstacles.total() < len(snapshot.open_nodes):
        return unfinished
    return "; ".join(obstacle.value for obstacle, _ in obstacles.most_common())
