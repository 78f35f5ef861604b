"""One browser tab: its workbench, its open dialog, and what it has been sent so far."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import htpy as h

from ..engine.search.options import Tactic
from ..views.geometry import GRAPH_SIZE
from ..views.scene import Scene
from .address import address
from .autosave import Autosave
from .compare.bench import CompareBench
from .compare.files import CompareStart
from .compare.parts import draw_compare
from .export.exporter import Export, Exporter, ExportQueue, export_bar
from .intake.draft import Draft
from .intake.uploads import Uploads
from .learn.course import Course
from .learn.learning import Learning
from .learn.parts import draw_guide, draw_learn
from .offers import Offers
from .page.dialogs import Dialog
from .page.pages import Page
from .page.parts import Parts, draw
from .page.recovery import offer
from .recovery import Kept, Recovery
from .tiler.atlas import Atlas
from .tiler.bench import TilerBench
from .tiler.parts import draw_tiler
from .tiler.state import TilerStart
from .workbench.bench import Workbench
from .workbench.desk import Notice
from .workbench.gather import gather
from .workbench.history import Moment
from .workbench.jobs import Urgency


@dataclass(frozen=True)
class TabStart:
    """What each page holds when a tab opens, and which of them is shown."""

    moment: Moment
    tactic: Tactic = field(default_factory=Tactic)
    page: Page = Page.DEBUG
    tiler: TilerStart = field(default_factory=TilerStart)
    compare: CompareStart = field(default_factory=CompareStart)
    course: Course | None = None
    atlas: Atlas | None = None
    exports: ExportQueue | None = None
    """If several tabs are to make their reports one after another."""
    uploads: Path | None = None
    """Where its folder of uploads is made, if not among the system's temporary files."""


class Tab:
    def __init__(self, start: TabStart, recovery: Recovery, unsaved: Sequence[Kept] = ()) -> None:
        """`unsaved` is the work that it may offer to restore, the newest first."""
        self.page = start.page
        self._tiler_start, self._atlas = start.tiler, start.atlas
        self.own_scene = start.tiler.scene
        """The one that the command line named, if any."""
        self._tiler: TilerBench | None = None
        self._lock, self._closed = threading.Lock(), False
        self.dialog: Dialog | None = None
        self.graph_size = GRAPH_SIZE
        self.uploads = Uploads(start.uploads)
        self.draft: Draft | None = None
        self.recovery, self.offers = recovery, Offers(recovery, unsaved)
        self.changed: Callable[[], None] = lambda: None
        """Called, from any thread, when there may be news."""
        self._sent = Parts({}, {})
        self._notice: Notice | None = None
        self._announced: Export | None = None
        self._autosave = Autosave(
            recovery, lambda: self.changed(), lambda text: self.bench.tell(text, error=True)
        )
        self.bench = Workbench(start.moment, start.tactic, self._on_change)
        self.learning = Learning(start.course, self.bench, recovery.folder)
        self.compare = CompareBench(
            start.compare, start.tactic, lambda: self.changed(), partial(self.bench.tell, error=True)
        )
        self.exporter = Exporter(start.exports, lambda: self.changed(), partial(self.bench.tell, error=True))
        self.bench.start()

    def _on_change(self) -> None:
        view = self.bench.view
        self._autosave.notice(view.moment, view.tactic)
        self.offers.notice(view.moment)
        self.changed()

    @property
    def offer(self) -> Kept | None:
        """What the page that is shown offers to restore."""
        if self.learning.guide or self.page not in (Page.DEBUG, Page.TILER):
            return None
        if self.page is Page.TILER:
            return self.offers.map
        return self.offers.trace or (None if self.bench.view.moment.changed else self.offers.map)

    def works(self) -> set[str]:
        """The kept work that is in use here."""
        return {self.bench.view.moment.work, *(self._tiler.works() if self._tiler else ())}

    def scene(self) -> Scene:
        return gather(self.bench.view)[0]

    def tiler(self) -> TilerBench:
        """It starts work when it is first asked for, by any thread."""
        with self._lock:
            if self._tiler is None:
                complain = partial(self.bench.tell, error=True)
                self._tiler = TilerBench(
                    self._tiler_start, self.recovery, lambda: self.changed(), complain, self._atlas
                )
                if self._closed:
                    self._tiler.close()
                self._tiler.start()
            return self._tiler

    def turn_to(self, page: Page) -> None:
        """Work on the other pages goes on."""
        self.page, self.dialog = page, None
        if (learning := self.learning).guide is None:
            self.compare.settings = self.compare.settings.offering(learning.session.own_view.tactic)
            if page is Page.TILER:
                learning.map_session.end()

    def forget(self) -> None:
        """Make the next news the whole page."""
        self._sent, self._announced = Parts({}, {}), None

    def news(self, patient: bool = False) -> dict[str, Any] | None:
        """The parts that differ from the last news. If `patient`, None until the scene is worked out."""
        bench, page = self.bench, self.page
        occupied, guide = bench.worker.occupied, self.learning.guide
        guiding, exporting = guide is not None and guide.busy, self.exporter.busy
        if page is Page.TILER:
            busy, title = self.tiler().busy, "Tiler"
            parts = draw_tiler(self.tiler())
        elif page is Page.COMPARE:
            busy, title = self.compare.busy, "Compare"
            parts = draw_compare(self.compare, bench.view)
        elif page is Page.LEARN:
            busy, title = False, "Learn"
            parts = draw_learn(self.learning)
        else:
            view = bench.view
            scene, jobs = bench.worker.pending(view)
            if patient and (occupied or any(job.urgency is not Urgency.EXTRA for job in jobs)):
                return None
            busy, title = bool(jobs), scene.problem.name
            parts = draw(bench, view, scene, jobs, self.dialog, self.graph_size)
        parts.html.update(draw_guide(self.learning, page).html)
        parts.html["offer"] = str(h.fragment[offer(self.offer)])
        parts.html["export"] = str(h.fragment[export_bar(self.exporter.under_way)])
        sent, notice, ready = self._sent, bench.notice, self.exporter.ready
        news: dict[str, Any] = {
            "page": page,
            "html": {name: text for name, text in parts.html.items() if sent.html.get(name) != text},
            "plots": {name: data for name, data in parts.plots.items() if sent.plots.get(name) != data},
            "busy": busy or occupied or guiding or exporting or self._autosave.busy,
            "ordered": occupied and not bench.worker.activity,
            "address": address(page, bench.view, self.tiler().state if page is Page.TILER else None, guide),
            "title": f"{title} – zonoscope",
        }
        if notice != self._notice:
            news["notice"] = notice and {
                "text": notice.text,
                "error": notice.error,
                "lasting": notice.lasting,
            }
        if ready and ready is not self._announced:
            news["download"] = "report"
        self._sent, self._notice, self._announced = parts, notice, ready
        return news

    def close(self, wait: float = 0) -> None:
        with self._lock:
            self._closed = True
        self.learning.guide = None  # A search for par ends with its playground.
        self.bench.worker.close(wait)
        self.compare.close(wait)
        self.exporter.close(wait)
        if self._tiler:
            self._tiler.close(wait)
        self._autosave.finish(wait)
        self.uploads.clear()
