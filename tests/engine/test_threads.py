"""The API computes on one thread, and gives the caller's thread counts back."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest
import torch
from threadpoolctl import ThreadpoolController

from tests.random_problems import worked_example
from zonoscope.app import notebook
from zonoscope.engine import (
    Options,
    Run,
    Strategy,
    Tactic,
    check,
    load_problem,
    load_trace,
    save_trace,
    verify,
)
from zonoscope.engine.domains import abstractions
from zonoscope.engine.graph import network

BLAS = ThreadpoolController().select(user_api="blas")
DATA = files("zonoscope.sample_models") / "data"


def counts():
    mkl = map(int, re.findall(r"mkl_get_max_threads\(\) : (\d+)", torch.__config__.parallel_info()))
    return {torch.get_num_threads(), *mkl, *(library["num_threads"] for library in BLAS.info())}


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    torch.set_num_threads(2)
    with BLAS.limit(limits=2):
        yield
    torch.set_num_threads(1)


class Calling(Strategy):
    def __init__(self, function):
        self.function = function

    def score(self, node):
        self.function()
        return [fix.blame for fix in node.fixes]


def one_fix(function):
    return verify(worked_example(), Options(Tactic(Calling(function)), max_fixes=0))


def test_each_entry_computes_on_one_thread(monkeypatch, tmp_path):
    problem, seen = worked_example(), []
    result, run = verify(problem, Options(Tactic("gradient"))), Run(problem)
    fix = run.node().fixes[0]
    save_trace(result, tmp_path / "run.zono")
    for kind in (abstractions.Abstractions, network.Network):
        make = kind.__init__
        monkeypatch.setattr(
            kind, "__init__", lambda *a, make=make, **k: seen.append(counts()) or make(*a, **k)
        )
    for name, call in {
        "load_problem": lambda: load_problem(DATA / "worked_example.onnx", DATA / "worked_example.vnnlib"),
        "load_trace": lambda: load_trace(tmp_path / "run.zono"),
        "verify": lambda: verify(problem, Options(Tactic("surgeon"))),
        "check": lambda: check(result.trace),
        "step": lambda: Run(problem).step(),
        "apply": lambda: Run(problem).apply(0, fix),
        "preview": lambda: run.node().preview(fix),
        "zonotope": lambda: Run(result).node(1).zonotope(),
        "diagnosis": lambda: Run(result).node(2).diagnosis(),
        "figure": lambda: notebook.waterfall(result, 1),
    }.items():
        seen.clear()
        call()
        assert seen and all(each == {1} for each in seen), name
        assert counts() == {2}, name


def test_the_counts_come_back_after_nested_calls_and_errors():
    seen = []
    one_fix(lambda: seen.append((one_fix(lambda: 1 / 0).failed, counts())))
    with pytest.raises(ValueError, match="instance of Problem"):
        verify(None)
    assert (seen, counts()) == ([(True, {1})], {2})


def test_the_counts_come_back_when_the_first_of_two_calls_ends_first():
    both, first_has_ended = threading.Barrier(2, timeout=60), threading.Event()
    seen = []

    def outlast():
        both.wait()
        first_has_ended.wait(60)
        seen.append(counts())

    with ThreadPoolExecutor(1) as other:
        one_fix(lambda: (other.submit(one_fix, outlast), both.wait()))
        first_has_ended.set()
        there = other.submit(counts).result()
    assert (seen, there, counts()) == ([{1}], {2}, {2})


def test_torch_keeps_the_threads_that_the_environment_asks_for(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    seen = []
    one_fix(lambda: seen.append(torch.get_num_threads()))
    assert seen == [2]
