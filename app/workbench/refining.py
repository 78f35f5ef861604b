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
from .bookmarks import carry_bookmarks
from .desk import Desk
from .time_limit import OutOfTime
from .view import View

_REDRAW_SHARE = 0.3
"""The most of a run's time that goes into drawing the nodes that it passes."""


def replays(view: View) -> bool:
    """Whether Step follows the record. It does unless a person has turned to another open node."""
    upcoming, node = view.moment.upcoming, view.selection.node
    if upcoming is None:
        return False
    return (
        node == upcoming.node or node not in view.snapshot.open_nodes or view.snapshot.refutation is not None
    )


def step(desk: Desk, check_cancelled: CancelCheck) -> None:
    if replays(desk.view):
        desk.seek(desk.view.moment.cursor + 1)
        desk.leave_empty(check_cancelled)
        return
    desk.examine(check_cancelled)
    view = desk.view
    snapshot, selection = view.snapshot, view.selection
    if snapshot.refutation or not snapshot.open_nodes:
        return
    hopeful = [node for node in snapshot.open_nodes if node not in desk.stuck] or snapshot.open_nodes
    node = selection.node if selection.node in hopeful else hopeful[0]
    draft, cache, condition = _draft(view), view.cache.watched(check_cancelled), selection.condition
    if node != selection.node or condition is None or draft.outcome(node).bounds[condition] > 0:
        condition = draft.worst_condition(node)
    stuck = dict[int, Obstacle]()
    if make_step(draft, cache, view.tactic, [node], stuck, condition):
        desk.commit(draft, draft.fixes - 1)
        desk.leave_empty(check_cancelled)
    elif stuck:
        desk.stuck[node] = stuck[node]
        desk.update(lambda now: now.at(node))
        desk.tell(f"This sub-problem stays open: {stuck[node].value}.")
    else:
        desk.commit(draft, draft.fixes)


def run(desk: Desk, tactic: Tactic, check_cancelled: CancelCheck, button: str) -> None:
    """`button` is the one that goes on from where a limit ends the run."""
    desk.examine(check_cancelled)
    if tactic.strategy == AUTO.strategy and desk.view.cache.domain is DEEPZ:
        _load_kernels(desk)
    if desk.view.moment.upcoming:
        desk.seek(desk.view.moment.length)
    view, before = desk.view, desk.mark()
    draft, shown = _draft(view), view.selection.node
    stuck, began, drawing = dict[int, Obstacle](), time.monotonic(), 0.0

    def timed() -> None:  # One round of tightening may take minutes, and must not look like a stall.
        check_cancelled()
        if (seconds := int(time.monotonic() - began)) >= 2:
            report(f"{seconds} s")

    halt = None
    try:
        with desk.reporting() as report, desk.time_limit.limiting(view.moment.work, timed) as limited:
            for event in refine(draft, view.cache.watched(within(run_megabytes(), limited)), tactic):
                if isinstance(event, Stuck):
                    stuck[event.node] = event.obstacle
                    continue
                # The page follows the run, as far as drawing allows, until a person selects something else.
                follows = desk.view.selection.node == shown
                if follows and drawing <= _REDRAW_SHARE * (time.monotonic() - began):
                    shown = event.node
                _advance(desk, draft, shown if follows else None)
                paused = time.monotonic()
                desk.worker.fill_in(check_cancelled)
                drawing += time.monotonic() - paused
    except OutOfTime as limit:
        halt = f"{limit}. Press {button} to go on from here, {limit.next}"
    except OverBudget as limit:
        halt = f"{limit}. Press {button} to go on from here"
    finally:
        if draft.fixes > before.moment.cursor or (draft.refutation and not view.snapshot.refutation):
            desk.history.record(before)
        followed = (node := desk.view.selection.node) == shown
        if draft.fixes > before.moment.cursor or draft.refutation:
            desk.show(before.moment.extended(draft), None if followed or draft.refutation else node)
    if followed:
        desk.leave_empty(check_cancelled)
    desk.stuck = stuck
    if halt and TreeSnapshot.latest(draft).verdict is Verdict.UNKNOWN:
        desk.tell(f"The run has stopped: {halt}.", lasting=True)
    elif stuck and not draft.refutation:
        left = count(len(TreeSnapshot.latest(draft).open_nodes), "sub-problem")
        reason = next(iter(stuck.values())).value
        desk.tell(f"{tactic.strategy} leaves {left} open: {reason}.")


def fix_by_hand(
    desk: Desk, asked: View, node: int, condition: int, fix: Fix, check_cancelled: CancelCheck
) -> None:
    """`asked` is the view in which the person chose the fix. Earlier orders may have moved on from it."""
    desk.examine(check_cancelled)
    if isinstance(fix, Tighten) and desk.view.cache.domain is DEEPZ:
        _load_kernels(desk)
    view = desk.view
    if (
        view.cache is not asked.cache
        or node >= view.snapshot.size
        or view.snapshot.trace.subproblem(node) != asked.snapshot.trace.subproblem(node)
    ):
        return
    made = view.snapshot.decision_at(node)
    if made and asked.snapshot.decision_at(node) is None:
        return  # An earlier order has divided the node since: a double click, or a run.
    draft = replace(view.moment, cursor=made.number if made else view.moment.cursor).draft()
    apply(draft, view.cache.watched(check_cancelled), node, fix, view.tactic.author(by_hand=True), condition)
    desk.commit(draft, draft.fixes - 1)


def _draft(view: View) -> ProofTree:
    """While hints are hidden it is a copy, so that undo takes back what a strategy's attack finds."""
    return view.moment.trace.prefix(view.moment.cursor) if view.hidden else view.moment.draft()


def _load_kernels(desk: Desk) -> None:
    with desk.reporting() as report:
        report("starting (the first use on a machine compiles)")
        warm_up()


def _advance(desk: Desk, draft: ProofTree, node: int | None) -> None:
    def change(view: View) -> View:
        moment = view.moment.extended(draft)
        if draft is not view.moment.trace:
            moment = carry_bookmarks(view.moment, moment)
        view = replace(view, moment=moment, snapshot=moment.snapshot())
        return view if node is None else view.at(node)

    desk.update(change)
