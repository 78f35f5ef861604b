"""The optional member that holds a trace's bookmarks."""

from ..debugging.trace import Trace
from ..errors import InputError
from .archive import Archive
from .fields import damaged, to_json

_MEMBER = "bookmarks.json"


def bookmark_members(trace: Trace) -> dict[str, bytes]:
    listed = [{"node": node, "note": note} for node, note in trace.bookmarks.items()]
    return {_MEMBER: to_json({"bookmarks": listed})} if listed else {}


def read_bookmarks(archive: Archive, trace: Trace) -> None:
    for entry in archive.fields(_MEMBER).objects("bookmarks") if _MEMBER in archive else ():
        node, note = entry.index("node", trace.size(trace.fixes)), entry.text("note")
        if node in trace.bookmarks:
            raise damaged(f"sub-problem {node} has two bookmarks")
        try:
            trace.bookmark(node, note)
        except InputError as error:
            raise damaged(str(error)) from None
