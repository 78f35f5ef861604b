"""Challenges and their hidden hints, by the page's own requests."""

from dataclasses import replace

import pytest

from tests.app.tabs import Driver
from tests.challenges import FIRST, LEAKS, OPINION, POTHOLE, SHIPPED, decisions, solution
from tests.engine.traces.examples import QUICK, sample
from zonoscope.app.session.actions import handle
from zonoscope.app.shell.downloads import DOWNLOADS
from zonoscope.engine.challenges.grading import grade
from zonoscope.engine.traces import read_trace, trace_bytes
from zonoscope.views.debug.models.node import HiddenHints


@pytest.fixture
def page():
    with Driver(sample("worked-example"), QUICK) as driver:
        yield driver


def card(page):
    return page.text("debug-guide")


def make(page, made):
    handle(page.store, "select_node", [made.node])
    page("select_neuron", *made.fix.neurons[0])("apply")


def handed_in(page, name):
    return grade(SHIPPED[name], read_trace(DOWNLOADS["trace"](page.store).data).trace)


def test_every_shipped_challenge_is_solved_at_par(page):
    for name, challenge in SHIPPED.items():
        page("start_challenge", name)
        for made in decisions(solution(name).trace):
            assert page.snapshot.verdict == "unknown" and made.node in page.snapshot.open_nodes
            make(page, made)
        assert f"✓ {'Proved' if challenge.goal == 'prove' else 'Found'} at par" in card(page)
        handed = handed_in(page, name)
        assert (handed.credit, handed.fixes, handed.made_by) == (True, challenge.par, ("student",))
    assert page.store.learning.best == {name: challenge.par for name, challenge in SHIPPED.items()}
    assert page.notices == []


def test_hiding_keeps_back_what_it_says_and_leaves_nothing_waiting(page):
    def shown():
        return " ".join(map(page.text, page.html))

    def hidden(level):
        page.store.debug.update(lambda view: replace(view, hidden=level))
        return page("advise")("show_picker", 1).store.gather()

    scene = hidden(HiddenHints.DIAGNOSIS)
    assert (scene.diagnosis, scene.ranking, scene.fix, scene.advice) == (None,) * 4
    assert not scene.previews and scene.thumbnails[0].unsafe is None and not scene.thumbnails[0].territories
    assert not any(word in shown() for word in ("critical", "root cause", "unsafe", "witness", "challenge"))
    assert [tuple(each.fix.neurons[0]) for each in scene.listed] == [(1, 0), (3, 1), (0, 0), (0, 1)]

    scene = hidden(HiddenHints.RANKING)
    assert "a₂ is the critical abstraction" in shown() and (scene.ranking, scene.fix) == (None, None)
    page("next_candidate", 1)
    assert not page.store.gather().previews and "costs the margin" not in shown()
    assert not any("spinner" in markup or ">…<" in markup for markup in page.html.values())
    assert page("apply").snapshot.verdict == "unsat"
    assert page("back").store.gather().fix is None  # The recorded fix is not given away either.


def test_the_interval_overlay_does_not_shade_the_counterexamples(page):
    legend = page("start_challenge", POTHOLE)("select_layer", 0)("toggle_intervals").text("projection-legend")
    assert "intervals" in legend and "violation" not in legend


def test_two_hints_show_the_critical_abstraction_and_then_the_ranking(page):
    page("start_challenge", OPINION)
    assert "critical" not in page.text("why")
    assert "a₄ is the critical" in page("take_hint").text("why") and "influence" not in page.text("decision")
    assert "influence" in page("take_hint")("take_hint").text("decision")
    assert "critical" not in page("restart_challenge").text("why")


def test_the_page_keeps_to_the_moves_and_says_when_a_strategy_has_not(page):
    page("start_challenge", OPINION)("tighten")("select_neuron", 0, 0)("apply")
    assert page.snapshot.fixes == 0 and "Tighten" not in page.text("decision")
    assert [notice.split(",")[0] for notice in page.notices] == [
        "that fix tightens",
        "that fix bisects an input",
    ]
    page("set_k", 2)("run")
    assert page.snapshot.verdict == "unsat" and not handed_in(page, OPINION).credit
    assert "no credit: fix 1 splits 2 neurons at once" in card(page) and "✓" not in card(page)
    page("set_k", 1)("start_challenge", LEAKS)("select_neuron", 1, 5)("apply")("run")
    assert "Proved 2 over par" in card(page) and "surgeon made some of the fixes" in card(page)
    assert page.store.learning.best == {}


def test_an_input_is_tried_by_hand(page):
    page("start_challenge", POTHOLE)("take_hint")("take_hint")("drag_input", 0, 1)
    outputs = SHIPPED[POTHOLE].problem.network.original([-1, 1])
    assert f"margin {outputs[0] - outputs[1] - 1:.2f}" in card(page) and page.snapshot.verdict == "unknown"
    page("slide_input", 2, 0.5)("drag_input", "x", 0)
    assert len(page.notices) == 2

    page("slide_input", 0, 0.675)("slide_input", 1, 0.6)
    assert page.snapshot.refutation.counterexample.inputs == pytest.approx([0.35, 0.2])
    assert "Found by hand" in card(page) and handed_in(page, POTHOLE)[::4] == (True, ("student",))

    page("undo")("step")
    assert "Found by an attack" in card(page) and handed_in(page, POTHOLE).made_by == ("attack",)
    assert page("undo").snapshot.verdict == "unknown"
    assert not page("redo")("restart_challenge").snapshot.trace.bookmarks


def test_an_attempt_outlasts_undo_other_problems_and_leaving(page):
    page("start_challenge", POTHOLE)("open_sample", "worked-example", {})
    assert "Another problem is open" in card(page) and "critical" in page.text("why")
    assert page("undo").snapshot.verdict == "unknown" and "critical" not in page.text("why")

    make(page, decisions(solution(POTHOLE).trace)[0])
    page("open_sample", "worked-example", {})
    assert page("start_challenge", POTHOLE).snapshot.fixes == 1
    assert page("start_challenge", LEAKS)("start_challenge", POTHOLE).snapshot.fixes == 1
    page("show_page", "debug")("select_node", 0)
    assert page.snapshot.trace.problem.name == "Worked example" and card(page) == ""
    page("start_challenge", POTHOLE)
    assert (page.snapshot.fixes, page.snapshot.verdict) == (1, "unknown")
    assert page("restart_challenge").snapshot.fixes == 0 and page("undo").snapshot.fixes == 1

    page("start_challenge", "gone")
    assert "no challenge 'gone'" in page.notices[-1] and page.store.learning.guide.link() == {
        "challenge": POTHOLE
    }


def test_a_saved_attempt_goes_on_with_hints_hidden_and_counts_once_it_is_checked(page):
    second = decisions(solution(OPINION).trace)[1]
    page("start_challenge", OPINION).drop(("mine.zono", trace_bytes(solution(OPINION).trace.prefix(1))))
    assert page.snapshot.fixes == 1 and "critical" not in page.text("why")
    make(page, second)
    assert "press Check" in card(page) and page.store.learning.best == {}
    page("check")
    assert "Proved at par" in card(page) and page.store.learning.best == {OPINION: 2}


def test_tabs_do_not_share_an_attempt(page):
    make(page("start_challenge", FIRST), decisions(solution(FIRST).trace)[0])
    with Driver(sample("worked-example"), QUICK) as other:
        assert other("start_challenge", FIRST).snapshot.fixes == 0 and other.store.learning.best == {}


def test_a_bookmark_removed_after_check_stays_removed_on_undo(page):
    page("step")("bookmark", 1, {"note": "goes"})("bookmark", 2, {"note": "stays"})("check")
    assert page("remove_bookmark", 1)("undo").snapshot.trace.bookmarks == {2: "stays"}
    assert page("redo").snapshot.trace.bookmarks == {2: "stays"}
