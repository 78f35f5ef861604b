"""The optional member that holds a trace's bookmarks."""

from collections.abc import Mapping

from ..errors import InputError
from ..proofs.tree import MAX_BOOKMARKS, MAX_NOTE, ProofTree
from .archive import Archive
from .fields import damaged, to_json
from .routes import Route, read_route, write_route
from .validation import MAX_DEPTH

Detached = Mapping[Route, str]
"""The notes on sub-problems that a trace no longer has, as their fixes were undone or replaced."""

_MEMBER = "bookmarks.json"


def bookmark_members(trace: ProofTree, detached: Detached) -> dict[str, bytes]:
    """The archive member with the trace's bookmarks and the detached ones, or nothing if there are none."""
    fields = {"bookmarks": [{"node": node, "note": note} for node, note in trace.bookmarks.items()]}
    if detached:
        fields["detached"] = [{"route": write_route(route), "note": note} for route, note in detached.items()]
    return {_MEMBER: to_json(fields)} if any(fields.values()) else {}


def read_bookmarks(archive: Archive, trace: ProofTree) -> Detached:
    """Add the archive's bookmarks to `trace`, and return the detached ones."""
    if _MEMBER not in archive:
        return {}
    fields = archive.fields(_MEMBER)
    for entry in fields.objects("bookmarks"):
        node, note = entry.index("node", trace.size(trace.fixes)), entry.text("note")
        if node in trace.bookmarks:
            raise damaged(f"sub-problem {node} has two bookmarks")
        try:
            trace.bookmark(node, note)
        except InputError as error:
            raise damaged(str(error)) from None
    entries = fields.objects("detached") if fields.has("detached") else []
    if len(entries) + len(trace.bookmarks) > MAX_BOOKMARKS:
        raise damaged(f"a trace can have at most {MAX_BOOKMARKS:,} bookmarks")
    return dict(_detached(entry.text("route"), entry.text("note"), trace.roots) for entry in entries)


def _detached(text: str, note: str, roots: int) -> tuple[Route, str]:
    try:
        route = read_route(text, "a bookmark", MAX_DEPTH)
    except InputError as error:
        raise damaged(str(error)) from None
    if route.root >= roots:
        raise damaged(f"a bookmark is in input box {route.root}, which does not exist")
    if len(note) > MAX_NOTE:
        raise damaged(f"a note has {len(note):,} characters, and the limit is {MAX_NOTE}")
    return route, note
