import html
import json
import re

import numpy as np
import pytest

from tests.app.tabs import Driver
from tests.random_problems import (
    QUICK,
    chain,
    condition,
    dense,
    for_seeds,
    on_box,
    random_problem,
    worked_example,
)
from zonoscope.app.session.actions import handle
from zonoscope.engine.ops import ReLU
from zonoscope.engine.proofs.snapshot import Verdict
from zonoscope.engine.search.options import Options, Tactic
from zonoscope.engine.search.verify import verify
from zonoscope.engine.specs.problem import Problem
from zonoscope.sample_models.catalogue import find_sample


@pytest.fixture
def worked():
    with Driver(worked_example()) as driver:
        yield driver


def fixes(trace, count=None):
    return [(trace.decision(k).node, trace.decision(k).fix) for k in range(count or trace.fixes)]


def test_stepping_makes_the_same_decisions_as_the_command_line():
    problem = find_sample("classifier").problem()
    expected = verify(problem, Options(Tactic("surgeon"))).trace
    with Driver(problem) as driver:
        for _ in range(expected.fixes + 2):
            handle(driver.store, "step", ())
        driver.settle()
        assert driver.snapshot.verdict is Verdict.UNSAT
        assert fixes(driver.snapshot.trace) == fixes(expected)


def test_back_loses_nothing_and_step_replays(worked):
    worked("set_strategy", "gradient")("run")
    trace = worked.snapshot.trace
    worked("back")("back")
    assert worked.snapshot.fixes == 2
    assert "as recorded" in worked.text("decision")
    worked("step")("step")
    assert worked.snapshot.trace is trace
    assert worked.snapshot.verdict is Verdict.UNSAT


def test_a_new_strategy_midway_replaces_the_later_fixes_until_undo(worked):
    worked("set_strategy", "gradient")("run")("scrub", 1)("set_strategy", "surgeon")("step")
    trace = worked.snapshot.trace
    assert [trace.decision(k).author.name for k in range(trace.fixes)] == ["gradient", "surgeon"]
    assert "replaces 3 later fixes" in worked.notices[-1]
    worked("undo")("scrub", "end")
    assert fixes(worked.snapshot.trace) == fixes(verify(worked_example(), Options(Tactic("gradient"))).trace)


def test_a_past_decision_can_be_made_differently(worked):
    worked("step")("select_node", 0)("select_neuron", 3, 1)
    assert "Split instead" in worked.text("decision")
    worked("apply")
    assert (worked.snapshot.fixes, worked.snapshot.bound) == (1, pytest.approx(-1))
    assert worked.snapshot.trace.decision(0).author.by_hand
    assert worked("undo").snapshot.verdict is Verdict.UNSAT


def test_a_double_click_applies_a_fix_once(worked):
    worked("select_neuron", 3, 1)
    scene = worked.store.gather()
    for _ in range(2):
        worked.store.debug.fix(scene.node, scene.condition, scene.fix)
    worked.settle()
    assert (worked.snapshot.fixes, len(worked.store.debug.history.undos)) == (1, 1)


def test_a_strategy_without_a_fix_leaves_the_node_open_for_another(worked):
    worked("set_strategy", "deepz")("step")
    assert "stays open" in worked.notices[-1]
    assert worked.snapshot.open_nodes == [0]
    assert worked("set_strategy", "surgeon")("step").snapshot.verdict is Verdict.UNSAT


def test_a_bound_of_exactly_zero_is_shown_as_no_proof(worked):
    worked("set_strategy", "gradient")("step")("step")
    assert "proved ≥ 0.00" in worked.text("verdict")
    assert "Not proved yet" in worked.text("verdict")


def test_the_selected_condition_drives_the_diagnosis_and_the_waterfall():
    with Driver(find_sample("classifier").problem()) as driver:
        for index, bound in enumerate(driver.snapshot.trace.outcome(0).bounds):
            scene = driver("select_condition", 0, index).store.gather()
            assert f"lower bound{scene.margin(bound)}" in driver.text("waterfall")
            assert scene.goal.violated(scene.diagnosis.witness.values[-1][None])
        assert driver("step").snapshot.trace.decision(0).condition == index


def test_an_abstraction_is_only_called_proved_safe_once_it_is():
    with Driver(find_sample("mnist-3x50").problem()) as driver:
        assert "proved safe" not in driver.html["graph"]
        assert "was found to violate" in driver.text("why")
        assert "is proved to satisfy" in driver("prove").text("why")
        assert "likely safe" not in driver.html["graph"]
        assert driver.snapshot.fixes == 0


def test_undo_returns_from_a_sample_to_the_work_before_it(worked):
    worked("step")("open_sample", "mnist-3x10", {"digit": "2", "radius": "0,01"})
    assert "digit 2" in worked.text("title")
    assert worked("undo").snapshot.verdict is Verdict.UNSAT
    assert worked.snapshot.fixes == 1


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (("select_node", 7), "sub-problem is '7'"),
        (("select_layer", -1), "from 0 to 5"),
        (("select_neuron", 1, "two"), "'two'"),
        (("pick_fix", 1, 1), "x₁,₁ is not undecided"),
        (("set_strategy", "magic"), "unknown strategy"),
        (("open_sample", "mnist-3x10", {"radius": "3"}), "radius is 3"),
        (("step", "extra"), "not understood"),
        (("__init__",), "not understood"),
    ],
)
def test_a_bad_request_is_named_and_changes_nothing(worked, request_, message):
    before = dict(worked.html)
    worked(*request_)
    assert message in worked.notices[-1]
    assert worked.html == before


def test_a_name_from_a_file_stays_text():
    problem = worked_example()
    with Driver(Problem(problem.network, problem.property, '"><img src=x onerror=alert(1)>')) as driver:
        driver("show_property")
        assert "<img src=x" in driver.text("title")
        assert not any("<img src=x" in markup for markup in driver.html.values())


@pytest.mark.parametrize(
    "problem",
    [
        on_box(chain(dense([[2.0]], [1])), [0], [1], condition([[1]], [0])),
        on_box(chain(dense([[1, 1]]), ReLU(), dense([[1]])), [1, 2], [1, 2], condition([[1]], [-5])),
        on_box(
            chain(dense([[1e300]]), ReLU(), dense([[1e300]]), ReLU(), dense([[1]])),
            [-1],
            [1],
            condition([[1]], [1]),
        ),
    ],
    ids=["no activation", "a single point", "overflow"],
)
def test_degenerate_problems_are_drawn(problem):
    with Driver(problem) as driver:
        for _ in range(problem.network.depth + 1):
            driver("next_layer", 1)
            assert json.dumps(driver.plots, allow_nan=False)
        assert driver.text("why")


@for_seeds(4)
def test_whatever_is_clicked_the_page_can_be_drawn(seed):
    random = np.random.default_rng(seed)
    keys = [["step"], ["back"], ["undo"], ["redo"], ["apply"], ["next_node", 1], ["next_condition", 1]]
    keys += [["set_strategy", name] for name in ("gradient", "surgeon")] + [["set_k", 2], ["set_beta", 1]]
    keys += [["choose_axes", "principal"], ["choose_axes", "margins"], ["pick_axis", 0, 1]]
    with Driver(random_problem(random), QUICK) as driver:
        for _ in range(45):
            offered = [
                json.loads(html.unescape(text))
                for text in re.findall(r'data-click="([^"]*)"', "".join(driver.html.values()))
            ]
            offered = [request for request in offered if request[0] not in ("run", "select_cell")]
            choices = offered if random.random() < 0.5 else keys
            name, *arguments = choices[random.integers(len(choices))]
            handle(driver.store, name, arguments)
            (driver.settle if random.random() < 0.6 else driver.look)()
        driver.settle()
        scene = driver.store.gather()
        assert scene.node < driver.snapshot.size
        assert scene.empty or len(scene.thumbnails) == scene.network.depth + 1
