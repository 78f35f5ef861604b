import time
from dataclasses import replace

import pytest

from tests.app.tabs import Driver
from zonoscope.app.pages.compare.files import open_tables
from zonoscope.app.session.actions import handle
from zonoscope.app.session.pages import Page
from zonoscope.engine.forms.radius import find_radii
from zonoscope.engine.forms.robustness import Robustness
from zonoscope.engine.proofs.settings import Search
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.traces import read_trace, trace_bytes
from zonoscope.engine.traces.problems import fingerprint
from zonoscope.sample_models.catalogue import find_sample

PROBLEM, SEARCH = find_sample("worked-example").problem(), Search(steps=20)


def form(*strategies, fixes="", seconds=""):
    return {f"use {name}": "on" for name in strategies} | {"fixes": fixes, "seconds": seconds}


@pytest.fixture(scope="module")
def saved():
    plan = {name: Options(Tactic(name), SEARCH) for name in ("surgeon", "gradient")}
    return {name: trace_bytes(verify(PROBLEM, options), options) for name, options in plan.items()}


@pytest.fixture(scope="module")
def table(saved):
    first, second = (
        f"{read_trace(data).result.seconds:.3f},{fixes},[problem {fingerprint(data)}]"
        for data, fixes in zip(saved.values(), (1, 4), strict=True)
    )
    rows = f"<b>n</b>,p,unsat,{first}\nn,p,unsat,{second}\nn,gone,error,,,no such file\n"
    return f"network,property,result,seconds,fixes,message\n{rows}".encode()


@pytest.fixture
def tab():
    with Driver(PROBLEM, SEARCH) as driver:
        yield driver("show_page", "compare")


def runs(tab):
    return [(run.label, run.ending.verdict, run.snapshot.fixes) for run in tab.store.compare.comparison.runs]


def test_runs_keep_their_limits_and_open_as_copies(tab):
    tab("show_page", "debug")("set_k", 2)("show_page", "compare")
    tab("run_comparison", form("deepz", "gradient", "surgeon (k = 2)", fixes="2"))
    assert runs(tab) == [("deepz", "unknown", 0), ("gradient", "unknown", 2), ("surgeon (k = 2)", "unsat", 1)]
    assert all(words in tab.text("compare-difference") for words in ("width × gradient", "Split x₁,₀ at 0"))
    assert "No fix: deepz makes no fixes" in tab("choose_pair", 0, 0).text("compare-difference")
    assert "e−" not in tab.text("compare-results"), "gradient's bound is 0, less the allowance for rounding"

    view = tab("debug_run", 1, 2).store.debug.state
    assert (tab.store.page, view.selection.node, view.tactic.strategy) == (Page.DEBUG, 2, "gradient")
    assert not view.moment.unchecked
    assert tab("run").snapshot.fixes == 4
    assert tab.store.compare.comparison.runs[1].snapshot.trace.fixes == 2
    assert "surgeon (k = 2)" in tab("show_page", "compare").text("controls")


def test_a_bad_form_starts_nothing(tab):
    assert "at least one" in tab("run_comparison", form()).notices[-1]
    assert "the fix limit" in tab("run_comparison", form("surgeon", fixes="-1")).notices[-1]
    assert "the time limit" in tab("run_comparison", form("surgeon", seconds="-1")).notices[-1]
    assert tab.store.compare.comparison is None


def test_stop_keeps_the_fixes_so_far_and_starts_no_other_run():
    with Driver(find_sample("mnist-3x10").problem(), SEARCH) as tab:
        handle(tab("show_page", "compare").store, "run_comparison", [form("random", "gradient")])
        while not any(run.snapshot.fixes for run in tab.store.compare.comparison.runs):
            assert tab.look()
            time.sleep(0.05)
        assert "waiting" in tab.text("compare-results")
        ((label, verdict, fixes),) = runs(tab("stop"))
        assert (label, verdict, fixes > 0) == ("random", "unknown", True)
        assert "interrupted" in tab.text("compare-results")


def test_radii_are_those_of_the_command():
    robustness = Robustness((0.0, 0.0), 0.01, 0)
    network = find_sample("classifier").problem().network
    robustness = replace(robustness, label=robustness.predicted(network))
    problem = robustness.problem(network, "around 0")
    expected = find_radii(problem.network, robustness, Options(Tactic("gradient"), SEARCH, 2, None))
    with Driver(problem, SEARCH) as tab:
        tab("show_page", "compare")("run_comparison", form("gradient", fixes="2"))("compare_radii")
        shown = f"deepz✓ {expected.deepz:g}gradient✓ {expected.verified:g}attack✕ {expected.attacked:g}"
        assert shown in tab.text("compare-radii")


def test_saved_traces_are_compared_as_unchecked_claims(tab, saved):
    tab("show_page", "debug").drop(("a.zono", saved["surgeon"]), ("b.zono", saved["gradient"]))
    assert runs(tab) == [("a.zono", "unsat", 1), ("b.zono", "unsat", 4)]
    assert tab.text("compare-results").count("Verified, unchecked") == 2
    assert tab.html["compare-difference"].count('class="ranking"') == 2

    tab.drop(("c.zono", trace_bytes(ProofTree(find_sample("classifier").problem()))))
    assert "different problems, as their networks differ" in tab.notices[-1]
    assert len(runs(tab.drop(("again.zono", saved["surgeon"])))) == 3
    assert "the same fix in every sub-problem" in tab.text("compare-difference")
    assert tab("debug_run", 1).store.debug.state.moment.unchecked


def test_a_row_opens_its_dropped_trace_and_no_other(tab, saved, table):
    tab.drop(("results.csv", table), ("2.zono", saved["gradient"]))
    assert "<b>" not in tab.html["batch-rows"]
    assert "results.traces/1.zono, and drop that file here" in tab("debug_row", 1).notices[-1]
    assert "could not be run: no such file" in tab("debug_row", 3).notices[-1]
    assert "from another run" in tab.drop(("1.zono", saved["gradient"]))("debug_row", 1).notices[-1]
    assert "no row of results.csv" in tab.drop(("4.zono", saved["surgeon"])).notices[-1]
    assert tab.store.page is Page.COMPARE

    tab.drop(("other.csv", table), ("2.zono", saved["surgeon"]))
    assert len(tab.plots["cactus"]["sources"]["lines"]["xs"]) == 2
    assert tab("show_table", 0)("debug_row", 2).snapshot.fixes == 4
    assert (tab.store.page, tab.store.debug.state.moment.unchecked) == (Page.DEBUG, True)


def test_a_table_on_disk_finds_the_traces_beside_it(tmp_path, saved, table):
    (tmp_path / "first.try.csv").write_bytes(table)
    (tmp_path / "first.try.traces").mkdir()
    (tmp_path / "first.try.traces" / "2.zono").write_bytes(saved["gradient"])
    (opened,) = open_tables([tmp_path / "first.try.csv"], in_place=True)
    assert (opened.trace_file(1), opened.trace(2).trace.fixes) == (None, 4)
