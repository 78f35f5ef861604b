import io
import os
import sys
import time

import pytest

from zonoscope.engine.formats import load
from zonoscope.engine.search.auto import run


def test_the_worked_example_ends_with_its_verdict(zonoscope):
    status, out, err = zonoscope("verify net.onnx true.vnnlib --strategy surgeon")
    *lines, verdict = out.splitlines()
    told = {label: text.strip() for label, text in (line.split(":", 1) for line in lines)}
    assert (status, err, verdict) == (0, "", "unsat")
    assert (told["bound"], told["fixes"], told["critical abstraction"]) == ("2", "1", "a_2")


@pytest.mark.parametrize(
    ("options", "result", "fixes", "bound", "critical"),
    [
        ("", "unsat", 0, 2, None),
        ("--strategy surgeon --memory none", "unsat", 1, 2, 2),
        (
            "--timeout none --max-fixes none --k 2 --beta 1 --starts 2 --steps 9 --step-size .1",
            "unsat",
            1,
            2,
            2,
        ),
        ("--strategy deepz", "unknown", 0, -1.9375, None),
        ("--max-fixes 0", "unsat", 0, 2, None),
        ("--max-fixes 0 --beta 0", "unknown", 0, -1.9375, 2),
        ("--timeout 0", "timeout", 0, None, None),
    ],
)
def test_json_has_the_figures_of_the_run(zonoscope, options, result, fixes, bound, critical):
    facts = zonoscope(f"verify net.onnx true.vnnlib --json {options}").json()
    assert (facts["result"], facts["fixes"], facts["critical"]) == (result, fixes, critical)
    assert facts["bound"] == pytest.approx(bound)
    assert facts["reason"] and facts["seconds"] >= 0 and facts["counterexample"] is None


def test_gradient_takes_four_fixes(zonoscope):
    assert zonoscope("verify net.onnx true.vnnlib --json --strategy gradient").json()["fixes"] == 4


def test_a_counterexample_goes_into_the_json_and_the_result_file(zonoscope, folder):
    facts = zonoscope("verify net.onnx false.vnnlib --json --result r.txt").json()
    found = facts["counterexample"]
    verdict, *pairs = (folder / "r.txt").read_text(encoding="ascii").splitlines()
    assert facts["result"] == verdict == "sat"
    assert found["outputs"][0] >= found["outputs"][1]
    assert [float(pair.strip(" ()").split()[1]) for pair in pairs] == found["inputs"] + found["outputs"]


def test_the_time_limit_counts_loading(zonoscope, monkeypatch):
    clock, load_problem = time.monotonic, load.load_problem

    def load_for_an_hour(*arguments, **keywords):
        monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)
        return load_problem(*arguments, **keywords)

    monkeypatch.setattr(load, "load_problem", load_for_an_hour)
    assert zonoscope("verify net.onnx true.vnnlib --json --timeout 600").json()["result"] == "timeout"


def test_ctrl_c_gives_unknown(zonoscope, monkeypatch, no_intervals):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "decide", interrupt)
    facts = zonoscope("verify net.onnx true.vnnlib --json").json()
    assert (facts["result"], facts["reason"]) == ("unknown", "the run was interrupted")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("net.onnx", "PROPERTY"),
        ("gone.onnx true.vnnlib", "gone.onnx: file not found"),
        ("true.vnnlib net.onnx", "true.vnnlib"),
        ("net.onnx true.vnnlib --strategy best", "unknown strategy 'best'"),
        ("net.onnx true.vnnlib --timeout soon", "--timeout is 'soon'"),
        ("net.onnx true.vnnlib --timeout nan", "time limit is nan"),
        ("net.onnx true.vnnlib --max-fixes 1.5", "--max-fixes is '1.5'"),
        ("net.onnx true.vnnlib --max-fixes -1", "fix limit is -1"),
        ("net.onnx true.vnnlib --memory 0", "memory budget is 0"),
        ("net.onnx true.vnnlib --memory 2GB", "--memory is '2GB'"),
        ("net.onnx true.vnnlib --k 0", "k is 0"),
        ("net.onnx true.vnnlib --seed x", "--seed"),
        ("net.onnx true.vnnlib --fast", "--fast"),
        ("net.onnx true.vnnlib --strategy deepz --strategy auto", "--strategy is given 2 times"),
        ("net.onnx true.vnnlib --trace=a.zono --json --trace b.zono", "--trace is given 2 times"),
        ("gone.onnx true.vnnlib --result nowhere/r.txt", "folder does not exist"),
        ("gone.onnx true.vnnlib --result .", "is a folder"),
        ("net.onnx true.vnnlib --result ./true.vnnlib", "overwrite one of the inputs"),
        ("net.onnx true.vnnlib --result net.onnx.data", "overwrite one of the inputs"),
    ],
)
def test_bad_input_gets_one_message(zonoscope, arguments, cause):
    assert cause in zonoscope(f"verify {arguments}").refusal()


@pytest.mark.parametrize(
    "command",
    [
        "open --strategy deepz --strategy auto",
        "batch list.csv --out a.csv --out b.csv",
        "radius net.onnx x.npy --clip 0 1 --clip 0 2",
        "check run.zono --max-fixes 1 --max-fixes 2",
        "export run.zono --out a.html --out b.html",
        "tile road --cell 40 --cell 20",
    ],
)
def test_no_command_drops_an_option_in_silence(zonoscope, monkeypatch, command):
    monkeypatch.setattr("zonoscope.app.server.serving.serve", lambda *_, **__: None)
    assert "is given 2 times" in zonoscope(command).refusal()


def test_an_input_is_safe_under_another_name(zonoscope, folder):
    os.link(folder / "net.onnx", folder / "alias")
    assert "overwrite" in zonoscope("verify net.onnx true.vnnlib --result alias").refusal()


def test_names_are_neither_markup_nor_escapes(zonoscope, folder):
    (folder / "net.onnx").rename(folder / "[bold]x.onnx")
    assert "[bold]x" in zonoscope("verify [bold]x.onnx true.vnnlib").out
    assert "\\x1b[31m.onnx" in zonoscope("verify \x1b[31m.onnx true.vnnlib").refusal()


def test_a_name_that_the_console_cannot_show_is_escaped(zonoscope, folder, monkeypatch):
    (folder / "net.onnx").rename(folder / "网络.onnx")
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert zonoscope("verify 网络.onnx true.vnnlib").status == 0
    assert rb"\u7f51\u7edc" in (shown := console.buffer.getvalue()) and shown.split()[-1] == b"unsat"


def test_progress_shows_on_a_terminal(zonoscope, monkeypatch, no_intervals):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert zonoscope("verify net.onnx true.vnnlib --json").json()["result"] == "unsat"
    assert "auto: fixes 1, open 0, bound 0.21875" in terminal.getvalue()


def test_a_property_of_version_2_gets_a_result_of_that_version(zonoscope, folder):
    (folder / "two.vnnlib").write_text(
        "(vnnlib-version <2.0>)"
        "(declare-network f (declare-input X float32 [1,2]) (declare-output Y float32 [1,2]))"
        "(assert (== X[0,0] 0.5)) (assert (== X[0,1] 0.25)) (assert (>= Y[0,0] Y[0,1]))",
        encoding="utf-8",
    )
    for _ in range(2):  # The second run must know the first one's file for a result.
        assert zonoscope("verify net.onnx two.vnnlib --result out.txt").status == 0
    lines = (folder / "out.txt").read_text(encoding="utf-8").splitlines()
    assert lines[:5] == ["sat", "X float32 [1,2]", "0.5", "0.25", "Y float32 [1,2]"] and len(lines) == 7
