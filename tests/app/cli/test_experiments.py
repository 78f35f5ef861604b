"""A batch of several strategies and seeds, its summaries, and why a trace fails."""

import csv
from pathlib import Path

import pytest

BATCH = "batch list.csv --strategy deepz,random --seed 0,1 --steps 20 --out results.csv"


def test_each_row_runs_with_each_strategy_and_seed(zonoscope):
    Path("list.csv").write_text("net.onnx,true.vnnlib,60\nnet.onnx,false.vnnlib,60\n", encoding="utf-8")
    assert zonoscope(BATCH).status == 0
    rows = list(csv.DictReader(Path("results.csv").read_text(encoding="utf-8").splitlines()))
    true = [row for row in rows if row["property"] == "true.vnnlib"]
    assert len(rows) == 8 and len({(row["strategy"], row["seed"]) for row in true}) == 4
    for row in true:
        alone = (
            f"verify net.onnx true.vnnlib --strategy {row['strategy']} --seed {row['seed']} --steps 20 --json"
        )
        told = zonoscope(alone).json()
        assert (row["result"], int(row["fixes"])) == (told["result"], told["fixes"])
        assert float(row["bound"]) == pytest.approx(told["bound"], rel=1e-3)
    assert "8 of the 8 rows are done" in zonoscope(BATCH).err

    lines = {
        line.split()[0]: line.split()[1:5] for line in zonoscope("show results.csv").out.splitlines() if line
    }
    assert (lines["deepz"], lines["random"]) == (["2", "0", "1", "1"], ["2", "1", "1", "0"])
    for name, words in (
        ("table.tex", "random & 2 & 1 & 1 & 0"),
        ("cactus.svg", "<svg"),
        ("all.html", "<img"),
    ):
        assert zonoscope(f"export results.csv --out {name}").status == 0
        assert words in Path(name).read_text(encoding="utf-8")


def test_verify_takes_one_strategy(zonoscope):
    assert (
        "Only batch and evaluate"
        in zonoscope("verify net.onnx true.vnnlib --strategy auto,surgeon").refusal()
    )


def test_show_says_why_a_trace_is_undecided(zonoscope):
    zonoscope("verify net.onnx true.vnnlib --strategy deepz --trace open.zono")
    shown, failure = zonoscope("show open.zono").out, zonoscope("show open.zono --json").json()["failure"]
    assert "y₀ > y₁ is not proved: its bound is -1.94" in shown and "a_2 (after ReLU 1)" in shown
    assert (failure["node"], failure["critical"], failure["bound"]) == (0, 2, pytest.approx(-1.9375))
    zonoscope("verify net.onnx true.vnnlib --trace done.zono")
    assert zonoscope("show done.zono --json").json()["failure"] is None
