"""What a lesson needs of the session that it leads."""

from typing import Protocol

from ....views.debug.scene import Scene
from ...pages.tiler.session import TilerSession
from ...session.debug_session import DebugSession
from ...session.pages import Page
from ..learning import Learning


class Host(Protocol):
    debug: DebugSession
    learning: Learning

    def gather(self) -> Scene: ...

    def tiler(self) -> TilerSession: ...

    def turn_to(self, page: Page) -> None: ...
