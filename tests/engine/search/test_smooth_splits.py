"""Splits of curves, and splits anywhere in a range."""

import numpy as np
import pytest

from tests import reference
from tests.onnx_models import model
from tests.random_problems import QUICK, chain, condition, dense, on_box, random_problem
from zonoscope.engine import Fix, InputError, Options, Run, Tactic, Verdict, check, verify
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.forms.ranges import ranges_problem
from zonoscope.engine.ops import Tanh
from zonoscope.engine.proofs.snapshot import TreeSnapshot
from zonoscope.engine.traces import read_trace, trace_bytes
from zonoscope.engine.traces.routes import read_route, route_to, write_route

INPUTS = 40
CURVES = {"Tanh": np.tanh, "Sigmoid": lambda x: 1 / (1 + np.exp(-x))}


def wavy(curve, room):
    """f(s + 1) - f(s) + f(t)/2 for two sums s and t of many inputs. Its least margin is `room`."""
    mixing = np.zeros((INPUTS, 3))
    mixing[: INPUTS // 2, :2], mixing[INPUTS // 2 :, 2] = 0.125, 0.125
    body = f"a = Gemm(x, W, b); h = {curve}(a); y = MatMul(h, V)"
    data = model(body, (1, INPUTS), dtype=np.float64, W=mixing, b=[1.0, 0, 0], V=[[1.0], [-1], [0.5]])
    f, sums = CURVES[curve], np.linspace(-2.5, 2.5, 10**5 + 1)
    greatest = (f(sums + 1) - f(sums)).max() + f(2.5) / 2
    return ranges_problem(read_onnx(data), [(-1, 1)] * INPUTS, f"y0 < {greatest + room:.15f}", "wavy")


def split_values(trace):
    return [split for number in range(trace.fixes) for split in trace.decision(number).fix.splits]


@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize(
    ("strategy", "domain"), [("auto", "deepz"), ("surgeon", "deepz"), ("auto", "deeppoly")]
)
def test_splitting_curves_proves_what_is_true_by_a_hair(curve, strategy, domain):
    result = verify(wavy(curve, 1e-3), Options(Tactic(strategy), QUICK, domain=domain))
    splits = split_values(result.trace)
    assert result.verdict is Verdict.UNSAT and splits
    assert all(split.layer for split in splits) and any(split.at for split in splits)
    saved = read_trace(trace_bytes(result))
    assert split_values(saved.trace) == splits
    checked = check(saved.trace, max_fixes=0)
    assert (checked.verdict, checked.stood) == (Verdict.UNSAT, True)


@pytest.mark.parametrize("curve", CURVES)
def test_what_is_false_by_a_hair_is_refuted(curve):
    assert verify(wavy(curve, -1e-5)).verdict is Verdict.SAT


def test_the_search_ends_by_itself_at_the_tolerance():
    result = verify(wavy("Tanh", 1e-14), Options(timeout=60))
    assert (result.verdict, result.limit) == (Verdict.UNKNOWN, None)
    assert "so near 0" in result.reason and -1e-5 < result.bound <= 0


def test_a_link_names_a_split_at_any_value():
    run = Run(wavy("Tanh", 1e-3))
    _, above = run.apply(0, Fix("split", 1, 0, at=-1.5e-7))
    route = route_to(run.result.trace, above)
    assert write_route(route) == "0~s1.0@-1.5e-07-1" and read_route(write_route(route), "it", 9) == route
    with pytest.raises(InputError, match="its range is"):
        run.apply(above, Fix("split", 1, 0, at=-1))


@pytest.mark.parametrize("seed", range(8))
def test_a_relu_split_away_from_0_misleads_no_kernel(seed):
    random = np.random.default_rng(seed)
    run = Run(problem := random_problem(random, boxes=1))
    for turn in range(5):
        for node in run.open_nodes[:1]:
            splits = [fix for fix in run.node(node).fixes if fix.kind == "split"]
            if turn % 2 == seed % 2 and splits:
                fix = splits[random.integers(len(splits))]
                run.apply(
                    node, Fix("split", fix.layer, fix.position, at=random.uniform(fix.lower, fix.upper))
                )
            else:
                run.apply(node, Fix("tighten"))
    trace = run.result.trace
    for node in range(TreeSnapshot.latest(trace).size):
        true = reference.true_margins(problem, trace.subproblem(node))
        assert (np.array(trace.outcome(node).bounds) <= np.array(true) + 1e-6).all()


@pytest.mark.parametrize("inputs", [1, INPUTS])
@pytest.mark.parametrize(("strategy", "domain"), [("auto", "deepz"), ("surgeon", "deepz"), ("auto", "box")])
def test_rows_that_cancel_in_the_bound_are_not_taken_for_no_noise(strategy, domain, inputs):
    """tanh(s + 1) - tanh(s) is at most 0.93, so it is never from 1.1 to 1.2."""
    network = chain(dense(np.full((2, inputs), 3 / inputs), [1, 0]), Tanh(), dense([[1, -1]]))
    problem = on_box(network, -np.ones(inputs), np.ones(inputs), condition([[-1], [1]], [1.1, -1.2]))
    assert verify(problem, Options(Tactic(strategy), QUICK, domain=domain)).verdict is Verdict.UNSAT
