"""True proofs get certificates, and no edit of a certificate gets a false property accepted."""

import gzip
import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tests.filed_problems import filed
from tests.onnx_models import model
from tests.random_problems import QUICK, for_seeds
from tests.shared_data import shared
from zonoscope.engine import (
    Options,
    Tactic,
    certify,
    check_certificate,
    class_wins,
    load_problem,
    pose,
    verify,
)
from zonoscope.engine.certificates.files import judge, statement_of
from zonoscope.engine.certificates.parts import Unproved
from zonoscope.engine.formats.onnx import read_onnx
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Tighten
from zonoscope.engine.proofs.steps import bound_roots
from zonoscope.engine.proofs.tree import Outcome, ProofTree
from zonoscope.engine.search.options import AUTO
from zonoscope.engine.search.refine import apply, refine

KINDS = {
    "boxes": ((2, 6, 6), AUTO, 0),
    "gradient": ((2, 6, 6), Tactic("gradient"), 0),
    "joint splits": ((3, 5, 5), Tactic("surgeon", k=2), 0),
    "splits": ((40, 6, 6), AUTO, 0),
    "searched ranges": ((40, 4, 3, 3), AUTO, 2),
    "semidefinite ranges": ((40, 10, 4), AUTO, 2),
}


@cache
def proof(kind):
    """The problem, its trace and the lines of its certificate."""
    sizes, tactic, rounds = KINDS[kind]
    cache = BoundCache.of(trace := ProofTree((case := filed(sizes)).problem, QUICK))
    bound_roots(trace, cache)
    for node in range(rounds):
        apply(trace, cache, node, Tighten(), AUTO.author(), 0)
    list(refine(trace, cache, tactic))
    list(refine(trace, cache, AUTO))
    return case, trace, gzip.decompress(certify(trace)).decode("ascii")


def lines_of(kind):
    return list(map(json.loads, proof(kind)[2].splitlines()))


def judged(lines, case):
    return judge("\n".join(map(json.dumps, lines)).encode("ascii"), statement_of(case.problem))


def ends_of(lines):
    return [end for line in lines for end in line.get("ends", ())]


def leaves_of(lines):
    proofs = [each for line in lines for each in line.get("conditions", {}).values()]
    proofs += [end["proof"] for end in ends_of(lines) if isinstance(end["proof"], list)]
    return [item for each in proofs for item in each if isinstance(item, dict)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_proof_is_accepted_and_keeps_the_traces_nodes(kind):
    (case, trace, text), lines = proof(kind), lines_of(kind)
    assert judged(lines, case).accepted
    assert 1 < len({line["node"] for line in lines[1:]}) <= trace.size(trace.fixes)
    assert ('"squares"' in text) == (kind == "semidefinite ranges")
    if kind == "searched ranges":
        assert any(len(end["proof"]) > 1 for end in ends_of(lines))


@pytest.mark.parametrize("kind", KINDS)
def test_a_property_that_is_only_just_false_is_rejected(kind):
    assert not judged(lines_of(kind), proof(kind)[0].with_margin(-1e-5)).accepted


def falsified(random, case):
    """With a weight changed or the box widened, until a real input is unsafe."""
    change = random.choice([*case.weights, "radius", "radius"])
    points = random.choice([-1.0, 1.0], (4000, len(case.weights["w0"])))
    for size in 0.05 * 1.5 ** np.arange(30):
        if change == "radius":
            other = replace(case, radius=round(1 + size, 3))
        else:
            moved = case.weights[change].copy()
            moved.flat[random.integers(moved.size)] += random.choice([-size, size])
            other = replace(case, weights=case.weights | {change: moved})
        values = points * other.radius
        for k in range(len(case.weights) // 2):
            values = (values.clip(min=0) if k else values) @ other.weights[f"w{k}"] + other.weights[f"b{k}"]
        if (values < np.array(other.floors) - 1e-6).any():
            return other
    return case.with_margin(-0.01)


def tamper(random, lines, node):
    """One edit that might get the rejected node through."""
    own = [line for line in lines[1:] if line["node"] == node] or lines[1:]
    with suppress(ValueError, KeyError):
        match random.integers(7):
            case 0:
                lines[1:] = [line for line in lines[1:] if line not in own]
            case 1:
                random.choice(leaves_of(own))["multipliers"] = [
                    float(random.choice([-1, -1e9, 1e9, 1e308]))
                ] * 9
            case 2:
                random.choice(ends_of(lines))["least"] = float(random.choice([0, 10, 1e300]))
            case 3:
                random.choice(leaves_of(own))["weights"] = [float(random.choice([-1, 0, 1e308, np.nan]))]
            case 4:
                random.choice(own)["conditions"].popitem()
            case 5:
                random.choice([line["split"] for line in lines if "split" in line])["at"] = random.normal(
                    0, 2
                )
            case _:
                random.choice(own).pop("ends")


@for_seeds(24)
def test_no_edit_gets_a_false_property_accepted(seed):
    random = np.random.default_rng(seed)
    lines = lines_of(kind := random.choice(list(KINDS)))
    false = falsified(random, proof(kind)[0])
    for _ in range(5):
        finding = judged(lines, false)
        assert not finding.accepted
        tamper(random, lines, finding.node)


@pytest.mark.parametrize("kind", ["boxes", "splits"])
def test_each_dropped_leaf_is_named(kind):
    case, lines = proof(kind)[0], lines_of(kind)
    leaves = {line["node"] for line in lines[1:]} - {line["node"] for line in lines if "split" in line}
    for leaf in sorted(leaves)[:6]:
        finding = judged([line for line in lines if line.get("node") != leaf], case)
        assert (finding.accepted, finding.node) == (False, leaf) and "missing" in finding.reason


def test_a_negative_multiplier_is_named():
    lines = lines_of("splits")
    line = [line for line in lines if "conditions" in line][-1]
    leaves_of([line])[0]["multipliers"] = [-1e-9]
    finding = judged(lines, proof("splits")[0])
    assert (finding.accepted, finding.node) == (False, line["node"]) and "multipliers" in finding.reason


@pytest.mark.parametrize("kind", ["searched ranges", "semidefinite ranges"])
def test_no_range_passes_that_a_real_input_leaves(kind):
    case, count = proof(kind)[0], len(ends_of(lines_of(kind)))
    weights, points = case.weights, np.random.default_rng(0).choice([-1.0, 1.0], (20_000, 40))
    values = [points @ weights["w0"] + weights["b0"]]
    for k in range(1, len(weights) // 2 - 1):
        values.append(values[-1].clip(min=0) @ weights[f"w{k}"] + weights[f"b{k}"])
    assert count
    for place in range(count):
        end = ends_of(lines := lines_of(kind))[place]
        end["least"] = float((end["sign"] * np.hstack(values)[:, end["neuron"]]).min()) + 1e-6
        assert f"neuron {end['neuron']} is not proved" in judged(lines, case).reason


@pytest.mark.parametrize(
    "data", [b"{}", b"\x1f\x8b\x08junk", b"\xff\xfe", b'{"zonoscope_certificate":2,"roots":[0]}']
)
def test_what_is_no_certificate_is_rejected(data):
    assert not judge(data, statement_of(filed().problem)).accepted


def test_a_trace_that_lies_has_no_certificate():
    trace = ProofTree(filed(margin=-0.01).problem)
    with pytest.raises(Unproved, match="still open"):
        certify(trace)
    trace.examine_root(Outcome((1.0, 1.0), 1.0))
    with pytest.raises(Unproved, match="no proof of its condition") as failure:
        certify(trace)
    assert failure.value.node == 0


def test_a_residual_network_with_a_final_relu():
    body = """a = Conv<pads=[1, 1, 1, 1]>(x, w); r = Relu(a); b = Conv(r, v); c = Conv(x, u); p = Relu(b);
        q = Relu(c); s = Add(p, q); t = Add(s, r); f = Flatten(t); z = Gemm(f, d, e); y = Relu(z)"""
    sizes = {"w": (2, 1, 3, 3), "v": (2, 2, 1, 1), "u": (2, 1, 1, 1), "d": (72, 2), "e": [14.0, 0.0]}
    network = read_onnx(model(body, x=(1, 1, 6, 6), **sizes))
    problem = pose(network, class_wins(np.full(36, -0.05), np.full(36, 0.05), 0, 2))
    result = verify(problem, Options(timeout=20))
    assert result.verdict == "unsat" and result.fixes
    assert judge(certify(result.trace), statement_of(problem)).accepted


def test_a_certificate_of_the_first_format_is_accepted(tmp_path):
    stored = Path(__file__).with_name("format-1.zcert")
    assert check_certificate(stored, *filed(KINDS["semidefinite ranges"][0]).save(tmp_path)).accepted


@pytest.mark.parametrize(
    ("network", "property"),
    [
        ("acasxu/ACASXU_run2a_1_1_batch_2000.onnx", "acasxu/prop_3.vnnlib"),
        ("mnistfc/mnist-net_256x2.onnx", "mnistfc/prop_0_0.03.vnnlib"),
    ],
)
def test_public_proofs(network, property, tmp_path):
    files = [shared(f"vnncomp2021/{name}") for name in (network, property)]
    (tmp_path / "proof.zcert").write_bytes(certify(verify(load_problem(*files)).trace))
    assert check_certificate(tmp_path / "proof.zcert", *files).accepted
