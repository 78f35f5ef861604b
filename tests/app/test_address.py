"""A link brings another tab to the same page, sample and selection."""

from urllib.parse import parse_qsl

import pytest

from tests.app.tabs import Driver
from tests.random_problems import QUICK, worked_example
from zonoscope.engine.graph.network import Neuron


def link(driver):
    return driver.address


def test_a_link_restores_the_sample_the_sub_problem_and_what_is_selected_in_it():
    with Driver(worked_example(), QUICK) as first, Driver(worked_example(), QUICK) as second:
        first("open_sample", "mnist-3x10", {"digit": "7", "radius": "0.067"})("set_k", 2)("step")
        first("set_strategy", "gradient")("step")("tighten")
        first("select_node", first.snapshot.size - 1)
        first("select_condition", first.snapshot.size - 1, 2)("select_neuron", 3, 4)
        assert dict(parse_qsl(link(first)))["node"].count("~") >= 2
        here, there = first.store.gather(), second("follow_link", link(first)).store.gather()
        assert (there.sub, there.condition, there.neuron) == (here.sub, 2, Neuron(3, 4))
        assert there.outcome.bounds == here.outcome.bounds
        assert (link(second), second.notices) == (link(first), [])


def test_a_link_into_the_open_trace_changes_nothing_in_it():
    with Driver(worked_example()) as driver:
        trace = driver("set_strategy", "gradient")("run")("back")("select_node", 3).snapshot.trace
        there = link(driver)
        driver("scrub", "end")("select_node", 0)("follow_link", there)
        assert (driver.snapshot.trace, driver.snapshot.fixes, driver.store.gather().node) == (trace, 3, 3)
        driver("follow_link", "node=0~s1.0-1")
        assert (driver.snapshot.trace.fixes, driver.store.gather().node) == (4, 0)
        assert "fixes that this trace does not have" in driver.notices[-1]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("sample=nothing", "no sample 'nothing'"),
        ("problem=another", "link is to the problem 'another'"),
        ("node=0~x", "not understood"),
        ("node=4", "input box 5"),
        ("node=0~s1.1-0", "cannot be split"),
        ("node=0~s1.0-2", "branch is '2'"),
        ("node=0~b0_7-0", "cannot be bisected"),
        ("layer=99", "the layer is '99'"),
        ("page=tiler&scene=mine.py:Mine", "name it on the command line"),
    ],
)
def test_a_bad_link_says_why_and_changes_nothing(address, cause):
    with Driver(worked_example()) as driver:
        if "tiler" in address:
            driver.store.tiler().stop()
        assert cause in driver("follow_link", address).notices[-1]
        assert driver.snapshot.fixes == 0
