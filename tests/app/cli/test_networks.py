"""Commands on a property of two networks."""

import csv
import shutil

import pytest

from zonoscope.app.cli import main
from zonoscope.engine import load_trace

LISTED = "[('f','net.onnx'),('g','copy.onnx')]"
DECLARED = "".join(
    f"(declare-network {name} (declare-input {x} float32 [1,2]) (declare-output {y} float32 [1,2]))"
    for name, x, y in ("fAP", "gBQ")
)
INPUTS = "(<= -1 A[0,0] 1) (<= -1 A[0,1] 1) (== A[0,0] B[0,0]) (== B[0,1] 0.5)"


@pytest.fixture(autouse=True)
def pair(folder):
    shutil.copy(folder / "net.onnx", folder / "copy.onnx")
    text = f"{DECLARED} (assert (and {INPUTS} (> P[0,0] Q[0,0])))"
    (folder / "pair.vnnlib").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("networks", [LISTED, "--network g=copy.onnx --network f=net.onnx"])
def test_verify_lists_every_declared_variable(zonoscope, folder, networks):
    told = zonoscope(f"verify {networks} pair.vnnlib --json --result out.txt --trace run.zono").json()
    inputs, outputs = told["counterexample"]["inputs"], told["counterexample"]["outputs"]
    assert told["problem"] == "net, copy · pair"
    assert inputs[2:] == [inputs[0], 0.5] and len(outputs) == 4 and outputs[0] > outputs[2]
    verdict, *lines = (folder / "out.txt").read_text(encoding="utf-8").splitlines()
    assert (verdict, lines[::3]) == ("sat", [f"{name} float32 [1,2]" for name in "APBQ"])
    assert list(map(float, lines[1::3])) == [inputs[0], outputs[0], inputs[2], outputs[2]]
    assert zonoscope("check run.zono --json").json()["claim"] == "confirmed"
    assert zonoscope("show run.zono --json").json()["counterexample"] == told["counterexample"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("verify net.onnx pair.vnnlib", "declares the networks f and g, but 1 is given"),
        ("verify net.onnx copy.onnx pair.vnnlib", "--network NAME=FILE"),
        ("verify --network net.onnx pair.vnnlib", "both a name and a file"),
        (f"verify {LISTED} true.vnnlib", "of one network, but 2 are given"),
        (f"verify {LISTED} pair.vnnlib --result copy.onnx", "overwrite one of the inputs"),
        ("open --network f=net.onnx pair.vnnlib", "but f is given"),
        ("open --network f=net.onnx net.onnx pair.vnnlib", "only PROPERTY"),
    ],
)
def test_refusals(zonoscope, command, cause):
    assert cause in zonoscope(command).refusal()


@pytest.mark.parametrize("networks", [LISTED, "--network f=net.onnx --network g=copy.onnx"])
def test_open_serves_both_networks(monkeypatch, networks):
    served = []
    monkeypatch.setattr("zonoscope.app.server.serving.serve", lambda start, **_: served.append(start))
    assert main([*networks.split(), "pair.vnnlib"]) == 0
    problem = served[0].moment.trace.problem
    assert (problem.name, len(problem.networks)) == ("net, copy · pair", 2)


def test_a_batch_runs_a_row_again_when_its_second_network_changes(zonoscope, folder):
    (folder / "list.csv").write_text(f'"{LISTED}",pair.vnnlib,20\n', encoding="utf-8")
    command = "batch list.csv --out out.csv --traces"
    assert zonoscope(command).status == 0 and "resuming: 1 of" in zonoscope(command).err
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1][:3] == [LISTED, "pair.vnnlib", "sat"]
    assert len(load_trace(folder / "out.traces" / "1.zono").trace.problem.networks) == 2
    (folder / "copy.onnx").write_bytes((folder / "net.onnx").read_bytes().replace(b"zonoscope", b"otherwise"))
    assert "resuming" not in zonoscope(command).err
