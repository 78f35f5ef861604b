"""What a lesson needs of the tab that it leads."""

from typing import Protocol

from ....views.scene import Scene
from ...page.pages import Page
from ...tiler.bench import TilerBench
from ...workbench.bench import Workbench
from ..learning import Learning


class Host(Protocol):
    bench: Workbench
    learning: Learning

    def scene(self) -> Scene: ...

    def tiler(self) -> TilerBench: ...

    def turn_to(self, page: Page) -> None: ...
