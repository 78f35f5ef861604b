"""A sample of the public benchmarks, through the script that runs them all."""

import math
import shutil
from pathlib import Path

import pytest
import torch

from benchmarks.verdicts import contradicts, run_folder
from tests.random_problems import QUICK
from tests.shared_data import shared
from zonoscope import sample_models
from zonoscope.engine import load_problem
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.proofs.bound_cache import BoundCache
from zonoscope.engine.proofs.fixes import Tighten
from zonoscope.engine.search.attacks import attack
from zonoscope.engine.search.options import Options, Tactic


@pytest.mark.parametrize(
    ("folder", "every", "strategy"),
    [
        ("acasxu", 23, "gradient"),
        ("acasxu", 49, "surgeon"),
        ("mnistfc", 19, "gradient"),
        ("mnistfc", 46, "surgeon"),
    ],
)
def test_no_verdict_contradicts_the_published_one(folder, every, strategy, tmp_path):
    options = Options(Tactic(strategy), QUICK, max_fixes=1, timeout=None)
    rows = run_folder(shared(f"vnncomp2021/{folder}"), options, tmp_path / "rows.jsonl", every)
    assert [row for row in rows if contradicts(row) or not math.isfinite(row.root_bound)] == []
    assert {"sat", "unsat"} <= {row.expected for row in rows}
    assert any(row.verdict == row.expected for row in rows)


def test_the_script_notices_a_contradiction_and_resumes_from_a_torn_file(tmp_path):
    for suffix in ("onnx", "vnnlib"):
        source = Path(sample_models.__file__).parent / "data" / f"worked_example.{suffix}"
        shutil.copy(source, tmp_path / f"a.{suffix}")
    (tmp_path / "instances.csv").write_text("a.onnx,a.vnnlib,1\n", encoding="utf-8")
    (tmp_path / "expected.csv").write_text(
        "network,property,verdict\na.onnx,a.vnnlib,sat\n", encoding="utf-8"
    )
    saved = tmp_path / "rows.jsonl"
    (row,) = run_folder(tmp_path, Options(), saved)
    assert contradicts(row)

    (tmp_path / "a.onnx").unlink()
    saved.write_text(saved.read_text(encoding="utf-8") + '{"network": "b', encoding="utf-8")
    assert run_folder(tmp_path, Options(), saved) == [row]
    assert saved.read_text(encoding="utf-8").endswith("}\n")


@pytest.mark.parametrize(("folder", "every"), [("acasxu", 11), ("eran", 1)])
def test_auto_settles_them_as_published(folder, every, tmp_path):
    options = Options(Tactic("auto"), max_fixes=20_000, timeout=None)
    rows = run_folder(shared(f"vnncomp2021/{folder}"), options, tmp_path / "rows.jsonl", every)
    assert [row.verdict for row in rows] == [row.expected for row in rows]


@pytest.mark.parametrize(
    ("network", "property", "rounds"),
    [
        ("mnistfc/mnist-net_256x2.onnx", "mnistfc/prop_0_0.05.vnnlib", 3),
        ("mnistfc/mnist-net_256x4.onnx", "mnistfc/prop_2_0.03.vnnlib", 2),
        ("oval21/cifar_base_kw.onnx", "oval21/cifar_base_kw-img1697-eps0.0014379084967320263.vnnlib", 2),
        ("acasxu/ACASXU_run2a_1_9_batch_2000.onnx", "acasxu/prop_3.vnnlib", 2),
    ],
)
def test_tightened_ranges_hold_the_extremes_that_descent_finds(network, property, rounds):
    """Each undecided neuron is pushed to both ends by autograd, with nothing of the engine's own bounds."""
    folder = shared("vnncomp2021")
    problem, sub = load_problem(folder / network, folder / property), SubProblem()
    for _ in range(rounds):
        sub = Tighten().apply(sub)
    cache, region = BoundCache(problem), problem.property.regions[0]
    plain, state = cache.abstractions(SubProblem()), cache.abstractions(sub)
    reached = []
    for layer in list(state.relaxations)[1:]:
        neurons = plain.relaxations[layer].relaxed[:24].repeat(2)
        signs = torch.tensor([1.0, -1.0]).repeat_interleave(len(neurons) // 2)
        inputs = ((region.lower + region.upper) / 2).repeat(len(neurons), 1)
        for step in range(25):
            inputs.requires_grad_()
            values = problem.network.run([inputs])[problem.network.tensors[layer]]
            (gradient,) = torch.autograd.grad((values[range(len(neurons)), neurons] * signs).sum(), inputs)
            inputs = inputs.detach() + (region.upper - region.lower) * 0.8**step / 2 * gradient.sign()
            inputs = inputs.clamp(region.lower, region.upper)
        lower, upper = state.relaxations[layer].outer
        assert ((lower <= values) & (values <= upper)).all()
        reached += ((values.amax(dim=0) - values.amin(dim=0)) / (upper - lower))[neurons].tolist()
    assert (
        max(reached) > 0.9
    )  # The search comes near enough to the ends to notice a range that is too narrow.
    seen = attack(cache, SubProblem()).margins
    assert (cache.tightened.proved(sub, [-math.inf] * len(seen)) <= seen).all()
