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
from .desk import Desk
from .diagnosing import SPLITS_ON_REQUEST, settled
from .time_limit import OutOfTime
from .view import View


def attack(desk: Desk, node: int, wave: int, check_cancelled: CancelCheck) -> None:
    view = desk.view
    if node >= view.snapshot.size or view.snapshot.trace.bound[node] > 0:
        return
    draft = view.moment.draft()
    pgd_attack(draft, view.cache.watched(check_cancelled), node, wave)
    if draft.refutation:
        desk.commit(draft, draft.fixes)
    else:
        seen = number(TreeSnapshot.latest(draft).seen)
        desk.tell(f"The attack found no counterexample. The smallest margin seen is {seen}.")


def try_input(
    desk: Desk, asked: View, record: Callable[[ProofTree], None], check_cancelled: CancelCheck
) -> None:
    desk.examine(check_cancelled)
    view = desk.view
    if view.cache is asked.cache and view.whole.refutation is None:
        draft = view.moment.trace.prefix(view.moment.length)
        record(draft)
        desk.commit(draft, draft.fixes)


def settle(desk: Desk, asked: View, sub: SubProblem, condition: int, check_cancelled: CancelCheck) -> None:
    served = desk.view

    def serve() -> None:  # The page keeps drawing whatever is selected meanwhile.
        nonlocal served
        check_cancelled()
        if served is not desk.view:
            served = desk.view
            desk.worker.fill_in(check_cancelled)

    try:
        with desk.time_limit.limiting((asked.moment.work, sub, condition), serve) as limited:
            if not settled(asked.cache.watched(limited), sub, condition, SPLITS_ON_REQUEST).doubtful:
                return
        why = f"up to {SPLITS_ON_REQUEST:,} splits did not settle it. Make a fix, and prove it in each branch"
    except OutOfTime as limit:
        why = f"{limit}. Press Prove it to try again, {limit.next}"
    desk.tell(f"It is still only likely safe: {why}.", lasting=True)


def check_claims(desk: Desk, check_cancelled: CancelCheck) -> None:
    before = desk.mark()
    moment = before.moment
    try:
        with (
            desk.reporting() as report,
            desk.time_limit.limiting((moment.work, check), check_cancelled) as limited,
        ):
            checked = check(
                moment.trace.prefix(moment.length),
                limited,
                lambda fresh: report(f"fix {fresh.fixes:,} of {moment.length:,}"),
            )
    except OutOfTime as limit:
        desk.tell(f"It is still unchecked: {limit}. Press Check to try again, {limit.next}.", lasting=True)
        return
    desk.history.record(before)
    desk.show(replace(moment.extended(checked.trace), unchecked=False, changed=moment.changed))
    desk.tell(f"Checked: {checked.reason}.", error=not checked.stood)
    desk.leave_empty(check_cancelled)
