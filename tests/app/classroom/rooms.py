"""A real classroom on loopback, in the test's own process, so that its limits can be small."""

import asyncio
import functools
from contextlib import asynccontextmanager

from tornado.netutil import bind_sockets

from tests.random_problems import QUICK, worked_example
from tests.students import Student, run_apart
from zonoscope.app.classroom.room import Classroom
from zonoscope.app.quotas.limits import Limits
from zonoscope.app.tab import TabStart
from zonoscope.app.web.site import Site
from zonoscope.app.workbench.history import Moment
from zonoscope.engine.proofs.tree import ProofTree


def scenario(test):
    """Lets pytest run a coroutine."""
    return functools.wraps(test)(lambda **fixtures: run_apart(test(**fixtures)))


class Room:
    def __init__(self, door, port):
        self.door, self.port = door, port
        self.url = f"http://127.0.0.1:{port}/?token={door.token}"

    async def student(self):
        return await Student(self.url).enter()

    async def screen(self):
        """The first tab of a new visitor."""
        return await (await self.student()).open()

    def tab(self, screen):
        return next(filter(None, (visitor.get(screen.key) for visitor in self.door._visitors.values())), None)


@asynccontextmanager
async def classroom(start=None, **limits):
    """`start` has fields of TabStart."""
    sockets = bind_sockets(0, "127.0.0.1")
    port, moment = sockets[0].getsockname()[1], Moment.at_end(ProofTree(worked_example(), QUICK))
    door = Classroom(TabStart(moment, **start or {}), ["127.0.0.1", "class.test"], port, Limits(**limits))
    server = Site(door).server()
    server.add_sockets(sockets)
    try:
        yield Room(door, port)
    finally:
        server.stop()
        door.close()
        await server.close_all_connections()


async def eventually(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)
