"""A sample of the public benchmarks, through the script that runs them all."""

import math
import shutil
from pathlib import Path

import pytest

from benchmarks.verdicts import contradicts, read_rows, run_folder
from tests.random_problems import QUICK
from tests.shared_data import shared
from zonoscope import sample_models
from zonoscope.engine.debugging.options import Options, Tactic


@pytest.mark.parametrize("strategy", ["gradient", "surgeon"])
@pytest.mark.parametrize(("folder", "every"), [("acasxu", 23), ("mnistfc", 19)])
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
    assert run_folder(tmp_path, Options(), saved) == read_rows(saved) == [row]
