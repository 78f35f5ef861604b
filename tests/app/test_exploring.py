"""Finding one's way around a trace: the overview, folds, jumps and bookmarks."""

import re

import pytest

from tests.app.tabs import Driver
from tests.engine.traces.examples import QUICK, sample, two_boxes
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.search.options import Tactic
from zonoscope.views.debug.overview.choices import Colouring, Panel


@pytest.fixture
def driver():
    """The worked example after three of the four bisections that prove it."""
    with Driver(sample("worked-example"), QUICK, Tactic("gradient")) as running:
        yield running("step")("step")("step")


def selected(driver):
    return driver.store.debug.state.selection.node


def test_jumps_and_folds(driver):
    snapshot, (worst,) = driver.snapshot, driver.snapshot.open_nodes
    assert selected(driver("go_to_number", {"node": "0"})("jump", "worst")) == worst
    assert selected(driver("jump", "parent")) == snapshot.trace.parent(worst)
    assert selected(driver("jump", "branch")) == worst
    assert (
        snapshot.trace.parent(selected(driver("next_sibling", 1))) == snapshot.trace.parent(worst)
        and selected(driver) != worst
    )
    assert len(snapshot.trace.path(selected(driver("jump", "deepest")))) == max(
        len(snapshot.trace.path(k)) for k in range(7)
    )
    assert selected(driver("fold", 0)) == 0 and driver.text("tree") == "▸root+6"
    assert driver("fold").html["tree"].count("select_node") == 7
    assert "No counterexample" in driver("jump", "counterexample").notices[-1]
    assert "from 0 to 6" in driver("go_to_number", {"node": "7"}).notices[-1]
    cuts = [d for d in map(snapshot.trace.decision, range(3)) if d.fix.neurons == ((0, 0),)]
    driver("show_places")("show_fixes_number", {"layer": "0", "position": "0"})
    assert re.findall(r"go_to&#34;,(\d+)", driver.html["dialog"]) == [str(d.node) for d in cuts] != []


def test_clicks_in_the_pictures_select_what_is_there(driver):
    trace = driver.snapshot.trace
    driver("show_panel", "Overview")
    assert [selected(driver("select_in_icicle", *at)) for at in ((0.5, 0), (0.01, 0.4), (0.99, 0.4))] == [
        0,
        1,
        2,
    ]
    inner = trace.decision(1).node
    assert f"sub-problem {inner}" in driver("select_node", inner)("zoom", "in").text("graph-heading")
    assert selected(driver("select_in_icicle", 0.01, 0)) == inner
    driver("zoom", "out")("show_panel", "Input space")
    for across, point in ((0, [-0.9, 0.7]), (1, [0.7, -0.9])):
        driver("map_input", 0, across)("select_in_map", True, 0.05, 0.15)
        lower, upper = trace.subproblem(selected(driver)).box(trace.problem.property)
        assert all(low <= x <= high for low, x, high in zip(lower, point, upper, strict=True))
    assert "bisect3" in driver("show_panel", "Profile").text("graph")
    assert "bisect4" in driver("run").text("graph")


@pytest.mark.parametrize("problem", [two_boxes, lambda: sample("classifier-counterexample")])
def test_every_panel_draws_before_and_after_a_run(problem):
    with Driver(problem(), QUICK) as driver:
        for request in ("stop", "step"):
            driver(request)
            for panel in Panel:
                assert driver("show_panel", panel.value).text("graph")
            for colouring in Colouring:
                assert "<path" in driver("show_panel", "Overview")("colour_by", colouring.value).html["graph"]
        assert ("✕" in driver.text("graph")) == bool(driver.snapshot.refutation)


def test_bookmarks_outlast_undo_saving_checking_and_recovery(driver):
    def marks():
        return driver.store.debug.state.moment.trace.bookmarks

    driver("bookmark", 6, {"note": "<i>last</i>"})("select_node", 6)
    assert "★ <i>last</i>" in driver.text("tree-tools") and "★" in driver.text("tree")
    assert "limit is 500" in driver("bookmark", 6, {"note": "x" * 501}).notices[-1]
    (kept,) = driver.store.recovery.kept()
    assert driver.store.recovery.read(kept).trace.bookmarks == {6: "<i>last</i>"}

    # Another fix at the root makes other sub-problems with the same numbers.
    driver("scrub", 0)("set_strategy", "surgeon")("step")("bookmark", 0, {"note": "root"})("bookmark", 1, {})
    assert marks() == {0: "root", 1: ""}
    driver("undo")
    assert marks() == {0: "root", 6: "<i>last</i>"}
    driver("remove_bookmark", 0).drop(tuple(DOWNLOADS["trace"](driver.store)))("check")
    assert driver.notices[-1].startswith("Checked") and marks() == {6: "<i>last</i>"}
