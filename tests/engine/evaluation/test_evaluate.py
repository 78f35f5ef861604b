import numpy as np
import onnxruntime
import pytest
import torch

from tests.classifiers import DEEPZ, RADII, evaluated, examples, module, network
from tests.reference import true_margins
from zonoscope.engine import (
    InputError,
    Options,
    Run,
    Tactic,
    class_wins,
    evaluate,
    hardness,
    load_evaluation,
    load_problem,
    pose,
    save_evaluation,
    save_network,
    save_property,
    verify,
)
from zonoscope.engine.domains.subproblem import SubProblem
from zonoscope.engine.evaluation import running

OUTCOMES = {"unsat": "verified", "sat": "falsified", "unknown": "unknown"}


@pytest.fixture(scope="module")
def whole():
    return evaluated(options=Options(), each_domain=True)


def by_hand(index, radius):
    """Built without the evaluation's own code."""
    centre, label = examples()[0][index].astype(float), int(examples()[1][index])
    return pose(network(), class_wins((centre - radius).clip(0, 1), (centre + radius).clip(0, 1), label, 3))


def test_each_outcome_is_that_of_an_exact_milp_and_of_verify(whole):
    outcomes = whole.outcomes()
    assert set(outcomes[:2].flat) == {"misclassified"} and set(outcomes[2:].flat) == {"verified", "falsified"}
    for index in range(2, 24):
        for radius, outcome in zip(RADII, outcomes[index], strict=True):
            problem = by_hand(index, radius)
            assert (min(true_margins(problem, SubProblem())) > 0) == (outcome == "verified")
            assert OUTCOMES[verify(problem, cores=1).verdict] == outcome


@pytest.mark.parametrize("domain", ["box", "deepz", "deeppoly"])
def test_a_domain_alone_verifies_what_its_first_bound_proves(whole, domain):
    proved = [[Run(by_hand(k, r), domain=domain).node().bound > 0 for r in RADII] for k in range(24)]
    below = np.logical_or.accumulate(np.array(proved)[:, ::-1], axis=1)[:, ::-1]
    assert ((whole.outcomes(method=domain) == "verified") == below).all()
    assert whole.counts(method=domain).unknown.any()


def test_the_counts_add_up_and_each_counterexample_replays(whole):
    assert (sum(whole.counts()) == 22).all() and whole.finished
    session, found = onnxruntime.InferenceSession(network().original.onnx), whole.of()
    assert len(found.counterexamples) == whole.counts().falsified[-1] > 0
    for index, point in found.counterexamples.items():
        scores = session.run(None, {session.get_inputs()[0].name: point[None].astype(np.float32)})[0][0]
        assert np.delete(scores, examples()[1][index]).max() >= scores[examples()[1][index]]
        assert np.abs(point - examples()[0][index]).max() <= found.broken[index] + 1e-12
        assert 0 <= point.min() <= point.max() <= 1


@pytest.mark.parametrize("norm", [1, 2])
def test_other_norms_agree_with_verify(norm):
    found = evaluated(radii=[0.15], options=Options(), norm=norm, first=8)
    verdicts = [OUTCOMES[verify(found.problem(k, 0.15), cores=1).verdict] for k in range(2, 8)]
    assert found.outcomes()[2:, 0].tolist() == verdicts and "verified" in verdicts


def test_a_dataset_with_a_normalisation_is_the_same_as_a_module_that_normalises():
    dataset = torch.utils.data.TensorDataset(*map(torch.from_numpy, examples()))
    undo = torch.nn.Linear(4, 4)
    undo.weight.data, undo.bias.data = torch.eye(4) / 4, torch.full((4,), 0.5)
    normalised = torch.nn.Sequential(undo, module())
    found = evaluate(
        normalised, torch.utils.data.DataLoader(dataset), RADII, DEEPZ, clip=(0, 1), mean=0.5, deviation=0.25
    )
    assert (found.outcomes() == evaluated().outcomes()).all()


def test_an_interrupted_run_goes_on_and_repeats_nothing(whole, tmp_path, monkeypatch):
    out, runs = tmp_path / "run.zeval", []
    monkeypatch.setattr(running, "verify", lambda *given, **more: runs.append(0) or verify(*given, **more))

    def interrupt(progress):
        if progress.stage.endswith("auto") and progress.done == 1:
            raise KeyboardInterrupt

    evaluated(options=Options())
    needed = len(runs)
    assert not evaluated(options=Options(), out=out, progress=interrupt).finished
    assert not load_evaluation(out).finished
    assert (evaluated(options=Options(), out=out).outcomes() == whole.outcomes()).all()
    assert len(runs) == 2 * needed > 2 and list(tmp_path.iterdir()) == [out]


def test_another_evaluation_puts_the_earlier_file_aside(tmp_path):
    first = evaluated(out=tmp_path / "run.zeval")
    second = evaluated(network(1), out=tmp_path / "run.zeval")
    assert (load_evaluation(tmp_path / "run.earlier-1.zeval").outcomes() == first.outcomes()).all()
    assert (second.outcomes() == evaluated(network(1)).outcomes()).all()


def test_a_saved_evaluation_opens_whole_and_a_cut_one_is_refused(whole, tmp_path):
    save_evaluation(whole, file := tmp_path / "run.zeval")
    again = load_evaluation(file)
    assert again.by_input() == whole.by_input() and again.methods == whole.methods
    assert all((again.of().counterexamples[k] == it).all() for k, it in whole.of().counterexamples.items())
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged or cut short"):
        load_evaluation(file)


def test_hardness_gathers_the_diagnoses_of_the_undecided_inputs(whole):
    found = hardness(whole, 0.1, method="deepz")
    assert list(found.inputs) == np.flatnonzero(whole.outcomes(method="deepz")[:, 2] == "unknown").tolist()
    nodes = [Run(by_hand(index, 0.1)).node() for index in found.inputs]
    causes = [node.diagnosis().root_cause for node in nodes]
    for layer in found.layers:
        zonotopes = [node.zonotope(layer.layer) for node in nodes]
        assert layer.critical == causes.count(layer.layer)
        assert layer.unstable == pytest.approx(np.mean([(it.lower < 0) & (it.upper > 0) for it in zonotopes]))
        assert layer.width == pytest.approx(np.mean([2 * np.abs(it.generators).sum(1) for it in zonotopes]))
    assert sum(layer.blame for layer in found.layers) == pytest.approx(1)
    assert str(found).startswith(f"Over the {len(nodes)} undecided input")
    assert str(hardness(whole)).startswith("No input is undecided.")


def test_an_input_is_saved_for_another_verifier(whole, tmp_path):
    for index, outcome in enumerate(whole.outcomes()[2:6, 1], 2):
        problem = whole.problem(index, RADII[1])
        save_network(problem, tmp_path / "n.onnx")
        save_property(problem, tmp_path / "p.vnnlib")
        assert OUTCOMES[verify(load_problem(tmp_path / "n.onnx", tmp_path / "p.vnnlib")).verdict] == outcome


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"radii": [-0.1]}, "a radius is -0.1"),
        ({"radii": []}, "there are 0 radii"),
        ({"labels": None}, "labels= must give"),
        ({"labels": np.zeros(5)}, "24 inputs, but 5 labels"),
        ({"labels": np.full(24, 7)}, "7"),
        ({"clip": (0, 0.5)}, "outside the range 0 to 0.5"),
        ({"inputs": np.full((24, 4), np.nan)}, "NaN"),
        ({"inputs": np.zeros((24, 5))}, "4"),
        ({"options": Tactic()}, "Options"),
    ],
)
def test_a_mistake_is_named(changes, cause):
    given = {"inputs": examples()[0], "labels": examples()[1], "radii": 0.1, "options": DEEPZ} | changes
    with pytest.raises(InputError, match=cause):
        evaluate(network(), **given)
