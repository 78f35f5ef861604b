"""The one store of a session. Views read its parameters, and actions change what those are published from.

Work goes on in other threads, which only call `changed`. The parameters change in `publish`, all at once.
"""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, Protocol

import htpy as h
import param

from ...engine.search.options import Tactic
from ...engine.tiler.scene import Scene as TilerScene
from ...views.debug.geometry import GRAPH_SIZE
from ...views.debug.scene import Scene
from ..quotas.turns import current_share, rest
from .autosave import Autosave
from .base_session import Notice
from .choices import Choices
from .debug_session import DebugSession
from .gather import gather
from .history import Moment
from .jobs import Job, Urgency
from .offers import Offers
from .pages import Page
from .recovery import Kept, Recovery
from .state import SessionState
from .uploads import Uploads

Size = tuple[int, int]
_LONGEST_WAIT = 0.5


class Dialog(Protocol):
    def render(self, scene: Scene) -> h.Node: ...


def published(doc: str) -> Any:
    """A parameter of the store. Its type is that of its annotation."""
    return param.Parameter(doc=doc)


class SessionStore(param.Parameterized):
    """What the Debug page needs. Each other page adds its own in a subclass."""

    revision: int = published("Counts the publications, for a view of something that changes in place.")
    shown_page: Page = published("The page on screen.")
    pages: frozenset[Page] = published("That page, and those of which a view is shown alone.")
    state: SessionState = published("The trace, the cursor and the selection.")
    scene: Scene = published("What has been worked out for the state so far.")
    jobs: list[Job] = published("What the scene still lacks.")
    busy: bool = published("Whether any work for those pages is under way.")
    ordered: bool = published("Whether an action that takes no time has yet to take effect.")

    own_scene: TilerScene | None = None
    """The scene for Tiler that the command line named, if any."""

    def __init__(
        self,
        moment: Moment,
        tactic: Tactic,
        recovery: Recovery,
        unsaved: Sequence[Kept] = (),
        uploads: Path | None = None,
    ) -> None:
        """`unsaved` is the work that it may offer to restore, the newest first."""
        super().__init__(revision=0)
        self.page, self.share, self.uploads = Page.DEBUG, current_share(), Uploads(uploads)
        self.dialog: Dialog | None = None
        self.recovery, self.offers = recovery, Offers(recovery, unsaved)
        self.listeners: set[Callable[[], None]] = set()
        """Each is called, from any thread, when there may be something to publish."""
        self.shown_alone = Counter[Page]()
        self.display: Hashable = None
        """Of the displays of this store, the one that acted last. It shows the dialogs and the notices."""
        self.sizes: dict[Hashable, dict[str, Size]] = {}
        """The room that each display has for a picture, by the picture's name."""
        self.closed, self.drawing, self._stale = False, False, True
        self._told: Notice | None = None
        self._autosave = Autosave(recovery, self.changed, self.complain)
        self.debug = DebugSession(moment, tactic, self._on_change)

    def changed(self) -> None:
        self._stale = True
        for listener in self.listeners.copy():
            listener()

    def complain(self, text: str) -> None:
        self.debug.tell(text, error=True)

    def publish(self, patient: bool = False) -> bool:
        """Bring the parameters up to date. If `patient`, it declines while the scene lacks its pictures."""
        if not self._stale:
            return True
        self._stale = False
        page, worker = self.page, self.debug.worker
        pages, occupied = frozenset({page, *+self.shown_alone}), worker.occupied
        busy = occupied or self._working(pages)  # Read first, so that no result is missing once it is false.
        values: dict[str, object] = {"state": (state := self.debug.state)}
        if Page.DEBUG in pages:
            scene, jobs = worker.pending(state)
            # Once a state is on show, its diagnosis has no flicker to avoid.
            awaited = Urgency.PICTURE if state is self.state else Urgency.DIAGNOSIS
            if patient and (occupied or any(job.urgency <= awaited for job in jobs)):
                self._stale = True
                return False
            values |= {"scene": scene, "jobs": jobs}
            busy |= bool(jobs)
        values |= self._values(page, pages) | {"busy": busy or self._autosave.busy}
        values |= {"shown_page": page, "pages": pages, "ordered": occupied and not worker.activity}
        self.param.update(revision=self.revision + 1, **values)
        return True

    def _working(self, pages: frozenset[Page]) -> bool:
        return False

    def _values(self, page: Page, pages: frozenset[Page]) -> dict[str, object]:
        """Those of a subclass's parameters."""
        return {}

    def await_drawing(self) -> None:
        """For work that is timed: let the displays catch up first, as drawing would share the interpreter."""
        deadline = time.monotonic() + _LONGEST_WAIT
        while self.listeners and (self._stale or self.drawing) and time.monotonic() < deadline:
            rest(0.02)

    def messages(self) -> list[dict[str, object]]:
        """What a display is to be told, once."""
        notice, told = self.debug.notice, self._told
        self._told = notice
        return [{"notice": notice and notice._asdict()}] if notice != told else []

    def gather(self) -> Scene:
        """The scene at this very moment, which an action needs. The published one may be behind it."""
        return gather(self.debug.state)[0]

    def room_for(self, picture: str, size: Size | None = None) -> Size:
        """The least of any display, so that none has to shrink it. `size` is that of the one that acts."""
        if size:
            self.sizes.setdefault(self.display, {})[picture] = size
        known = [sizes[picture] for sizes in self.sizes.values() if picture in sizes] or [GRAPH_SIZE]
        return min(width for width, _ in known), min(height for _, height in known)

    @property
    def guided(self) -> bool:
        """Whether a lesson, a challenge or the playground leads the page."""
        return False

    @property
    def own_state(self) -> SessionState:
        """The person's own work, which a guide may have set aside."""
        return self.debug.state

    def choose(self, choices: Choices) -> None:
        """Change `own_state`."""
        self.debug.update(choices.on)

    def leave_guide(self) -> None:
        pass

    def turn_to(self, page: Page) -> None:
        """Work on the other pages goes on."""
        self.page, self.dialog = page, None
        self.changed()

    def stop(self, page: Page) -> None:
        self.debug.worker.stop()

    def works(self) -> set[str]:
        """The kept work that is in use here."""
        return {self.debug.state.moment.work}

    def close(self, wait: float = 0) -> None:
        self.closed = True
        self.changed()
        self.debug.worker.close(wait)
        self._autosave.finish(wait)
        self.uploads.clear()

    def _on_change(self) -> None:
        state = self.debug.state
        self._autosave.notice(state.moment, state.tactic)
        self.offers.notice(state.moment)
        self.changed()
