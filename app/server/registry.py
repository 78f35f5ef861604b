"""The stores of one person's tabs. Each outlives its connection for a while, so a reload finds its work."""

import secrets
from asyncio import TimerHandle, get_running_loop
from collections.abc import Callable
from dataclasses import replace

from ..quotas.turns import Share, acting_for
from ..session.history import new_work
from ..session.recovery import Recovery
from ..shell.store import AppStore, StoreStart

_GRACE = 15 * 60
"""Seconds for which a tab without a connection is kept."""


class StoreRegistry:
    """Without limits. A classroom's `Visitor` adds them."""

    share: Share | None = None

    def __init__(self, start: StoreStart, recovery: Recovery) -> None:
        self._start, self._recovery = start, recovery
        self._stores: dict[str, AppStore] = {}
        self._hang_ups: dict[str, Callable[[], None]] = {}
        self._expiries: dict[str, TimerHandle] = {}

    def __len__(self) -> int:
        return len(self._stores)

    def get(self, key: str) -> AppStore | None:
        return self._stores.get(key)

    def connect(self, key: str, again: bool, hang_up: Callable[[], None]) -> tuple[str, AppStore]:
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
                store = self.new_store(self._stores.get(key))
            self._stores[key := secrets.token_urlsafe(16)] = store
        self._hang_ups[key] = hang_up
        return key, self._stores[key]

    def disconnect(self, key: str, goodbye: bool) -> None:
        """`goodbye` says that the page has closed the connection itself."""
        if store := self._stores.get(key):
            del self._hang_ups[key]
            store.debug.worker.stop_run()
            self._expiries[key] = get_running_loop().call_later(self._grace(goodbye), self._drop, key)

    def drop_one(self) -> bool:
        """End the waiting tab that would be the next to go, if there is one."""
        if not self._expiries:
            return False
        self._drop(min(self._expiries, key=lambda key: self._expiries[key].when()))
        return True

    def halt(self) -> None:
        """Tell all work to end, without waiting for it."""
        for store in self._stores.values():
            store.close()

    def close(self) -> None:
        for store in self._stores.values():
            store.close(wait=5)
        self._stores.clear()

    def new_store(self, twin: AppStore | None) -> AppStore:
        """With a copy of the twin's work, if there is one."""
        source = twin.own_state if twin else self._start
        moment, first = source.moment, self._start.tactic
        moment = replace(moment, trace=moment.trace.prefix(moment.length), work=new_work())
        tactic = source.tactic
        if tactic.strategy == first.strategy:
            tactic = replace(tactic, own=first.own)
        in_use = {work for key in self._hang_ups for work in self._stores[key].works()}
        unsaved = [kept for kept in self._recovery.kept() if kept.offer and kept.work not in in_use]
        start = replace(self._start, moment=moment, tactic=tactic)
        store = AppStore(start, self._recovery, () if twin else unsaved)
        store.debug.first_tactic = first  # A copy still offers the user's own strategy.
        return store

    def _grace(self, goodbye: bool) -> float:
        return _GRACE

    def _drop(self, key: str) -> None:
        self._expiries.pop(key).cancel()
        self._stores.pop(key).close()
