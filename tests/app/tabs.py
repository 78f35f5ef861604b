"""A tab without a server or a browser."""

import html
import re
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.onnx_models import model
from zonoscope.app.page.pages import Page
from zonoscope.app.recovery import Recovery
from zonoscope.app.requests import handle
from zonoscope.app.tab import TabStart
from zonoscope.app.tiler.state import TilerStart
from zonoscope.app.web.tabs import Tabs
from zonoscope.app.workbench.history import Moment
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
        start = TabStart(moment, tactic or Tactic(), page, tiler or TilerStart(), course=course)
        _, self.tab = Tabs(start, recovery).connect("", False, lambda: None)
        self.html, self.plots, self.notices = {}, {}, []
        self.settle()

    def __call__(self, name, *arguments):
        handle(self.tab, name, arguments)
        return self.settle()

    def drop(self, *files):
        """Paths, or pairs of a name and its bytes."""
        pairs = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
        for name, data in pairs:
            self.tab.uploads.admit(name, len(data)).write_bytes(data)
        return self("take_files", *(name for name, _ in pairs))

    def look(self):
        """Take in the news, and say whether more is coming."""
        news = self.tab.news()
        self.html |= news["html"]
        self.plots |= news["plots"]
        self.notices += [news["notice"]["text"]] if news.get("notice") else []
        assert not any("has a bug" in notice for notice in self.notices)
        return news["busy"]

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
        return self.tab.bench.view.snapshot

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tab.close(wait=10)
        self._home.cleanup()
