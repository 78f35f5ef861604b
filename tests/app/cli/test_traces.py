"""`verify --trace`, `show` and `check`."""

import pytest

from tests.engine.traces.examples import unzipped, zipped

FIGURES = "result", "fixes", "bound", "critical", "counterexample"


@pytest.mark.parametrize("arguments", ["true.vnnlib", "false.vnnlib", "true.vnnlib --max-fixes 0"])
def test_show_and_check_agree_with_the_run_once_its_files_are_gone(zonoscope, folder, arguments):
    run = zonoscope(f"verify net.onnx {arguments} --json --trace run.zono").json()
    for name in ("net.onnx", "true.vnnlib", "false.vnnlib"):
        (folder / name).unlink()
    shown, checked = (zonoscope(f"{command} run.zono --json").json() for command in ("show", "check"))
    assert shown.items() >= (run | {"advice": None}).items()
    assert [checked[key] for key in FIGURES] == [run[key] for key in FIGURES]
    assert (checked["claim"], checked["recorded"]) == ("confirmed", run["result"])
    for command in ("show", "check"):
        assert zonoscope(f"{command} run.zono").out.splitlines()[-1] == run["result"]


def test_show_counts_the_bookmarks(zonoscope, folder):
    zonoscope("verify net.onnx true.vnnlib --timeout 0 --trace run.zono")
    marks = {"bookmarks.json": {"bookmarks": [{"node": 0, "note": "start here"}]}}
    (folder / "run.zono").write_bytes(zipped(unzipped((folder / "run.zono").read_bytes()) | marks))
    assert zonoscope("show run.zono --json").json()["bookmarks"] == 1


def test_show_says_that_time_ran_out(zonoscope):
    zonoscope("verify net.onnx true.vnnlib --timeout 0 --trace run.zono")
    assert zonoscope("show run.zono --json").json()["result"] == "timeout"


def test_check_rejects_a_file_edited_to_claim_a_proof(zonoscope, folder):
    zonoscope("verify net.onnx false.vnnlib --trace run.zono")
    members = unzipped((folder / "run.zono").read_bytes())
    members["nodes/bounds.f64"][:] = 1
    members["tree.json"] |= {
        "counterexample": None,
        "ending": {"result": "unsat", "reason": "\x1b[2J", "seconds": 1},
    }
    (folder / "run.zono").write_bytes(zipped(members))
    shown = zonoscope("show run.zono").out
    assert shown.endswith("unsat\n") and "\x1b" not in shown
    checked = zonoscope("check run.zono --json").json()
    assert (checked["result"], checked["recorded"], checked["claim"]) == ("sat", "unsat", "rejected")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("show net.onnx", "net.onnx: this is not a zonoscope trace"),
        ("check gone.zono --json", "file not found"),
        ("verify net.onnx true.vnnlib --trace net.onnx", "overwrite one of the inputs"),
        ("verify net.onnx true.vnnlib --trace out --result ./out", "overwrite the file of --trace"),
    ],
)
def test_bad_input_gets_one_message(zonoscope, command, cause):
    assert cause in zonoscope(command).refusal()


def test_a_nnet_trace_keeps_its_units(zonoscope, folder):
    """The layers give y = x. In raw units x is first clipped to [-1, 1], then 5 is taken off."""
    (folder / "net.nnet").write_text("1,1,1,1,\n1,1,\n0,\n-1,\n1,\n5,0,\n1,1,\n1,\n0,\n", encoding="ascii")
    box = "(assert (>= X_0 0.5))(assert (<= X_0 1))(assert (<= Y_0 0))"
    (folder / "p.vnnlib").write_text(
        f"(declare-const X_0 Real)(declare-const Y_0 Real){box}", encoding="ascii"
    )
    (folder / "list.csv").write_text("net.nnet,p.vnnlib,60", encoding="ascii")
    for option, verdict in ("", "sat"), ("--normalised", "unsat"):
        assert (
            zonoscope(f"verify net.nnet p.vnnlib {option} --trace run.zono --json").json()["result"]
            == verdict
        )
        assert zonoscope("check run.zono --json").json()["result"] == verdict
        assert zonoscope(f"batch list.csv --out out.csv {option}").out == f"out.csv: 1 {verdict}\n"
