"""Walking down a trace by fixes and branches, and not by the numbers of its nodes."""

from collections.abc import Callable

from ...engine.cancellation import CancelCheck
from ...engine.errors import InputError
from ...engine.proofs.bound_cache import BoundCache
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import ProofTree
from ...engine.search.options import Tactic
from ...engine.search.refine import apply
from ...engine.traces.routes import Route, follow_route
from .desk import Desk
from .view import View


def follow(
    desk: Desk,
    cursor: int | None,
    route: Route,
    select: Callable[[View], View],
    check_cancelled: CancelCheck,
) -> None:
    """Show the trace after `cursor` fixes, at the node that the route leads to, and `select` there."""
    length = desk.view.moment.length
    desk.seek(length if cursor is None else min(cursor, length))
    view = desk.view
    trace, extend = view.moment.draft(), view.moment.cursor == length
    try:
        reached, whole = _walk(trace, view.cache.watched(check_cancelled), view.tactic, route, extend)
    finally:
        if trace.fixes > view.moment.cursor:
            desk.commit(trace, length, linked=True)
    desk.update(lambda now: select(now.at(reached)) if whole else now.at(reached))
    if not whole:
        desk.tell("The link leads further, by fixes that this trace does not have.")


def remake(desk: Desk, route: Route, check_cancelled: CancelCheck) -> None:
    """Make the fixes of a route that the trace lacks. Where it has another, it goes back to before that."""
    desk.seek(desk.view.moment.length)
    view = desk.view
    other = view.snapshot.decision_at(follow_route(view.snapshot, route)[0])
    kept = other.number if other else view.moment.length
    trace = view.moment.trace.prefix(kept)
    reached, whole = _walk(trace, view.cache.watched(check_cancelled), view.tactic, route, extend=True)
    if not whole:
        raise InputError("that sub-problem is no longer reached: the way to it is settled further up")
    desk.commit(trace, kept)
    desk.update(lambda now: now.at(reached))


def _walk(
    trace: ProofTree, cache: BoundCache, tactic: Tactic, route: Route, extend: bool
) -> tuple[int, bool]:
    """The node reached from a root, and whether it is the last. With `extend`, open leaves are fixed."""
    if (node := route.root) >= trace.roots:
        raise InputError(f"the link names input box {node + 1:,}, but the property has {trace.roots:,}")
    for fix, branch in route.turns:
        made = TreeSnapshot.latest(trace).decision_at(node)
        if made is None and extend and trace.bound[node] <= 0 and trace.refutation is None:
            made = apply(trace, cache, node, fix, tactic.author(by_hand=True), trace.worst_condition(node))
        if made is None or made.fix != fix:
            return node, False
        node = made.children[branch]
    return node, True
