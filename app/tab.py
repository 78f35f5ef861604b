"""One browser tab: its workbench, its open dialog, and what it has been sent so far."""

from collections.abc import Callable
from typing import Any

import htpy as h

from ..engine.debugging.options import Tactic
from ..views.scene import Scene
from .intake.draft import Draft
from .intake.uploads import Uploads
from .page.dialogs import Dialog
from .page.parts import Parts, draw
from .page.recovery import offer
from .recovery import Autosave, Kept, Recovery
from .workbench.bench import Notice, Workbench
from .workbench.gather import Urgency, gather
from .workbench.history import Moment


class Tab:
    def __init__(self, moment: Moment, tactic: Tactic, recovery: Recovery, offer: Kept | None = None) -> None:
        self.dialog: Dialog | None = None
        self.graph_size = 820, 300
        self.uploads = Uploads()
        self.draft: Draft | None = None
        self.recovery, self.offer = recovery, offer
        self.changed: Callable[[], None] = lambda: None
        """Called, from any thread, when there may be news."""
        self._sent = Parts({}, {})
        self._notice: Notice | None = None
        self._autosave = Autosave(
            recovery, lambda: self.changed(), lambda text: self.bench.tell(text, error=True)
        )
        self.bench = Workbench(moment, tactic, self._on_change)
        self.bench.start()

    def _on_change(self) -> None:
        view = self.bench.view
        self._autosave.notice(view.moment, view.tactic)
        self.changed()

    def scene(self) -> Scene:
        return gather(self.bench.view)[0]

    def forget(self) -> None:
        """Make the next news the whole page."""
        self._sent = Parts({}, {})

    def news(self, patient: bool = False) -> dict[str, Any] | None:
        """The parts that differ from the last news. If `patient`, None until the scene is worked out."""
        bench = self.bench
        occupied, view = bench.worker.occupied, bench.view
        scene, jobs = gather(view)
        jobs = bench.worker.pending(view, jobs)
        if patient and (occupied or any(job.urgency is not Urgency.EXTRA for job in jobs)):
            return None
        parts, sent = draw(bench, view, scene, jobs, self.dialog, self.graph_size), self._sent
        parts.html["offer"] = str(h.fragment[offer(self.offer)])
        notice = bench.notice
        news: dict[str, Any] = {
            "html": {name: text for name, text in parts.html.items() if sent.html.get(name) != text},
            "plots": {name: data for name, data in parts.plots.items() if sent.plots.get(name) != data},
            "busy": occupied or bool(jobs) or self._autosave.busy,
            "ordered": occupied and not bench.worker.activity,
            "title": f"{scene.problem.name} – zonoscope",
        }
        if notice != self._notice:
            news["notice"] = notice and {"text": notice.text, "error": notice.error}
        self._sent, self._notice = parts, notice
        return news

    def close(self, wait: float = 0) -> None:
        self.bench.worker.close(wait)
        self.uploads.clear()
