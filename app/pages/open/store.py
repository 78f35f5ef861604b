"""The Open dialog's part of the store."""

from ...session.store import SessionStore
from .draft import Draft


class OpenStore(SessionStore):
    draft: Draft | None = None
