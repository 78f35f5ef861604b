"""One person's open tabs. A tab outlives its connection for a while, so a reload finds its work again."""

import secrets
from asyncio import TimerHandle, get_running_loop
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from ..quotas.turns import Share, acting_for
from ..recovery import Recovery
from ..tab import Tab, TabStart
from ..workbench.history import new_work

_GRACE = 15 * 60
"""Seconds for which a tab without a connection is kept."""


class Tabs:
    """Without limits. A classroom's `Visitor` adds them."""

    share: Share | None = None

    def __init__(self, start: TabStart, recovery: Recovery) -> None:
        self._start, self._recovery = start, recovery
        self._tabs: dict[str, Tab] = {}
        self._hang_ups: dict[str, Callable[[], None]] = {}
        self._expiries: dict[str, TimerHandle] = {}

    def __len__(self) -> int:
        return len(self._tabs)

    def get(self, key: str) -> Tab | None:
        return self._tabs.get(key)

    def connect(self, key: str, again: bool, hang_up: Callable[[], None]) -> tuple[str, Tab]:
        """The tab with that key if it is waiting, a copy of it if it is connected, or else a new tab.

        Args:
            again: The very page has lost its connection, perhaps before the server has noticed.
            hang_up: Ends the new connection without a call of `disconnect`, should the page come again.
        """
        if key in self._expiries:
            self._expiries.pop(key).cancel()
        elif again and key in self._hang_ups:
            self._hang_ups[key]()
        else:
            with acting_for(self.share):
                tab = self._open(self._tabs.get(key))
            self._tabs[key := secrets.token_urlsafe(16)] = tab
        self._hang_ups[key] = hang_up
        return key, self._tabs[key]

    def disconnect(self, key: str, goodbye: bool) -> None:
        """`goodbye` says that the page has closed the connection itself."""
        if tab := self._tabs.get(key):
            del self._hang_ups[key]
            tab.changed = lambda: None
            tab.bench.worker.stop_run()
            self._expiries[key] = get_running_loop().call_later(self._grace(goodbye), self._drop, key)

    def drop_one(self) -> bool:
        """End the waiting tab that would be the next to go, if there is one."""
        if not self._expiries:
            return False
        self._drop(min(self._expiries, key=lambda key: self._expiries[key].when()))
        return True

    def delay(self, seconds: float) -> float:
        """How long the next request waits, after one that took so long to handle and to answer."""
        return 0

    def pace(self, seconds: float) -> float:
        """How long news of work under way waits, after news that took so long to draw."""
        return 0

    @asynccontextmanager
    async def saving(self, what: str) -> AsyncIterator[None]:
        """Held while a download is made."""
        yield

    def discreet(self, text: str) -> str:
        """What may be sent of the text."""
        return text

    def halt(self) -> None:
        """Tell all work to end, without waiting for it."""
        for tab in self._tabs.values():
            tab.close()

    def close(self) -> None:
        for tab in self._tabs.values():
            tab.close(wait=5)
        self._tabs.clear()

    def _open(self, twin: Tab | None) -> Tab:
        source = twin.learning.session.own_view if twin else self._start
        moment, first = source.moment, self._start.tactic
        moment = replace(moment, trace=moment.trace.prefix(moment.length), work=new_work())
        tactic = source.tactic
        if tactic.strategy == first.strategy:
            tactic = replace(tactic, own=first.own)
        in_use = {work for key in self._hang_ups for work in self._tabs[key].works()}
        unsaved = [kept for kept in self._recovery.kept() if kept.offer and kept.work not in in_use]
        start = replace(self._start, moment=moment, tactic=tactic)
        tab = Tab(start, self._recovery, () if twin else unsaved)
        tab.bench.first_tactic = first  # A copy still offers the user's own strategy.
        return tab

    def _grace(self, goodbye: bool) -> float:
        return _GRACE

    def _drop(self, key: str) -> None:
        self._expiries.pop(key).cancel()
        self._tabs.pop(key).close()
