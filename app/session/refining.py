"""The orders that make fixes: a strategy's next one, a whole run, and a person's own."""

import time
from dataclasses import replace

from ...engine.cancellation import CancelCheck, within
from ...engine.domains.deepz import DEEPZ
from ...engine.errors import OverBudget
from ...engine.kernels.warming import warm_up
from ...engine.proofs.fixes import Fix, Tighten
from ...engine.proofs.snapshot import TreeSnapshot, Verdict
from ...engine.proofs.tree import ProofTree
from ...engine.search.loop import Stuck
from ...engine.search.options import AUTO, Tactic
from ...engine.search.ranking import Obstacle
from ...engine.search.refine import apply, refine
from ...engine.search.refine import step as make_step
from ...views.numbers import count
from ..quotas.turns import run_megabytes
from .base_session import BaseSession
from .bookmarks import carry_bookmarks
from .state import SessionState
from .time_limit import OutOfTime

_REDRAW_SHARE = 0.3
"""The most of a run's time that goes into drawing the nodes that it passes."""


def replays(state: SessionState) -> bool:
    """Whether Step follows the record. It does unless a person has turned to another open node."""
    upcoming, node = state.moment.upcoming, state.selection.node
    if upcoming is None:
        return False
    return (
        node == upcoming.node
        or node not in state.snapshot.open_nodes
        or state.snapshot.refutation is not None
    )


def step(session: BaseSession, check_cancelled: CancelCheck) -> None:
    if replays(session.state):
        session.seek(session.state.moment.cursor + 1)
        session.leave_empty(check_cancelled)
        return
    session.examine(check_cancelled)
    state = session.state
    snapshot, selection = state.snapshot, state.selection
    if snapshot.refutation or not snapshot.open_nodes:
        return
    hopeful = [node for node in snapshot.open_nodes if node not in session.stuck] or snapshot.open_nodes
    node = selection.node if selection.node in hopeful else hopeful[0]
    draft, cache, condition = _draft(state), state.cache.watched(check_cancelled), selection.condition
    if node != selection.node or condition is None or draft.outcome(node).bounds[condition] > 0:
        condition = draft.worst_condition(node)
    stuck = dict[int, Obstacle]()
    if make_step(draft, cache, state.tactic, [node], stuck, condition):
        session.commit(draft, draft.fixes - 1)
        session.leave_empty(check_cancelled)
    elif stuck:
        session.stuck[node] = stuck[node]
        session.update(lambda now: now.at(node))
        session.tell(f"This sub-problem stays open: {stuck[node].value}.")
    else:
        session.commit(draft, draft.fixes)


def run(session: BaseSession, tactic: Tactic, check_cancelled: CancelCheck, button: str) -> None:
    """`button` is the one that goes on from where a limit ends the run."""
    session.examine(check_cancelled)
    if tactic.strategy == AUTO.strategy and session.state.cache.domain is DEEPZ:
        _load_kernels(session)
    if session.state.moment.upcoming:
        session.seek(session.state.moment.length)
    state, before = session.state, session.mark()
    draft, shown = _draft(state), state.selection.node
    stuck, began, drawing = dict[int, Obstacle](), time.monotonic(), 0.0

    def timed() -> None:  # One round of tightening may take minutes, and must not look like a stall.
        check_cancelled()
        if (seconds := int(time.monotonic() - began)) >= 2:
            report(f"{seconds} s")

    halt = None
    try:
        with session.reporting() as report, session.time_limit.limiting(state.moment.work, timed) as limited:
            for event in refine(draft, state.cache.watched(within(run_megabytes(), limited)), tactic):
                if isinstance(event, Stuck):
                    stuck[event.node] = event.obstacle
                    continue
                # The page follows the run, as far as drawing allows, until a person selects something else.
                follows = session.state.selection.node == shown
                if follows and drawing <= _REDRAW_SHARE * (time.monotonic() - began):
                    shown = event.node
                _advance(session, draft, shown if follows else None)
                paused = time.monotonic()
                session.worker.fill_in(check_cancelled)
                drawing += time.monotonic() - paused
    except OutOfTime as limit:
        halt = f"{limit}. Press {button} to go on from here, {limit.next}"
    except OverBudget as limit:
        halt = f"{limit}. Press {button} to go on from here"
    finally:
        if draft.fixes > before.moment.cursor or (draft.refutation and not state.snapshot.refutation):
            session.history.record(before)
        followed = (node := session.state.selection.node) == shown
        if draft.fixes > before.moment.cursor or draft.refutation:
            session.show(before.moment.extended(draft), None if followed or draft.refutation else node)
    if followed:
        session.leave_empty(check_cancelled)
    session.stuck = stuck
    if halt and TreeSnapshot.latest(draft).verdict is Verdict.UNKNOWN:
        session.tell(f"The run has stopped: {halt}.", lasting=True)
    elif stuck and not draft.refutation:
        left = count(len(TreeSnapshot.latest(draft).open_nodes), "sub-problem")
        reason = next(iter(stuck.values())).value
        session.tell(f"{tactic.strategy} leaves {left} open: {reason}.")


def fix_by_hand(
    session: BaseSession,
    asked: SessionState,
    node: int,
    condition: int,
    fix: Fix,
    check_cancelled: CancelCheck,
) -> None:
    """`asked` is the state in which the person chose the fix. Earlier orders may have moved on from it."""
    session.examine(check_cancelled)
    if isinstance(fix, Tighten) and session.state.cache.domain is DEEPZ:
        _load_kernels(session)
    state = session.state
    if (
        state.cache is not asked.cache
        or node >= state.snapshot.size
        or state.snapshot.trace.subproblem(node) != asked.snapshot.trace.subproblem(node)
    ):
        return
    made = state.snapshot.decision_at(node)
    if made and asked.snapshot.decision_at(node) is None:
        return  # An earlier order has divided the node since: a double click, or a run.
    draft = replace(state.moment, cursor=made.number if made else state.moment.cursor).draft()
    apply(
        draft, state.cache.watched(check_cancelled), node, fix, state.tactic.author(by_hand=True), condition
    )
    session.commit(draft, draft.fixes - 1)


def _draft(state: SessionState) -> ProofTree:
    """While hints are hidden it is a copy, so that undo takes back what a strategy's attack finds."""
    return state.moment.trace.prefix(state.moment.cursor) if state.hidden else state.moment.draft()


def _load_kernels(session: BaseSession) -> None:
    with session.reporting() as report:
        report("starting (the first use on a machine compiles)")
        warm_up()


def _advance(session: BaseSession, draft: ProofTree, node: int | None) -> None:
    def change(state: SessionState) -> SessionState:
        moment = state.moment.extended(draft)
        if draft is not state.moment.trace:
            moment = carry_bookmarks(state.moment, moment)
        state = replace(state, moment=moment, snapshot=moment.snapshot())
        return state if node is None else state.at(node)

    session.update(change)
