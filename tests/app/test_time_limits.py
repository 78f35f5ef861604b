"""What a button starts ends by itself, and says how to go on."""

import itertools
from types import SimpleNamespace

import pytest

from tests.app.tabs import Driver
from tests.random_problems import QUICK, worked_example
from zonoscope.app.session import time_limit
from zonoscope.engine.proofs.tree import ProofTree
from zonoscope.engine.search.options import Tactic
from zonoscope.sample_models.catalogue import find_sample


@pytest.fixture
def hurried(monkeypatch):
    """The limit's clock moves on by 100 s each time that it is read."""
    monkeypatch.setattr(time_limit, "time", SimpleNamespace(monotonic=itertools.count(0, 100).__next__))


@pytest.mark.parametrize("button", ["Run", "Finish"])
def test_a_run_stops_at_its_limit_and_gets_further_with_each_press(hurried, button):
    with Driver(worked_example(), QUICK, Tactic("gradient")) as page:
        assert page(button.lower()).snapshot.verdict == "unknown"
        assert page.notices == [
            "The run has stopped: the time limit of 120 s was reached. "
            f"Press {button} to go on from here, for up to 240 s."
        ]
        assert any(page(button.lower()).snapshot.verdict == "unsat" for _ in range(16))


def test_prove_it_stops_at_its_limit(hurried):
    with Driver(find_sample("mnist-3x50").problem(), QUICK) as page:
        assert "120 s was reached. Press Prove it to try again, for up to 240 s" in page("prove").notices[-1]


@pytest.mark.parametrize("limit", [{"fixes": "1"}, {"seconds": "0"}])
def test_compare_has_limits_by_default_and_says_how_to_go_on(limit):
    with Driver(worked_example(), QUICK) as page:
        settings = page("show_page", "compare").store.compare.settings
        assert {
            (it.max_fixes, it.timeout) for it in settings.options(ProofTree(worked_example(), QUICK)).values()
        } == {(256, 120)}
        assert "To go on" in page("run_comparison", settings.fields | limit).text("compare-summary")
        assert "To go on" not in page("run_comparison", dict(settings.fields)).text("compare-summary")


def test_check_stops_at_its_limit(hurried):
    with Driver(worked_example(), QUICK) as page:
        assert page("check").notices[-1].startswith("It is still unchecked: the time limit of 120 s")
