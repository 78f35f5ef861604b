"""Other domains, and a user's own code, on the page."""

import pytest

from tests.app.tabs import Driver
from tests.extensions import DOMAIN, OPERATOR, STRATEGY, write_extensions
from tests.random_problems import QUICK, worked_example
from zonoscope.app.learn.course import shipped_course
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
from zonoscope.views.numbers import number


@pytest.fixture
def folder(tmp_path, monkeypatch, own_code):
    write_extensions(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_deeppoly_is_named_diagnosed_and_refined():
    with Driver(worked_example(), QUICK, domain=SHIPPED["deeppoly"]) as page:
        assert 'value="deeppoly" selected' in page.html["controls"] and "proved ≥ −4.00" in page.text(
            "verdict"
        )
        assert "flaw of the polytope" in page.text("why") and "Tighten" not in page.text("decision")
        assert "only the domain deepz" in page("tighten").notices[-1]
        assert page("step").snapshot.verdict is Verdict.UNSAT


def test_the_picker_does_not_rank_box_below_the_domains_that_it_beats():
    with Driver(worked_example(), QUICK) as page:
        bounds = {name: page("set_domain", name).snapshot.bound for name in ("box", "deepz", "deeppoly")}
        assert bounds["box"] > bounds["deepz"] > bounds["deeppoly"]
        assert "Intervals (IBP)" in page.html["controls"] and "loosest" not in page.html["controls"]


def test_an_operator_a_domain_and_a_strategy_of_one_s_own_work_together(folder):
    register_operator(OPERATOR)
    tactic, domain = Tactic(load_strategy(STRATEGY)), load_domain(DOMAIN)
    with Driver(worked_example(), QUICK, tactic, domain=domain) as page:
        page.drop(folder / "soft.onnx", folder / "soft.vnnlib")
        assert "Softsign" in page.text("graph") and f'value="{DOMAIN}" selected' in page.html["controls"]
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


def test_the_domain_is_chosen_on_the_page_and_undo_returns_to_the_old_run():
    with Driver(worked_example(), QUICK) as page:
        page("step")("select_layer", 1)("set_domain", "deeppoly")
        assert (page.snapshot.fixes, page.store.gather().layer) == (0, 1)
        assert page.store.gather().bound.value == pytest.approx(-4) and "−4.00" in page.text("verdict")
        assert page("undo").snapshot.fixes == 1
        assert page("select_node", 0).store.gather().bound.value == pytest.approx(-1.9375)
        assert 'value="deepz" selected' in page.html["controls"]
        assert "is not loaded" in page("set_domain", "os:system").notices[-1]


@pytest.mark.parametrize("sample", [False, True])
def test_a_link_carries_the_domain(sample):
    with Driver(worked_example(), QUICK) as page, Driver(worked_example(), QUICK) as other:
        if sample:
            page("open_sample", "worked-example", {})
        plain = page.address
        link = page("set_domain", "deeppoly")("step").address
        assert (other("follow_link", link).snapshot.trace.domain.name, other.snapshot.fixes) == (
            "deeppoly",
            1,
        )
        assert other("follow_link", plain).snapshot.trace.domain.name == "deepz"


def test_the_other_domains_are_drawn_with_the_bounds_that_they_give_alone():
    with Driver(worked_example(), QUICK) as page:
        lines = len(page.plots["projection"]["sources"]["lines"]["xs"])
        legend = page("compare_domains").text("projection-legend")
        assert len(page.plots["projection"]["sources"]["lines"]["xs"]) == lines + 2
        for name in SHIPPED:
            alone = verify(worked_example(), Options(Tactic("deepz"), domain=name)).bound
            assert f"{name} ≥ {number(alone)}" in legend
        assert legend.startswith("bounds on y₀ − y₁:deepz")
        assert "box ≥" not in page("compare_domains").text("projection-legend")


def test_a_lesson_stays_with_deepz_alone():
    with Driver(worked_example(), QUICK) as page:
        page("open_sample", "worked-example", {})("set_domain", "box")("compare_domains")
        page("start_challenge", next(iter(shipped_course().challenges)))
        assert "always use deepz" in page("set_domain", "deeppoly").notices[-1]
        assert not page("compare_domains").store.gather().comparing
        assert page.snapshot.trace.domain.name == page.store.debug.state.cache.domain.name == "deepz"
        assert page("show_page", "debug").snapshot.trace.domain.name == "box"
