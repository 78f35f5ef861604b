"""A real classroom on loopback, in the test's own process, so that its limits can be small."""

import asyncio
import functools
from contextlib import asynccontextmanager

from tornado.netutil import bind_sockets

from tests.random_problems import QUICK, worked_example
from tests.students import Student, run_apart
from zonoscope.app.quotas.limits import Limits
from zonoscope.app.server.classroom.room import Classroom
from zonoscope.app.server.site import Site
from zonoscope.app.session.history import Moment
from zonoscope.app.shell.store import StoreStart
from zonoscope.engine.proofs.tree import ProofTree


def scenario(test):
    """Lets pytest run a coroutine."""
    return functools.wraps(test)(lambda **fixtures: run_apart(test(**fixtures)))


class Room:
    def __init__(self, site, port):
        self.site, self.policy, self.port = site, site.policy, port
        self.url = f"http://127.0.0.1:{port}/?token={site.policy.token}"

    async def student(self):
        return await Student(self.url).enter()

    async def screen(self):
        """The first tab of a new visitor."""
        return await (await self.student()).open()

    def tab(self, screen):
        return next(
            filter(None, (visitor.get(screen.key) for visitor in self.policy._visitors.values())), None
        )


@asynccontextmanager
async def classroom(start=None, **limits):
    """`start` has fields of StoreStart."""
    sockets = bind_sockets(0, "127.0.0.1")
    port, moment = sockets[0].getsockname()[1], Moment.at_end(ProofTree(worked_example(), QUICK))
    policy = Classroom(StoreStart(moment, **start or {}), ["127.0.0.1", "class.test"], port, Limits(**limits))
    async with (site := Site(policy)).serving(sockets):
        yield Room(site, port)


async def eventually(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)
