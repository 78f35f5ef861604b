"""The Evaluate page's part of the store. An evaluation grows in place, so its view follows the revision."""

from ...session.pages import Page
from ...session.store import SessionStore
from .session import EvaluateSession


class EvaluateStore(SessionStore):
    evaluate: EvaluateSession

    def _working(self, pages: frozenset[Page]) -> bool:
        return (Page.EVALUATE in pages and self.evaluate.busy) or super()._working(pages)

    def stop(self, page: Page) -> None:
        if page is Page.EVALUATE:
            self.evaluate.stop()
        else:
            super().stop(page)

    def close(self, wait: float = 0) -> None:
        self.evaluate.close(wait)
        super().close(wait)
