"""Finish, Tighten and advice, in a tab without a browser."""

import re
import time

import numpy as np
import pytest

from tests import reference, verdicts
from tests.app.tabs import Driver
from tests.onnx_models import model
from tests.random_problems import (
    QUICK,
    for_seeds,
    laborious,
    random_fix,
    random_network,
    random_problem,
    shifted,
    with_many_inputs,
    worked_example,
)
from tests.shared_data import shared
from zonoscope.app.session.actions import handle
from zonoscope.app.session.history import Moment
from zonoscope.engine import Options, Tactic, Verdict, check, load_problem, verify
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Tighten
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.search.options import AUTO
from zonoscope.engine.search.refine import apply

BOTH_SHAPES = pytest.mark.parametrize("inputs", [3, 40], ids=["few inputs", "many inputs"])


@pytest.fixture(autouse=True)
def no_unasked_proofs(monkeypatch):
    """On networks this small the page would also prove each abstraction that is only likely safe."""
    monkeypatch.setattr("zonoscope.app.session.diagnosing.tiny", lambda _: False)


def fixes(trace):
    return [(trace.decision(k).node, trace.decision(k).fix) for k in range(trace.fixes)]


@BOTH_SHAPES
def test_finish_makes_the_run_of_the_command_line_and_its_nodes_show_their_bounds(inputs):
    problem = laborious(inputs)
    with Driver(problem, QUICK) as driver:
        trace = driver("finish").snapshot.trace
        assert fixes(trace) == fixes(verify(problem, Options(AUTO, QUICK)).trace)
        assert driver.store.debug.state.tactic == Tactic("surgeon")
        for number in (0, 1, trace.fixes // 2):
            decision = trace.decision(number)
            scene = driver("select_node", decision.node).store.gather()
            assert "made by auto" in driver.text("decision")
            assert scene.ranking.choice == decision.fix
            assert scene.listed or scene.listed_elsewhere
            assert scene.bound.value == pytest.approx(trace.bound[decision.node], abs=1e-4)
            assert scene.margin(scene.bound.value) in driver.text("waterfall")
        assert driver("undo").snapshot.fixes == 0


def test_a_person_stops_it_fixes_a_node_and_lets_it_go_on():
    with Driver(laborious(5, widths=(30, 30, 30), room=0.001), QUICK) as driver:
        debug = driver.store.debug
        driver.store.listeners.add(lambda: debug.worker.stop() if debug.state.snapshot.fixes > 20 else None)
        stopped = driver("finish").snapshot
        driver.store.listeners.clear()
        assert (stopped.verdict, stopped.fixes > 20) == (Verdict.UNKNOWN, True)
        driver("select_node", stopped.open_nodes[0])("tighten")("step")
        trace = driver("finish").snapshot.trace
        authors = [trace.decision(stopped.fixes + k).author for k in range(3)]
        assert [(each.by_hand, each.name) for each in authors] == [
            (True, "surgeon"),
            (False, "surgeon"),
            (False, "auto"),
        ]
        assert (driver.snapshot.verdict, check(trace).stood) == (Verdict.UNSAT, True)


@BOTH_SHAPES
def test_auto_can_be_stepped(inputs):
    with Driver(laborious(inputs), QUICK, AUTO) as driver:
        assert "Tighten, preview" in driver.text("decision")
        for _ in range(3):
            handle(driver.store, "step", ())
        kinds = [type(fix) for _, fix in fixes(driver.settle().snapshot.trace)]
        assert (kinds[0], len(kinds), Tighten in kinds[1:]) == (Tighten, 3, False)
        driver("next_candidate", 1)("apply")
        assert driver.snapshot.trace.decision(3).author.by_hand


def test_advice_comes_unasked_only_once_the_work_is_stuck():
    with Driver(laborious(40), QUICK, Tactic("gradient")) as driver:
        assert "What would help?" in driver.text("decision")
        for _ in range(12):
            handle(driver.store, "step", ())
        advice = driver.settle().store.gather().advice
        assert f"tightening {advice.tightening:.0%}" in driver.text("decision")
        before = driver.store.gather().outcome.bounds[condition := driver.store.gather().condition]
        after = driver("tighten").snapshot.trace.outcome(driver.snapshot.size - 1).bounds[condition]
        assert advice.tightening == pytest.approx(1 - after / before)


def test_a_harder_attack_reports_what_it_saw_or_finds_the_counterexample():
    with Driver(worked_example()) as driver:
        assert "no counterexample. The smallest margin seen is 2" in driver("attack").notices[-1]
    with Driver(shifted(laborious(3), -0.025), QUICK) as driver:
        deadline = time.monotonic() + 100
        while driver.snapshot.verdict is not Verdict.SAT and time.monotonic() < deadline:
            driver("attack")
        assert "A real input breaks it" in driver.text("why")


@for_seeds(2)
def test_any_node_of_a_random_run_can_be_shown(seed):
    """Empty branches included, and those that only their tuned zonotope shows to be empty."""
    random = np.random.default_rng(seed)
    problem = with_many_inputs(random, random_problem(random, random_network(random, 4, 8)))
    with Driver(problem, QUICK) as driver:
        trace, cache = driver.snapshot.trace, BoundCache(problem)
        for fix in (Tighten(), None, None, None):
            for node in TreeSnapshot.latest(trace).open_nodes[-1:]:
                if fix := fix or random_fix(random, cache.abstractions(trace.subproblem(node))):
                    apply(trace, cache, node, fix, AUTO.author(), trace.worst_condition(node))
        driver.store.debug.open(lambda: Moment.at_end(trace))
        for node in range(max(len(trace.bound) - 3, 0), len(trace.bound)):
            driver.settle()("select_node", node)
            assert (
                "…</"
                not in driver.html["why"]
                + driver.html["decision"].partition("<table")[0].partition("<button")[0]
            )


@pytest.mark.parametrize("button", ["step", "finish"])
def test_a_tie_is_proved_by_intervals_and_the_page_says_so(button):
    clipped = model("g = Gemm(x, w); r = Relu(g); s = Gemm(r, v); y = Min(s, k)", w=(4, 8), v=(8, 1), k=0.25)
    with Driver(verdicts.problem(clipped, (-3, 3), "(> Y_0 0.25)"), QUICK) as driver:
        assert driver.snapshot.verdict is Verdict.UNKNOWN and "It is a tie" in driver.text("why")
        assert (driver(button).snapshot.verdict, driver.snapshot.fixes) == (Verdict.UNSAT, 1)
        assert "Intervals show it" in driver("select_node", 1).text("why")


def test_a_step_before_finish_does_not_leave_a_plateau_to_bisection():
    folder = shared("faults/duplicate_neurons_5")
    with Driver(load_problem(folder / "network.onnx", folder / "property.vnnlib"), QUICK) as driver:
        snapshot = driver("step")("finish").snapshot
    assert snapshot.verdict is Verdict.UNSAT and snapshot.fixes < 100


def test_finish_ends_beside_an_empty_node_and_the_tree_gives_no_bound_for_that():
    """The last fix of this run has a branch that the search bounds, and in which a MILP finds no input."""
    problem = laborious(40, widths=(4, 4, 4, 4), room=0.003)
    with Driver(problem, QUICK) as driver:
        trace, cache = driver("finish").snapshot.trace, driver.store.debug.state.cache
        assert len(driver.store.gather().picture.polygon)
        handle(driver.store, "back", ())
        assert len(driver("scrub", "end").store.gather().picture.polygon)
        closed = (node for node in reversed(range(len(trace.bound))) if 0 < trace.bound[node] < np.inf)
        node = next(node for node in closed if cache.abstractions(trace.subproblem(node)).empty)
        assert min(reference.true_margins(problem, trace.subproblem(node))) == np.inf
        row = rf'title="Sub-problem {node}, [^"]*: empty"'
        assert re.search(row, driver("select_node", trace.parent(node)).html["tree"])
