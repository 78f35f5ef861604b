"""A store and its views, without a server or a browser."""

import html
import re
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.onnx_models import model
from zonoscope.app.pages.tiler.state import TilerStart
from zonoscope.app.server.registry import StoreRegistry
from zonoscope.app.session.actions import handle
from zonoscope.app.session.history import Moment
from zonoscope.app.session.pages import Page
from zonoscope.app.session.recovery import Recovery
from zonoscope.app.shell.frame import app_views
from zonoscope.app.shell.store import StoreStart
from zonoscope.engine.domains.deepz import DEEPZ
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.forms.ranges import ranges_problem
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Tactic


@cache
def proved():
    """A problem that leaves the Debug page next to nothing to work out, for a test that is about another."""
    return ranges_problem(read_onnx(model("y = Identity(x)", x=(1, 1))), [(1, 2)], "y0 > 0", "proved")


class Driver:
    def __init__(self, problem, search=None, tactic=None, home=None, tiler=None, course=None, domain=DEEPZ):
        """A second one with the same `home` is a tab of a restarted server."""
        self._home = tempfile.TemporaryDirectory()
        recovery = Recovery(home or Path(self._home.name))
        moment = Moment.at_end(ProofTree(problem, search, domain))
        page = Page.TILER if tiler else Page.LEARN if course else Page.DEBUG
        start = StoreStart(moment, tactic or Tactic(), page, tiler or TilerStart(), course=course)
        _, self.store = StoreRegistry(start, recovery).connect("", False, lambda: None)
        self.html, self.plots, self.notices, self.messages = {}, {}, [], []
        self._views = app_views(self.store)
        self.settle()

    def __call__(self, name, *arguments):
        handle(self.store, name, arguments)
        return self.settle()

    def drop(self, *files):
        """Paths, or pairs of a name and its bytes."""
        pairs = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
        for name, data in pairs:
            self.store.uploads.admit(name, len(data)).write_bytes(data)
        return self("take_files", *(name for name, _ in pairs))

    def look(self):
        """Draw every view of the page, and say whether more is coming."""
        store = self.store
        store.changed()
        store.publish()
        for view in self._views:
            if view.page in (None, store.shown_page):
                parts = view.draw()
                self.html |= parts.html
                self.plots |= parts.packed()["plots"]
        self.messages += (told := store.messages())
        self.notices += [message["notice"]["text"] for message in told if message.get("notice")]
        assert not any("has a bug" in notice for notice in self.notices)
        return store.busy

    @property
    def address(self):
        self.look()
        return self.store.address

    def settle(self):
        deadline = time.monotonic() + 100
        while self.look():
            assert time.monotonic() < deadline, "the tab never comes to rest"
            time.sleep(0.01)
        return self

    def text(self, part):
        return html.unescape(re.sub(r"<[^>]*>", "", self.html[part]))

    @property
    def snapshot(self):
        return self.store.debug.state.snapshot

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.store.close(wait=10)
        self._home.cleanup()
