"""The Tiler page's part of the store."""

import threading
from typing import Any
from weakref import WeakKeyDictionary

from ....engine.domains.catalogue import UserDomain
from ....engine.proofs.snapshot import Verdict
from ....engine.specs.problem import Problem
from ....engine.tiler.tile_claim import TileClaim
from ....engine.tiler.tile_proof import TileProof, proved_bound
from ....views.numbers import rounded_up
from ...session.pages import Page
from ...session.recovery import Kept
from ...session.store import SessionStore, published
from .atlas import Atlas
from .painting import Finding, Painting
from .session import TilerSession
from .state import TilerStart, TilerState


class TilerStore(SessionStore):
    map: TilerState | None = published("The map, and how it is looked at.")
    painting: Painting | None = published("The pictures of that state, or of one just before it.")
    finding: Finding | None = published("What the check of an input found.")

    tiler_start: TilerStart
    atlas: Atlas | None
    _tiler: TilerSession | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._starting = threading.RLock()
        self._debugged = WeakKeyDictionary[Problem, tuple[str, TileClaim]]()
        super().__init__(*args, **kwargs)

    def tiler(self) -> TilerSession:
        """It starts work when it is first asked for, by any thread."""
        with self._starting:
            if self._tiler is None:
                self._tiler = TilerSession(
                    self.tiler_start, self.recovery, self.changed, self.complain, self.atlas
                )
                if self.closed:
                    self._tiler.close()
                self._tiler.start()
            return self._tiler

    def restore_map(self, kept: Kept) -> None:
        self.leave_guide()
        self.turn_to(Page.TILER)
        self.tiler().restore(kept)
        self.offers.end(kept)

    def await_proof(self, problem: Problem, label: str, claim: TileClaim) -> None:
        """If the Debug page proves this very problem, the proof goes into the map with that label."""
        self._debugged[problem] = label, claim

    def _on_change(self) -> None:
        moment = self.debug.state.moment
        problem, trusted = moment.trace.problem, not isinstance(moment.trace.domain, UserDomain)
        if problem in self._debugged and trusted and not moment.unchecked:
            snapshot = moment.snapshot()
            if snapshot.verdict is Verdict.UNSAT and (awaited := self._debugged.pop(problem, None)):
                label, claim = awaited
                bound = proved_bound(problem, claim.error, snapshot.bound)
                proof = TileProof(claim.low, claim.high, claim.output, bound, claim.correlated)
                if self.tiler().prove(label, proof):
                    news = "verified" if claim.description.classes else f"bounded by {rounded_up(bound)}"
                    self.debug.tell(f"The proof has gone into Tiler's map, where this tile is now {news}.")
        super()._on_change()

    def _working(self, pages: frozenset[Page]) -> bool:
        return (Page.TILER in pages and self.tiler().busy) or super()._working(pages)

    def _values(self, page: Page, pages: frozenset[Page]) -> dict[str, object]:
        values = super()._values(page, pages)
        if Page.TILER in pages:
            tiler = self.tiler()
            values |= {"map": tiler.state, "painting": tiler.painting, "finding": tiler.finding}
        return values

    def stop(self, page: Page) -> None:
        if page is Page.TILER:
            self.tiler().stop()
        else:
            super().stop(page)

    def works(self) -> set[str]:
        return super().works() | (self._tiler.works() if self._tiler else set())

    def close(self, wait: float = 0) -> None:
        with self._starting:
            self.closed = True
        if self._tiler:
            self._tiler.close(wait)
        super().close(wait)
