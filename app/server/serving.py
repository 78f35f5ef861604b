"""Serves the debugger: to one person on this machine's loopback address, or to a class behind a token."""

import asyncio
import errno
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress

from tornado.netutil import bind_sockets

from ...engine.errors import InputError
from ...engine.kernels.warming import warm_up
from ..learn.course import shipped_course
from ..quotas.limits import Limits
from ..quotas.memory import prepare_memory
from ..session.recovery import Recovery
from ..shell.store import StoreStart
from .classroom.names import host_name, own_names
from .classroom.room import Classroom
from .page import page_markup
from .policy import AccessPolicy, OwnMachine
from .registry import StoreRegistry
from .site import Site

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8642
_SWITCH_SECONDS = 0.001
"""How long the server's own thread waits for the interpreter behind work that never lets go of it."""


def serve(
    start: StoreStart,
    *,
    host: str | None = None,
    further: Sequence[str] = (),
    port: int | None = None,
    browser: bool = True,
) -> None:
    """Print the page's address and serve it until Ctrl-C. Each tab begins with its own copy of `start`.

    With `host` it is a classroom on that address, which also answers to the names in `further`.
    """
    policy: AccessPolicy
    with suppress(KeyboardInterrupt):
        if host is None:
            sockets = _listen(_LOOPBACK, port)
            policy, url = (
                OwnMachine(StoreRegistry(start, Recovery())),
                f"http://{_LOOPBACK}:{_port(sockets)}/",
            )
        else:
            host, further = host_name(host, "--host"), [host_name(name, "--allow-host") for name in further]
            sockets = _listen(host.strip("[]"), port)
            names = own_names(host, [each.getsockname()[0] for each in sockets], further)
            _prepare_for_class(names)
            policy = Classroom(start, names, _port(sockets), Limits())
            url = f"http://{names[0]}:{_port(sockets)}/?token={policy.token}"
        asyncio.run(_serve(policy, sockets, url, browser))


def _prepare_for_class(names: Sequence[str]) -> None:
    """What would hold up everybody at its first use is done before anybody comes."""
    print("Preparing the classroom. The first start on a machine compiles.", file=sys.stderr, flush=True)
    warm_up()
    page_markup()
    shipped_course()
    prepare_memory()
    sys.setswitchinterval(_SWITCH_SECONDS)
    print(f"It answers to {', '.join(names)}. Give your class this whole link:", file=sys.stderr, flush=True)


def _port(sockets: Sequence[socket.socket]) -> int:
    return int(sockets[0].getsockname()[1])


def _listen(address: str, port: int | None) -> list[socket.socket]:
    """The usual port comes first, so that a page left open finds a restarted server."""
    try:
        sockets = bind_sockets(_USUAL_PORT if port is None else port, address)
    except (OSError, UnicodeError) as error:
        if isinstance(error, socket.gaierror | UnicodeError) or error.errno == errno.EADDRNOTAVAIL:
            sockets = []
        elif port is None:
            return _listen(address, 0)
        else:
            raise InputError(
                f"port {port} cannot be used ({error.strerror}): choose another with --port"
            ) from None
    if not sockets:
        raise InputError(f"{address} is not an address of this machine: 0.0.0.0 stands for all of them")
    return sockets


async def _serve(policy: AccessPolicy, sockets: list[socket.socket], url: str, browser: bool) -> None:
    async with Site(policy).serving(sockets):
        print(url, flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        while True:
            await asyncio.sleep(0.5)  # Windows delivers Ctrl-C only when the loop wakes.
