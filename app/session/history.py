"""Where a person is in a trace, and the moments that undo and redo return to."""

import uuid
from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...engine.domains.catalogue import UserDomain
from ...engine.proofs.snapshot import TreeSnapshot
from ...engine.proofs.tree import Decision, ProofTree
from ...engine.traces import Saved
from ...engine.traces.bookmarks import Detached
from ..quotas.sizes import held_bytes
from ..quotas.turns import current_limits
from .tile_origin import TileOrigin

_MOST_UNDOS = 500


def new_work() -> str:
    return uuid.uuid4().hex


class SampleChoice(NamedTuple):
    name: str
    digit: int | None
    radius: float | None


@dataclass(frozen=True)
class Moment:
    """The first `length` fixes of a trace, of which the first `cursor` are on screen.

    A trace only grows, so many moments can share one. Moving the cursor loses nothing.
    """

    trace: ProofTree
    length: int
    cursor: int
    sample: SampleChoice | None = None
    tile: TileOrigin | None = None
    work: str = field(default_factory=new_work)
    """Names the work on this problem in this tab, for recovery."""
    changed: bool = False
    """Whether a person has added anything that only exists here."""
    unchecked: bool = False
    """Whether the bounds came from a file, and have not been proved again."""
    diverged: bool = False
    """Whether the strategy was changed behind the end, so that Step decides afresh and does not replay."""
    detached: Detached = field(default_factory=dict)
    radius_trial: bool = False
    """Whether it is the problem before with another radius, and any fixes are those of Run or Finish."""

    @staticmethod
    def at_end(trace: ProofTree, sample: SampleChoice | None = None) -> "Moment":
        """Raises InputError if the trace's domain is not loaded, as nothing of it could be drawn."""
        if isinstance(trace.domain, UserDomain):
            trace.domain.loaded()
        return Moment(trace, trace.fixes, trace.fixes, sample)

    @staticmethod
    def of_saved(saved: Saved, unchecked: bool) -> "Moment":
        return replace(Moment.at_end(saved.trace), detached=saved.detached, unchecked=unchecked)

    @property
    def bookmarked(self) -> bool:
        return bool(self.trace.bookmarks or self.detached)

    @property
    def upcoming(self) -> Decision | None:
        """The recorded decision that Step would replay."""
        return self.trace.decision(self.cursor) if self.cursor < self.length and not self.diverged else None

    def snapshot(self) -> TreeSnapshot:
        return TreeSnapshot(self.trace, self.cursor)

    def draft(self) -> ProofTree:
        """A trace that ends at the cursor and may be extended without changing any moment."""
        return self.trace if self.trace.fixes == self.cursor else self.trace.prefix(self.cursor)

    def extended(self, draft: ProofTree) -> "Moment":
        return replace(
            self, trace=draft, length=draft.fixes, cursor=draft.fixes, diverged=False, changed=True
        )


class Mark(NamedTuple):
    """A moment, with the node that was selected in it."""

    moment: Moment
    node: int


class History:
    def __init__(self) -> None:
        self.undos: deque[Mark] = deque(maxlen=_MOST_UNDOS)
        self.redos: deque[Mark] = deque()
        self._limits = current_limits()

    def record(self, before: Mark) -> None:
        """In a classroom the oldest marks go once they hold too much. The newest always stays."""
        another = bool(self.undos) and self.undos[-1].moment.trace is not before.moment.trace
        self.undos.append(before)
        self.redos.clear()
        if self._limits and another:
            sizes = held_bytes(mark.moment.trace for mark in reversed(self.undos.copy()))
            fitting = sum(size <= self._limits.undo_bytes for size in sizes)
            while len(self.undos) > max(fitting, 1):
                self.undos.popleft()

    def undo(self, now: Mark) -> Mark | None:
        return _move(self.undos, self.redos, now)

    def redo(self, now: Mark) -> Mark | None:
        return _move(self.redos, self.undos, now)


def _move(source: deque[Mark], sink: deque[Mark], now: Mark) -> Mark | None:
    if not source:
        return None
    sink.append(now)
    return source.pop()
