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
from .base_session import BaseSession
from .state import SessionState


def follow(
    session: BaseSession,
    cursor: int | None,
    route: Route,
    select: Callable[[SessionState], SessionState],
    check_cancelled: CancelCheck,
) -> None:
    """Show the trace after `cursor` fixes, at the node that the route leads to, and `select` there."""
    length = session.state.moment.length
    session.seek(length if cursor is None else min(cursor, length))
    state = session.state
    trace, extend = state.moment.draft(), state.moment.cursor == length
    try:
        reached, whole = _walk(trace, state.cache.watched(check_cancelled), state.tactic, route, extend)
    finally:
        if trace.fixes > state.moment.cursor:
            session.commit(trace, length, linked=True)
    session.update(lambda now: select(now.at(reached)) if whole else now.at(reached))
    if not whole:
        session.tell("The link leads further, by fixes that this trace does not have.")


def remake(session: BaseSession, route: Route, check_cancelled: CancelCheck) -> None:
    """Make the fixes of a route that the trace lacks. Where it has another, it goes back to before that."""
    session.seek(session.state.moment.length)
    state = session.state
    other = state.snapshot.decision_at(follow_route(state.snapshot, route)[0])
    kept = other.number if other else state.moment.length
    trace = state.moment.trace.prefix(kept)
    reached, whole = _walk(trace, state.cache.watched(check_cancelled), state.tactic, route, extend=True)
    if not whole:
        raise InputError("that sub-problem is no longer reached: the way to it is settled further up")
    session.commit(trace, kept)
    session.update(lambda now: now.at(reached))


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
