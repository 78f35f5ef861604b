"""Other domains, and a user's own code, on the page."""

import pytest

from tests.app.tabs import Driver
from tests.extensions import DOMAIN, OPERATOR, STRATEGY, write_extensions
from tests.random_problems import QUICK, worked_example
from zonoscope.engine import (
    Options,
    Tactic,
    Verdict,
    load_domain,
    load_strategy,
    register_operator,
    verify,
)
from zonoscope.engine.domains.catalogue import SHIPPED
from zonoscope.engine.traces import trace_bytes


@pytest.fixture
def folder(tmp_path, monkeypatch, own_code):
    write_extensions(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_deeppoly_is_named_diagnosed_and_refined():
    with Driver(worked_example(), QUICK, domain=SHIPPED["deeppoly"]) as page:
        assert "deeppoly" in page.text("title") and "proved ≥ −4.00" in page.text("verdict")
        assert "flaw of the polytope" in page.text("why") and "Tighten" not in page.text("decision")
        assert "only the domain deepz" in page("tighten").notices[-1]
        assert page("step").snapshot.verdict is Verdict.UNSAT


def test_an_operator_a_domain_and_a_strategy_of_one_s_own_work_together(folder):
    register_operator(OPERATOR)
    tactic, domain = Tactic(load_strategy(STRATEGY)), load_domain(DOMAIN)
    with Driver(worked_example(), QUICK, tactic, domain=domain) as page:
        page.drop(folder / "soft.onnx", folder / "soft.vnnlib")
        assert "Softsign" in page.text("graph") and "CrownZero" in page.text("title")
        assert "The Softsign after it adds points" in page.text("why")
        assert page("run").snapshot.verdict is Verdict.UNSAT
        assert page.snapshot.trace.decision(0).author.name == STRATEGY


def test_a_trace_of_a_domain_that_is_not_loaded_is_refused_and_loses_nothing(folder, own_code):
    problem = worked_example()
    data = trace_bytes(verify(problem, Options(Tactic(), domain=load_domain(DOMAIN))))
    own_code()
    with Driver(worked_example(), QUICK) as page:
        assert "give a domain of that name with --domain" in page("step").drop(("run.zono", data)).notices[-1]
        assert page.snapshot.fixes == 1
