"""What a report keeps of a result that is too large for it, how it steps, and how a tab makes one."""

import base64
import gzip
import json
import math
import re
import threading
import time

import pytest

from tests.app.tabs import Driver, proved
from tests.engine.traces.examples import QUICK, sample
from tests.tilings import finish
from zonoscope.app.export.exporter import Exporter, ExportQueue, export_bar
from zonoscope.app.export.paths import keep, last_leaf, steps
from zonoscope.app.export.progress import Progress
from zonoscope.app.export.tiler_report import tiler_report
from zonoscope.app.export.trace_report import trace_report
from zonoscope.app.pages.tiler.state import TilerState
from zonoscope.app.session import emptiness
from zonoscope.app.session.actions import handle
from zonoscope.app.session.history import Moment
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.errors import InputError, Interrupted
from zonoscope.engine.proofs.fixes import Split, Tighten
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.tiler.plan import Plan
from zonoscope.sample_models.catalogue import SAMPLES
from zonoscope.sample_models.scenes import SCENES, shipped_network


def unpacked(text):
    return json.loads(gzip.decompress(base64.b64decode(re.search('gzip">([^<]*)', text)[1])))


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def snapshot():
    """Node k < 31 has the children 2k + 1 and 2k + 2, and 62 has 63 and 64. The worst leaf is 40."""
    trace = ProofTree(SAMPLES[0].problem())
    trace.examine_root(Outcome((-9.0,), 1.0))
    for node in (*range(31), 62):
        first = len(trace.bound)
        children = [
            Outcome((-2.0 if child in (1, 4, 9, 19, 40) else -1.0,), 1.0) for child in (first, first + 1)
        ]
        trace.divide(node, Split(0, 0, 0.0), Tactic().author(), 0, 0.0, children)
    return TreeSnapshot.latest(trace)


def test_the_paths_to_the_worst_the_deepest_and_a_bookmark_come_before_other_nodes(snapshot):
    snapshot.trace.bookmarks = {8: "look", 999: "undone"}
    kept = keep(snapshot, 15)
    assert kept.landmarks == [(40, "worst open", ""), (8, "bookmark", "look"), (63, "deepest", "")]
    assert set(kept.nodes) == {0, 1, 4, 9, 19, 40} | {3, 8} | {2, 6, 14, 30, 62, 63} | {5}
    assert kept.gaps == 0
    assert keep(snapshot, 100).nodes == list(range(65))


def test_a_path_that_does_not_fit_loses_its_middle(snapshot):
    kept = keep(snapshot, 4)
    assert (kept.nodes, kept.gaps) == ([0, 19, 40, 63], 8)


def test_a_map_of_too_many_tiles_keeps_the_worst_and_says_so():
    scene = SCENES["road"]
    tiling = finish(scene, shipped_network(scene), Plan((10.0, 20.0)))
    news = []
    text = tiler_report(TilerState.of("road", None, tiling), 30, news.append).decode()
    sheets = unpacked(text)["sheets"]
    total = sum(len(sheet["cards"]) for sheet in sheets)
    assert list(map(str, news)) == [f"0 of {total} tiles", f"{total} of {total} tiles"]
    assert " of 48 tiles, the worst in each part" in text
    for output, sheet in enumerate(sheets):
        worst, seen = (values[:, output].argmax() for values in (tiling.bound, tiling.sampled))
        assert len(sheet["cards"]) <= 15
        assert sheet["boxes"][sheet["worst"]] == [*tiling.low[worst], *tiling.high[worst]]
        assert [*tiling.low[seen], *tiling.high[seen]] in sheet["boxes"]


@pytest.mark.parametrize(
    ("last", "empty", "end"),
    [
        ((2.0, 1.0), (), 6),
        ((math.inf, 2.0), (5,), 6),
        ((2.0, 1.0), (6,), 5),
        ((math.inf, math.inf), (5, 6), 4),
        ((2.0, -1.0), (), 6),
        ((2.0, 1.0), range(7), None),
    ],
)
def test_the_steps_end_on_the_latest_leaf_that_is_not_empty(last, empty, end):
    trace = ProofTree(SAMPLES[0].problem())
    trace.examine_root(Outcome((-9.0,), 1.0))
    for node, bounds in ((0, (-1.0, -1.0)), (2, (3.0, 0.5)), (1, last)):
        trace.divide(
            node, Split(0, 0, 0.0), Tactic().author(), 0, 0.0, [Outcome((it,), 1.0) for it in bounds]
        )
    snapshot = TreeSnapshot.latest(trace)
    assert last_leaf(snapshot, empty.__contains__) == end
    assert steps(snapshot, keep(snapshot, 7, end).nodes, end) == [0, 2, 1, end][: 4 if end else 3]
    assert end is None or keep(snapshot, 1, end).nodes == [end]


@pytest.mark.parametrize(("last", "end"), [(1.0, 2), (-1.0, 3)])
def test_a_proof_ends_on_a_leaf_with_a_real_input_and_an_open_run_on_its_worst(monkeypatch, last, end):
    """Below a tightening, node 3 has abstractions that are not empty, but no input is found in it."""
    trace, author = ProofTree(sample("worked-example")), Tactic().author()
    trace.examine_root(Outcome((-9.0,), 2.0))
    trace.divide(0, Tighten(), author, 0, 0.0, [Outcome((-2.0,), 2.0)])
    neuron = min(trace.problem.network.activations), 0
    trace.divide(1, Split(*neuron, 0.0), author, 0, 0.0, [Outcome((2.0,), 2.0), Outcome((last,), 2.0)])
    monkeypatch.setattr(emptiness, "executions", lambda _, sub, __: ([0] * (sub != trace.subproblem(3)),))
    assert unpacked(trace_report(Moment.at_end(trace), Tactic()).decode())["steps"] == [0, 1, end]


def test_no_step_of_a_report_goes_back_in_time():
    trace, news = verify(sample("worked-example"), Options(Tactic("gradient"), QUICK, max_fixes=3)).trace, []
    data = unpacked(trace_report(Moment.at_end(trace), Tactic(), None, news.append).decode())
    sheets = [data["sheets"][str(node)] for node in data["steps"]]
    times = [re.search(r"\w+ fix \d+", sheet["timeline"]["html"]["timeline-heading"])[0] for sheet in sheets]
    assert times == ["before fix 1", "before fix 2", "before fix 3", "after fix 3"]
    assert [sheet["step"] for sheet in sheets] == [*data["steps"][1:], None]
    assert [sheet["back"] for sheet in sheets] == [None, *data["steps"][:-1]]
    assert news == [Progress(done, 7, "sub-problem") for done in range(8)]


def test_a_report_is_cancelled_inside_a_sub_problem():
    trace, news, checks = (
        verify(sample("worked-example"), Options(Tactic("deepz"))).trace,
        [],
        iter(range(30)),
    )

    def check_cancelled():
        if next(checks, None) is None:
            raise Interrupted

    with pytest.raises(Interrupted):
        trace_report(Moment.at_end(trace), Tactic(), None, news.append, check_cancelled)
    assert news == [Progress(0, 1, "sub-problem")]


def endless(follow, check_cancelled):
    follow(Progress(3, 12, "sub-problem"))
    soon(check_cancelled)


def test_an_export_shows_its_progress_leaves_the_page_usable_and_is_cancelled():
    with Driver(proved()) as page:
        tab, exporter = page.store, page.store.exporter
        exporter.start("Slow", endless)
        soon(lambda: page.look() and "3 of 12 sub-problems" in page.text("export"))
        for request in (["select_layer", 0], ["export"]):
            handle(tab, request[0], request[1:])
        view = tab.debug.state
        assert page.look() and view.selection.layer == 0 and DOWNLOADS["trace"](tab).data
        assert page("cancel_export").html["export"] == "" and tab.debug.state is view
        assert page.notices == ["A report is being made. Wait for it, or cancel it."]

        handle(tab, "export", [])
        soon(lambda: not exporter.busy)
        told = {"download": "report"}
        assert [told in tab.messages() for _ in range(2)] == [True, False]
        tab.display = "another"  # A page that was away is told again.
        assert told in tab.messages() and DOWNLOADS["report"](tab).name == "proved.html"
        with pytest.raises(InputError, match="no report is ready"):
            DOWNLOADS["report"](tab)
        exporter.start("Slow", endless)
    assert not exporter.busy


def test_reports_that_share_a_queue_wait_their_turn_and_can_give_it_up():
    queue, began = ExportQueue(), threading.Event()
    first, second, third = (Exporter(queue, lambda: None, pytest.fail) for _ in range(3))
    first.start("a", lambda *given: began.set() or endless(*given))
    began.wait(30)
    second.start("b", endless)
    soon(lambda: second.under_way.ahead == 1)
    third.start("c", lambda *_: b"file")
    soon(lambda: "waiting for 2 other reports" in "".join(map(str, export_bar(third.under_way))))
    second.cancel()
    soon(lambda: third.under_way.ahead == 1)
    first.cancel()
    soon(lambda: third.ready)
    assert third.collect() == ("c", b"file")
