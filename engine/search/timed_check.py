"""The check of the API and of the command, which has a time limit as a run has."""

import math
import time
from collections.abc import Callable

from ..cancellation import CancelCheck, never_cancel
from ..errors import Interrupted
from ..proofs.snapshot import Verdict
from ..proofs.tree import ProofTree
from ..threads import one_thread
from . import check as untimed
from .check import Checked
from .options import CHECK_SECONDS, check_time_limit


class _OutOfTime(Interrupted):
    """Unlike the interruption of the caller's checkpoint, this one gives a result."""


@one_thread()
def check(
    trace: ProofTree,
    check_cancelled: CancelCheck = never_cancel,
    progress: Callable[[ProofTree], None] | None = None,
    *,
    max_fixes: int | None = None,
    timeout: float | None = CHECK_SECONDS,
    started: float | None = None,
) -> Checked:
    """Prove a trace again, trusting none of its numbers. After `timeout` seconds, the verdict is `TIMEOUT`.

    Such a result has not `stood`, and its trace is empty: the claim is neither confirmed nor rejected.
    `started` is as for `verify`.

    Raises:
        Interrupted: if the checkpoint does.
    """
    check_time_limit(timeout)
    started, reached = time.monotonic() if started is None else started, 0
    deadline = math.inf if timeout is None else started + timeout

    def in_time() -> None:
        check_cancelled()
        if time.monotonic() > deadline:
            raise _OutOfTime

    def follow(fresh: ProofTree) -> None:
        nonlocal reached
        reached = min(fresh.fixes, trace.fixes)
        if progress:
            progress(fresh)

    try:
        return untimed.check(trace, in_time, follow, max_fixes=max_fixes)
    except _OutOfTime:
        reason = f"the time limit of {timeout:g} s was reached after {reached:,} of {trace.fixes:,} fixes"
        empty, seconds = ProofTree(trace.problem, trace.search), time.monotonic() - started
        return Checked(Verdict.TIMEOUT, reason, seconds, empty, stood=False, computed=True, limit="timeout")
