"""Bookmarks belong to a piece of work, not to one of its traces, so undo neither loses nor revives one."""

from dataclasses import replace

from ...engine.errors import InputError
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import MAX_BOOKMARKS
from ...engine.traces.routes import Route, follow_route, route_to
from .history import Moment


def carry_bookmarks(old: Moment, new: Moment) -> Moment:
    """`new` with the bookmarks of `old`, each on its sub-problem or else detached, if they are one work."""
    if new.work != old.work:
        return new
    if new.trace is not old.trace or new.length != old.length:
        notes = {route_to(old.trace, node): note for node, note in old.trace.bookmarks.items()}
        snapshot, placed, detached = TreeSnapshot(new.trace, new.length), dict[int, str](), dict[Route, str]()
        for route, note in {**old.detached, **notes}.items():
            node, whole = follow_route(snapshot, route)
            if whole:
                placed[node] = note
            else:
                detached[route] = note
        new.trace.bookmarks = dict(sorted(placed.items()))
    else:
        detached = dict(old.detached)
    return replace(new, detached=detached, changed=new.changed or (old.changed and old.bookmarked))


def with_bookmark(moment: Moment, node: int, note: str | None) -> Moment:
    """None takes the bookmark away."""
    marks = moment.trace.bookmarks
    if note is not None and node not in marks and len(marks) + len(moment.detached) >= MAX_BOOKMARKS:
        raise InputError(f"a trace can have at most {MAX_BOOKMARKS:,} bookmarks")
    moment.trace.bookmark(node, note)
    return replace(moment, changed=True)


def without_detached(moment: Moment, route: Route) -> Moment:
    others = {other: note for other, note in moment.detached.items() if other != route}
    return replace(moment, detached=others, changed=True)
