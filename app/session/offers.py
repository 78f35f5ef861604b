"""The unsaved work of earlier tabs that a tab offers to restore."""

from collections.abc import Sequence

from .history import Moment, SampleChoice
from .recovery import Kept, Kind, Recovery


class Offers:
    """One trace and one map are on offer, by default the newest, but a spare trace last.

    Merely opening something hides neither.
    """

    def __init__(self, recovery: Recovery, unsaved: Sequence[Kept]) -> None:
        self._recovery, self._unsaved = recovery, unsaved
        traces = [kept for kept in unsaved if kept.kind is not Kind.MAP]
        self.trace = min(traces, key=lambda kept: kept.kind is Kind.SPARE, default=None)
        self.map = next((kept for kept in unsaved if kept.kind is Kind.MAP), None)
        self._begun: str | None = None

    def notice(self, moment: Moment) -> None:
        """The offer of a trace ends when other work begins. That trace stays under Open."""
        if moment.changed and moment.work != self._begun:
            self._begun, self.trace = moment.work, None

    def prefer_sample(self, sample: SampleChoice) -> None:
        """Offer the work on the sample that a link names, if there is any."""
        if self.trace:
            self.trace = next((kept for kept in self._unsaved if kept.sample == sample), self.trace)

    def prefer_problem(self, digest: str) -> bool:
        """Offer any kept work whose problem's digest starts so, and say whether there is some."""
        for kept in self._recovery.kept():
            if (self._recovery.digest(kept) or "").startswith(digest):
                self.trace = kept
                return True
        return False

    def end(self, kept: Kept) -> None:
        if kept.kind is Kind.MAP:
            self.map = None
        else:
            self.trace = None

    def decline(self, offered: Kept) -> None:
        """Neither it nor any older trace, or older map, is offered again."""
        for kept in self._recovery.kept():
            alike = (kept.kind is Kind.MAP) == (offered.kind is Kind.MAP)
            if alike and kept.offer and kept.time <= offered.time:
                self._recovery.withdraw(kept.work)
        self.end(offered)
