"""The orders that put something to the test: an input box, one input, a diagnosis, or a file's claims."""

from collections.abc import Callable
from dataclasses import replace

from ...engine.cancellation import CancelCheck
from ...engine.domains.subproblem import SubProblem
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import ProofTree
from ...engine.search.auto.attacks import pgd_attack
from ...engine.search.check import check
from ...views.numbers import number
from .base_session import BaseSession
from .diagnosing import SPLITS_ON_REQUEST, settled
from .state import SessionState
from .time_limit import OutOfTime


def attack(session: BaseSession, node: int, wave: int, check_cancelled: CancelCheck) -> None:
    state = session.state
    if node >= state.snapshot.size or state.snapshot.trace.bound[node] > 0:
        return
    draft = state.moment.draft()
    pgd_attack(draft, state.cache.watched(check_cancelled), node, wave)
    if draft.refutation:
        session.commit(draft, draft.fixes)
    else:
        seen = number(TreeSnapshot.latest(draft).seen)
        session.tell(f"The attack found no counterexample. The smallest margin seen is {seen}.")


def try_input(
    session: BaseSession,
    asked: SessionState,
    record: Callable[[ProofTree], None],
    check_cancelled: CancelCheck,
) -> None:
    session.examine(check_cancelled)
    state = session.state
    if state.cache is asked.cache and state.whole.refutation is None:
        draft = state.moment.trace.prefix(state.moment.length)
        record(draft)
        session.commit(draft, draft.fixes)


def settle(
    session: BaseSession, asked: SessionState, sub: SubProblem, condition: int, check_cancelled: CancelCheck
) -> None:
    served = session.state

    def serve() -> None:  # The page keeps drawing whatever is selected meanwhile.
        nonlocal served
        check_cancelled()
        if served is not session.state:
            served = session.state
            session.worker.fill_in(check_cancelled)

    try:
        with session.time_limit.limiting((asked.moment.work, sub, condition), serve) as limited:
            if not settled(asked.cache.watched(limited), sub, condition, SPLITS_ON_REQUEST).doubtful:
                return
        why = f"up to {SPLITS_ON_REQUEST:,} splits did not settle it. Make a fix, and prove it in each branch"
    except OutOfTime as limit:
        why = f"{limit}. Press Prove it to try again, {limit.next}"
    session.tell(f"It is still only likely safe: {why}.", lasting=True)


def check_claims(session: BaseSession, check_cancelled: CancelCheck) -> None:
    before = session.mark()
    moment = before.moment
    try:
        with (
            session.reporting() as report,
            session.time_limit.limiting((moment.work, check), check_cancelled) as limited,
        ):
            checked = check(
                moment.trace.prefix(moment.length),
                limited,
                lambda fresh: report(f"fix {fresh.fixes:,} of {moment.length:,}"),
            )
    except OutOfTime as limit:
        session.tell(f"It is still unchecked: {limit}. Press Check to try again, {limit.next}.", lasting=True)
        return
    session.history.record(before)
    session.show(replace(moment.extended(checked.trace), unchecked=False, changed=moment.changed))
    session.tell(f"Checked: {checked.reason}.", error=not checked.stood)
    session.leave_empty(check_cancelled)
