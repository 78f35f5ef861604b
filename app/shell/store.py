"""The store of the whole app, with every page's part."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...engine.evaluation.record import Evaluation
from ...engine.search.options import Tactic
from ..export.exporter import Export, Exporter, ExportQueue
from ..learn.course import Course
from ..learn.learning import Learning
from ..learn.store import LearnStore
from ..pages.compare.files import CompareStart
from ..pages.compare.session import CompareSession
from ..pages.compare.store import CompareStore
from ..pages.evaluate.session import EvaluateSession
from ..pages.evaluate.store import EvaluateStore
from ..pages.open.store import OpenStore
from ..pages.tiler.atlas import Atlas
from ..pages.tiler.state import TilerStart
from ..session.history import Moment
from ..session.pages import Page
from ..session.recovery import Kept, Recovery
from ..session.store import published
from .address import address


@dataclass(frozen=True)
class StoreStart:
    """What each page holds when a tab opens, and which of them is shown."""

    moment: Moment
    tactic: Tactic = field(default_factory=Tactic)
    page: Page = Page.DEBUG
    tiler: TilerStart = field(default_factory=TilerStart)
    compare: CompareStart = field(default_factory=CompareStart)
    evaluation: Evaluation | None = None
    course: Course | None = None
    atlas: Atlas | None = None
    exports: ExportQueue | None = None
    """If several tabs are to make their reports one after another."""
    uploads: Path | None = None
    """Where its folder of uploads is made, if not among the system's temporary files."""


class AppStore(LearnStore, CompareStore, EvaluateStore, OpenStore):
    address: str = published("What follows the # in the page's URL.")

    def __init__(self, start: StoreStart, recovery: Recovery, unsaved: Sequence[Kept] = ()) -> None:
        super().__init__(start.moment, start.tactic, recovery, unsaved, start.uploads)
        self.page, self.own_scene = start.page, start.tiler.scene
        self.tiler_start, self.atlas = start.tiler, start.atlas
        self.learning = Learning(start.course, self.debug, recovery.folder)
        self.compare = CompareSession(
            start.compare, start.tactic, self.changed, self.complain, self.await_drawing
        )
        kept = None if self.share else recovery.folder / "evaluations"
        self.evaluate = EvaluateSession(start.evaluation, kept, self.changed, self.complain)
        self.exporter = Exporter(start.exports, self.changed, self.complain)
        self._announced: tuple[Hashable, Export] | None = None
        self.debug.start()

    @property
    def offer(self) -> Kept | None:
        """What the page that is shown offers to restore."""
        if self.guided or self.page not in (Page.DEBUG, Page.TILER):
            return None
        if self.page is Page.TILER:
            return self.offers.map
        return self.offers.trace or (None if self.debug.state.moment.changed else self.offers.map)

    def messages(self) -> list[dict[str, object]]:
        """A report that nobody has fetched is announced to each display that comes."""
        messages = super().messages()
        if (ready := self.exporter.ready) and (self.display, ready) != self._announced:
            self._announced = self.display, ready
            messages.append({"download": "report"})
        return messages

    def _working(self, pages: frozenset[Page]) -> bool:
        return self.exporter.busy or super()._working(pages)

    def _values(self, page: Page, pages: frozenset[Page]) -> dict[str, object]:
        shown = self.tiler().state if page is Page.TILER else None
        link = address(page, self.debug.state, shown, self.learning.guide)
        return super()._values(page, pages) | {"address": link}

    def close(self, wait: float = 0) -> None:
        self.exporter.close(wait)
        super().close(wait)
