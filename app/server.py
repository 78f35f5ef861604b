"""Serves the debugger on this machine's loopback address."""

import asyncio
import socket
import threading
import webbrowser
from contextlib import suppress
from dataclasses import replace

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from ..engine.debugging.options import Tactic
from ..engine.debugging.trace import Trace
from ..engine.errors import InputError
from ..sample_models.catalogue import SAMPLES
from .compare.files import CompareStart
from .tiler.state import TilerStart
from .web.site import Site
from .web.tabs import Tabs
from .workbench.history import Moment, SampleChoice

__all__ = ["SampleChoice", "TilerStart", "serve", "serve_compare", "serve_tiler"]

_ADDRESS = "127.0.0.1"
_USUAL_PORT = 8642


def serve(
    trace: Trace,
    tactic: Tactic,
    *,
    sample: SampleChoice | None = None,
    unchecked: bool = False,
    port: int | None = None,
    browser: bool = True,
) -> None:
    """Print the page's address and serve it until Ctrl-C. Each tab starts from its own copy of `trace`."""
    opening = replace(Moment.at_end(trace, sample), unchecked=unchecked)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(Tabs(opening, tactic), _listen(port), browser))


def serve_tiler(start: TilerStart, *, port: int | None = None, browser: bool = True) -> None:
    """The same, with each tab opening on the Tiler page."""
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(Tabs(_first_sample(), Tactic(), start), _listen(port), browser))


def serve_compare(
    start: CompareStart, tactic: Tactic, *, port: int | None = None, browser: bool = True
) -> None:
    """The same, with each tab opening on the Compare page. The Debug page has the first run, if any."""
    runs = start.runs
    opening = replace(Moment.at_end(runs[0].stage.trace), unchecked=True) if runs else _first_sample()
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(Tabs(opening, tactic, compare=start), _listen(port), browser))


def _first_sample() -> Moment:
    sample = SAMPLES[0]
    return Moment.at_end(Trace(sample.problem()), SampleChoice(sample.name, sample.digit, sample.radius))


def _listen(port: int | None) -> list[socket.socket]:
    """The usual port comes first, so that a page left open finds a restarted server."""
    try:
        return bind_sockets(_USUAL_PORT if port is None else port, _ADDRESS)
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(
            f"port {port} cannot be used ({error.strerror}): choose another with --port"
        ) from None


async def _serve(tabs: Tabs, sockets: list[socket.socket], browser: bool) -> None:
    server = HTTPServer(Site(tabs))
    server.add_sockets(sockets)
    url = f"http://{_ADDRESS}:{sockets[0].getsockname()[1]}/"
    print(url, flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    try:
        while True:
            await asyncio.sleep(0.5)  # Windows delivers Ctrl-C only when the loop wakes.
    finally:
        server.stop()
        tabs.close()
