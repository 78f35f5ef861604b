"""The command line of VNN-LIB 2.0, and VNN-COMP's scripts."""

import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

from tests.onnx_models import model
from zonoscope.app.cli.solver import main


@pytest.fixture
def solver(capsys):
    def run(command):
        status, (out, err) = main(command.split()), capsys.readouterr()
        return out.splitlines() if status == 0 else err

    return run


@pytest.fixture
def asked(solver, folder):
    """The network is (x + 2²⁵) - 2²⁵: x in real arithmetic, and 0 in float32."""
    (folder / "f.onnx").write_bytes(typed(model("a = Add(x, c); y = Sub(a, c)", x=(1, 1), c=[2.0**25])))

    def run(kind, unsafe, options=""):
        declared = f"(declare-network f (declare-input X {kind} [1,1]) (declare-output Y {kind} [1,1]))"
        box = "(assert (>= X[0,0] 0.5)) (assert (<= X[0,0] 0.75))"
        text = f"(vnnlib-version <2.0>) {declared} {box} (assert ({unsafe.replace('Y', 'Y[0,0]')}))"
        (folder / "q.vnnlib").write_text(text, encoding="utf-8")
        return solver(f"verify q.vnnlib --network f=f.onnx {options}")

    return run


def typed(data):
    return onnx.shape_inference.infer_shapes(onnx.load_from_string(data)).SerializeToString()


def test_it_says_what_it_is_and_supports(solver):
    assert solver("--name") == ["zonoscope"] and solver("--version")[0][0].isdigit()
    assert solver("supports --vnnlib-versions") == solver("capabilities --vnnlib-versions") == ["1.0", "2.0"]
    assert {"Relu", "Conv", "Constant"} <= set(solver("supports --onnx-operators"))
    assert solver("supports --onnx-opset-versions") == ["7", str(onnx.defs.onnx_opset_version())]
    assert "unknown flag" in solver("supports --magic") and "expected --name" in solver("")


@pytest.mark.parametrize(
    ("kind", "unsafe", "verdict"),
    [
        ("real", ">= Y 2", "unsat"),
        ("real", "<= Y 0.6", "sat"),
        ("real", "<= Y 0.25", "unknown"),
        ("float32", "<= Y 0.25", "sat"),
        ("float32", ">= Y 2", "unknown"),
        ("float32", ">= Y 1000", "unsat"),
        ("float32", "< Y 1e-60", "unknown"),
    ],
)
def test_a_verdict_is_about_the_querys_own_arithmetic(asked, kind, unsafe, verdict):
    lines = asked(kind, unsafe)
    assert lines[0] == verdict and lines[1::2] == [f"X {kind} [1,1]", f"Y {kind} [1,1]"] * (verdict == "sat")


def test_under_real_the_outputs_are_real_too(asked):
    _, _, x, _, y = asked("real", "<= Y 0.6")
    assert float(y) == pytest.approx(float(x), abs=1e-7)


def test_another_type_than_the_models_is_an_error(asked):
    assert "declared float64, but the model has float32" in asked("float64", ">= Y 2")


def test_the_time_limit(asked):
    assert asked("real", ">= Y 2", "--timeout 0") == ["timed-out"]


def test_assignments_as_files(asked, folder):
    assert asked("float32", "<= Y 0.25", "--serialise-assignments out") == ["sat"]
    x, y = (onnx.numpy_helper.to_array(onnx.load_tensor(folder / "out" / f"{name}.pb")) for name in "XY")
    assert (x.dtype, x.shape, y.item()) == ("float32", (1, 1), 0) and 0.5 <= x.item() <= 0.75


@pytest.mark.skipif(os.name == "nt", reason="the competition's scripts are for bash")
def test_the_competitions_script_writes_the_result(folder):
    script = Path(__file__).parents[3] / "tools" / "vnncomp" / "run_instance.sh"
    command = ["bash", script, "v1", "test", "net.onnx", "false.vnnlib", "out", "60.0"]
    subprocess.run(command, check=True, env=os.environ | {"ZONOSCOPE_PYTHON": sys.executable})
    assert (folder / "out").read_text(encoding="utf-8").startswith("sat\n((X_0 ")
