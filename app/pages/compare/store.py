"""The Compare page's part of the store. Runs grow in place, so its views follow the store's revision."""

from ...session.pages import Page
from ...session.store import SessionStore
from .session import CompareSession


class CompareStore(SessionStore):
    compare: CompareSession

    def _working(self, pages: frozenset[Page]) -> bool:
        return (Page.COMPARE in pages and self.compare.busy) or super()._working(pages)

    def turn_to(self, page: Page) -> None:
        if not self.guided:
            self.compare.settings = self.compare.settings.offering(self.own_state.tactic)
        super().turn_to(page)

    def stop(self, page: Page) -> None:
        if page is Page.COMPARE:
            self.compare.stop()
        else:
            super().stop(page)

    def close(self, wait: float = 0) -> None:
        self.compare.close(wait)
        super().close(wait)
