"""The part of the store that lessons, challenges and the playground need."""

from ..pages.tiler.store import TilerStore
from ..session.choices import Choices
from ..session.pages import Page
from ..session.state import SessionState
from ..session.store import published
from .guide import Guide
from .learning import Learning


class LearnStore(TilerStore):
    guide: Guide | None = published("What leads the page, if anything does.")

    learning: Learning

    @property
    def guided(self) -> bool:
        return self.learning.guide is not None

    @property
    def own_state(self) -> SessionState:
        return self.learning.session.own_state

    def choose(self, choices: Choices) -> None:
        self.learning.session.choose(choices)

    def leave_guide(self) -> None:
        self.learning.follow(None)

    def turn_to(self, page: Page) -> None:
        if page is Page.TILER and not self.guided:
            self.learning.map_session.end()
        super().turn_to(page)

    def _working(self, pages: frozenset[Page]) -> bool:
        return bool((guide := self.learning.guide) and guide.busy) or super()._working(pages)

    def _values(self, page: Page, pages: frozenset[Page]) -> dict[str, object]:
        return super()._values(page, pages) | {"guide": self.learning.guide}

    def close(self, wait: float = 0) -> None:
        self.learning.guide = None  # A search for par ends with its playground.
        super().close(wait)
