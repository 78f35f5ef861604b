"""What a person has done outlasts a search for the radius, a link, undo and a restart."""

import html
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.app.tabs import Driver, proved
from tests.challenges import POTHOLE
from tests.random_problems import QUICK, worked_example
from zonoscope.app.session.recovery import Recovery
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.forms.robustness import Preparation, Robustness
from zonoscope.engine.search.options import Tactic


def robustness():
    """Its first bound proves nothing at this radius, and is true."""
    network = worked_example().network
    return Robustness((0.0, 0.0), 1.0, 0, Preparation(pixel_range=None)).problem(network, "mine")


def request_of(page, part, name):
    """What the first such button sends."""
    sent = (json.loads(html.unescape(text)) for text in re.findall(r'data-click="([^"]*)"', page.html[part]))
    return next(request for request in sent if request[0] == name)


def test_a_search_for_the_radius_pushes_out_no_trace(tmp_path):
    with Driver(robustness(), QUICK, Tactic("gradient"), home=tmp_path) as page:
        page.store.recovery._most = 2
        own = [page("run").store.debug.state.moment.work]
        own.append(page("set_radius", "0.99")("step").store.debug.state.moment.work)
        assert page("set_radius", "0.98")("run").snapshot.fixes
        for radius in ("0.1", "0.2", "0.3"):
            page("set_radius", radius)
    kept = Recovery(tmp_path).kept()
    assert [each.work for each in kept][-2:] == own[::-1]
    assert [each.radius for each in kept] == [0.3, 0.2, 0.98, 0.99, 1]


def test_restoring_pushes_out_no_other_trace(tmp_path):
    with Driver(proved(), QUICK, home=tmp_path) as page:
        page.store.recovery._most = 2
        first = page("bookmark", 0, {}).store.debug.state.moment.work
        page("edit_property")("open_draft", {"conditions": "y0 > 0.5"})("bookmark", 0, {})
        for _ in range(2):
            page("restore", page.store.debug.state.moment.work)
    assert first in [kept.work for kept in Recovery(tmp_path).kept()]


def test_a_samples_link_offers_the_work_on_that_sample(tmp_path):
    with Driver(proved(), QUICK, home=tmp_path) as page:
        page("open_sample", "worked-example", {})("set_strategy", "gradient")("step")("step")
        link = page.address
        page("open_sample", "classifier-counterexample", {})("bookmark", 0, {})
    before = Recovery(tmp_path).kept()
    with Driver(proved(), QUICK, home=tmp_path) as page:
        assert "Worked example, 2 fixes" in page("follow_link", link).text("offer")
        assert page.snapshot.fixes and Recovery(tmp_path).kept() == before  # A link's fixes are not work.
        page(*request_of(page, "offer", "restore"))
        assert (page.snapshot.fixes, page.text("offer")) == (2, "")
        assert "sample=worked-example" in page.address


def test_the_link_of_ones_own_files_offers_their_kept_work(tmp_path):
    with Driver(robustness(), QUICK, home=tmp_path) as page:
        link = page("step").address
        DOWNLOADS["trace"](page.store)
    with Driver(proved(), QUICK, home=tmp_path) as page:
        assert page.text("offer") == ""
        assert "mine, radius 1, 1 fix" in page("follow_link", link).text("offer") and page.notices == []
        assert page("bookmark", 0, {}).text("offer") == ""


def test_work_kept_without_a_digest_opens_whole_and_in_its_challenge(tmp_path):
    """The folder holds an attempt with one fix and an input found by hand, as release 0.1.0 kept it."""
    shutil.copytree(Path(__file__).parent / "recovery-1", tmp_path, dirs_exist_ok=True)
    with Driver(proved(), QUICK, home=tmp_path) as page:
        assert "The pothole, 1 fix" in page.text("offer")
        page("start_challenge", POTHOLE)
        assert page.snapshot.fixes == 1 and "Found by hand" in page.text("debug-guide")
        assert "Found by hand" in page("remove_bookmark", 0).text("debug-guide")


@pytest.fixture
def marked(tmp_path):
    with Driver(worked_example(), QUICK, home=tmp_path) as page:
        yield page("step")("bookmark", 2, {"note": "<b>look</b>"})


def test_a_bookmark_comes_back_when_its_fix_is_made_again(marked):
    assert marked("undo")("step").snapshot.trace.bookmarks == {2: "<b>look</b>"}
    assert marked("remove_bookmark", 2)("undo")("redo").snapshot.trace.bookmarks == {}


def test_a_bookmark_follows_its_sub_problem_to_another_number():
    with Driver(worked_example(), QUICK) as page:

        def bisect(node):
            return page("select_node", node)("select_neuron", 0, 0)("apply")

        bisect(0), bisect(1), bisect(2)
        sub = page("bookmark", 5, {"note": "here"}).snapshot.trace.subproblem(5)
        page("undo")("undo")
        trace = bisect(2).snapshot.trace
        assert {trace.subproblem(node): note for node, note in trace.bookmarks.items()} == {sub: "here"}


def test_an_undone_bookmark_is_listed_saved_kept_and_brought_back(marked, tmp_path):
    marked("undo")
    assert "had 1 bookmark" in marked.notices[-1]
    marked("select_neuron", 0, 0)("apply")
    assert "<b>look</b>" in marked("show_places").text("dialog") and "<b>look" not in marked.html["dialog"]
    saved = DOWNLOADS["trace"](marked.store)
    (kept,) = Recovery(tmp_path).kept()
    for reopen in (lambda: marked.drop(saved), lambda: marked("restore", kept.work)):
        reopen()("show_places")
        marked(*request_of(marked, "dialog", "remake_detached"))
        assert marked.snapshot.trace.bookmarks == {marked.store.gather().node: "<b>look</b>"}
        assert marked.snapshot.verdict == "unsat" and "replaces 1 later fix" in marked.notices[-1]
    marked("undo")("show_places")
    marked(*request_of(marked, "dialog", "remove_detached"))
    assert "look" not in marked.text("dialog") and not marked("redo").snapshot.trace.bookmarks
