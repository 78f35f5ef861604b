"""SIGTERM, which Slurm and Docker send, and a closed terminal stop a command as Ctrl-C does."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
_ECHO_SECONDS = 2.0
"""A wrapper such as `timeout` sends its signal twice, and the second must not end the saving."""


@contextmanager
def stopping_as_on_ctrl_c() -> Iterator[list[int]]:
    """Gives the signals that have come. One that is ignored, as under nohup, stays so."""
    received: list[int] = []
    last = -math.inf

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal last
        if time.monotonic() > last + _ECHO_SECONDS:
            last = time.monotonic()
            received.append(number)
            on_ctrl_c = signal.getsignal(signal.SIGINT)  # asyncio has its own, and a background job has none.
            (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)

    with ExitStack() as stack:
        for number in _STOPS:
            if signal.getsignal(number) == signal.SIG_DFL:
                stack.enter_context(_handling(number, stop))
        yield received


@contextmanager
def finishing() -> Iterator[None]:
    """For the writing that ends a command. The first request to stop waits for it, and a second does not."""

    def wait(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with _handling(signal.SIGINT, wait):
        yield


@contextmanager
def _handling(number: int, handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Python gives signals to the main thread alone."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)
