"""The ranges that a trace keeps of its tightenings: they spare the page a search, and prove nothing."""

from dataclasses import replace

import numpy as np
import pytest

from tests.engine.traces.examples import unzipped, zipped
from tests.onnx_models import model
from tests.verdicts import problem
from zonoscope.engine import InputError, Options, Verdict, check, verify
from zonoscope.engine.kernels.ranges import Tightener
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.traces import read_trace, trace_bytes

ENDS = "ranges/ends.f64"


@pytest.fixture(scope="module")
def trace():
    layers = "g = Gemm(x, w); r = Relu(g); h = Gemm(r, v); q = Relu(h); y = Gemm(q, u)"
    data = model(layers, (1, 40), w=(40, 100), v=(100, 100), u=(100, 1))
    found = verify(problem(data, (-1, 1), "(>= Y_0 4000)"), Options(max_fixes=1)).trace
    assert found.refutation is None and found.bound[1] < 0
    return found


def test_a_saved_node_opens_with_its_bound_and_no_search(trace, monkeypatch):
    saved = read_trace(trace_bytes(trace)).trace
    monkeypatch.delattr(Tightener, "__init__")
    (bound,) = replace(BoundCache.of(saved), believes=True).bounds(saved.subproblem(1))
    assert bound.value == pytest.approx(trace.bound[1], rel=1e-5)


def test_check_and_later_runs_read_none_of_them(trace):
    members = unzipped(trace_bytes(trace))
    members[ENDS][:] = 0
    forged = read_trace(zipped(members)).trace
    assert BoundCache.of(forged).bounds(forged.subproblem(1))[0].value == pytest.approx(
        trace.bound[1], rel=1e-5
    )
    checked = check(read_trace(zipped(members)).trace)
    assert (checked.verdict, list(checked.trace.bound)) == (Verdict.UNKNOWN, list(trace.bound))


@pytest.mark.parametrize(("member", "value"), [(ENDS, np.nan), (ENDS, 1e9), ("ranges/fix.i32", 5)])
def test_damaged_ranges_are_refused(trace, member, value):
    members = unzipped(trace_bytes(trace))
    members[member][0] = value
    with pytest.raises(InputError, match="damaged"):
        read_trace(zipped(members))
