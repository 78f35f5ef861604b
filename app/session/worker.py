"""A tab's one background thread. It carries out orders in turn, and between them fills in the scene."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ...engine.cancellation import CancelCheck
from ...engine.cores import available_cores, using_cores
from ...engine.errors import InputError, Interrupted
from ...views.debug.scene import Scene
from ..quotas.turns import current_share, give_way, in_turn
from .faults import guarded
from .gather import gather
from .jobs import Job, Urgency
from .state import SessionState

RUNNING, FINISHING, PROVING, ATTACKING = _LONG = "Running", "Finishing", "Proving", "Attacking"
"""The labels of the orders that may go on for long, and that give way when a person takes the controls."""


@dataclass(frozen=True, eq=False)
class Order:
    """Work that changes the moment. A long one has a label, and lets a diagnosis under way finish first."""

    run: Callable[[CancelCheck], None]
    label: str | None = None


class Worker:
    def __init__(
        self, state: Callable[[], SessionState], changed: Callable[[], None], complain: Callable[[str], None]
    ) -> None:
        self._state, self._changed, self._complain = state, changed, complain
        self._share = current_share()
        self._cores = 1 if self._share else available_cores()
        self._wake = threading.Condition()
        self._orders: deque[Order] = deque()
        """The first is the one being carried out."""
        self._abandoned: set[Order] = set()
        self._tried: tuple[SessionState | None, set[Hashable]] = None, set()
        self._poked, self._closed = True, False
        self._thread = threading.Thread(target=self._serve, name="zonoscope worker", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def activity(self) -> str | None:
        with self._wake:
            return next((order.label for order in self._orders if order.label), None)

    @property
    def occupied(self) -> bool:
        return bool(self._orders)

    @property
    def queued(self) -> bool:
        """Whether an order waits behind the one under way."""
        return len(self._orders) > 1

    def order(self, order: Order) -> None:
        with self._wake:
            if self._share and len(self._orders) >= self._share.limits.orders:
                raise InputError(f"{len(self._orders)} of your requests are still waiting: let them finish")
            self._orders.append(order)
            self.poke()

    def poke(self) -> None:
        """Say that the state has changed."""
        with self._wake:
            self._poked = True
            self._wake.notify_all()

    def stop(self) -> None:
        """Abandon the long orders. What they have finished is kept."""
        with self._wake:
            self._abandoned.update(order for order in self._orders if order.label)

    def stop_run(self) -> None:
        with self._wake:
            self._abandoned.update(order for order in self._orders if order.label in _LONG)

    def close(self, wait: float = 0) -> None:
        self._closed = True
        self.poke()
        if wait:
            self._thread.join(wait)

    def pending(self, state: SessionState) -> tuple[Scene, list[Job]]:
        """The scene, and the jobs that have not had their turn. One that failed is not tried again."""
        last, tried = self._tried  # Read first, so that a job that ends meanwhile still counts as pending.
        scene, jobs = gather(state)
        return scene, [job for job in jobs if last is not state or job.key not in tried]

    def fill_in(self, check_cancelled: CancelCheck) -> None:
        """For a long order to call: do the jobs that the state cannot be shown without."""
        while (found := self._next_job()) and found[1].urgency is not Urgency.EXTRA:
            self._do(*found, lambda _: check_cancelled())
            check_cancelled()

    def _serve(self) -> None:
        while not self._closed:
            if self._orders:
                with in_turn(self._share):
                    self._carry_out(self._orders[0])
                continue
            with self._wake:
                self._poked = False
            if found := self._next_job():
                with in_turn(self._share):
                    self._do(*found, self._yield_to_orders)
                continue
            with self._wake:
                self._wake.wait_for(lambda: self._poked)

    def _carry_out(self, order: Order) -> None:
        def check_cancelled() -> None:
            give_way()
            if self._closed or order in self._abandoned:
                raise Interrupted

        def run() -> None:
            check_cancelled()
            order.run(check_cancelled)

        with using_cores(self._cores if order.label == FINISHING else 1):
            self._guarded(run)
        with self._wake:
            self._abandoned.discard(self._orders.popleft())
        self._changed()

    def _yield_to_orders(self, job: Job) -> None:
        give_way()
        with self._wake:
            hurried = any(not order.label or order in self._abandoned for order in self._orders)
            if self._closed or hurried or (self._orders and job.urgency is not Urgency.DIAGNOSIS):
                raise Interrupted

    def _next_job(self) -> tuple[SessionState, Job] | None:
        state, jobs = self._state(), list[Job]()
        self._guarded(lambda: jobs.extend(self.pending(state)[1]))
        return (state, jobs[0]) if jobs else None

    def _do(self, state: SessionState, job: Job, interrupt: Callable[[Job], None]) -> None:
        def check_cancelled() -> None:
            nonlocal state
            interrupt(job)
            if (latest := self._state()) is not state:
                wanted = gather(latest)[1] if latest.cache is state.cache else []
                # A diagnosis that is still wanted is not thrown away just to draw another layer first.
                if not any(
                    other.key == job.key for other in (wanted[:1] if job.urgency is Urgency.EXTRA else wanted)
                ):
                    raise Interrupted
                state = latest

        if self._guarded(lambda: job.run(state.cache.watched(check_cancelled))):
            last, tried = self._tried
            self._tried = state, (tried if last is state else set()) | {job.key}
            self._changed()

    def _guarded(self, run: Callable[[], object]) -> bool:
        return guarded(run, self._complain)
