"""A user's strategy on the page."""

import math

import pytest

from tests.app.tabs import Driver
from tests.random_problems import QUICK, worked_example
from tests.strategies import FAILURE, write_fragile
from zonoscope.engine import Options, Strategy, Tactic, Verdict, load_strategy, verify
from zonoscope.engine.traces import trace_bytes


@pytest.fixture
def fragile(tmp_path):
    return Tactic(load_strategy(write_fragile(tmp_path)))


def test_it_is_in_the_menu_with_its_scores_and_its_failure_loses_nothing(fragile):
    with Driver(worked_example(), QUICK, fragile) as page:
        assert "7.25" in page.text("decision") and "−1.50" in page.text("decision")
        assert "7.25" not in page("set_strategy", "gradient").text("decision")
        assert "fragile.py:Fragile" in page.text("controls")
        page("set_strategy", "fragile.py:Fragile")("run")
        assert page.notices[-1] == FAILURE and page.snapshot.fixes == 1
        assert FAILURE[1:] in page.text("decision") and "<b>lost" not in page.html["decision"]
        assert page("set_strategy", "surgeon")("run").snapshot.verdict is Verdict.UNSAT


def test_tightening_and_a_pick_by_hand_show_its_own_scores():
    class Tightener(Strategy):
        def score(self, node):
            return [3.5, 2, 1, -math.inf, 8.75]

    with Driver(worked_example(), QUICK, Tactic(Tightener())) as page:
        assert "tighten8.75" in page.text("decision") and "−∞" not in page.text("decision")
        assert "−∞" in page("select_neuron", 0, 1).text("decision")
        assert page("step").snapshot.verdict is Verdict.UNSAT


def test_neither_a_file_nor_a_request_imports_it(fragile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = Options(fragile, QUICK)
    saved = "run.zono", trace_bytes(verify(worked_example(), options), options)
    (tmp_path / "imported").unlink()
    with (tmp_path / "fragile.py").open("a", encoding="utf-8") as file:
        file.write("# Changed, so that any import would run it again.\n")

    with Driver(worked_example(), QUICK) as page:
        assert "unknown strategy" in page("set_strategy", "fragile.py:Fragile").notices[-1]
        page.drop(saved)("select_node", 0)
        assert "ranking of fragile.py:Fragile is not available" in page.text("decision")
        assert "fragile.py:Fragile (not loaded)" in page.text("controls")
        page("set_k", 2)("set_strategy", "fragile.py:Fragile")("check")("step")
        assert "only named by a file" in page.notices[-1] and page.snapshot.fixes == 1
    assert not (tmp_path / "imported").exists()

    with Driver(worked_example(), QUICK, fragile) as page:
        assert "7.25" in page.drop(saved)("select_node", 0).text("decision")
