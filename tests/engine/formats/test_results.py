"""The competition's result file, and the table of a batch."""

import csv

import numpy as np
import pytest

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.result_rows import ResultRow
from zonoscope.engine.formats.results import ResultTable, competition_result


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_a_verdict_alone():
    assert competition_result("unsat", None, None) == "unsat\n"


def test_a_counterexample_is_one_list_of_exact_plain_decimals():
    text = competition_result("sat", np.array([[0.6, 1e-7]]), np.array([-0.1], dtype=np.float32))
    assert text == "sat\n((X_0 0.6)\n (X_1 0.0000001)\n (Y_0 -0.10000000149011612))\n"


def test_each_row_is_on_disk_as_soon_as_it_is_added(tmp_path):
    path = tmp_path / "results.csv"
    with ResultTable(path) as table:
        table.add(
            ResultRow("réseau, 1.onnx", "a\\p.vnnlib", "timeout", 1.23456, 0, "", -0.25, "auto", "box", 7)
        )
        table.add(ResultRow("b.onnx", "", "error", None, None, 'two\n"lines"'))
        assert rows(path) == [
            [
                "network",
                "property",
                "result",
                "seconds",
                "fixes",
                "message",
                "bound",
                "strategy",
                "domain",
                "seed",
            ],
            ["réseau, 1.onnx", "a\\p.vnnlib", "timeout", "1.235", "0", "", "-0.25", "auto", "box", "7"],
            ["b.onnx", "", "error", "", "", 'two "lines"', "", "", "", ""],
        ]


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-a.onnx", "@SUM(A1)"])
def test_no_cell_is_a_formula(tmp_path, cell):
    with ResultTable(tmp_path / "results.csv") as table:
        table.add(ResultRow(cell, f"\t{cell}", "error", 0, 0, cell, None, cell, cell))
    assert rows(tmp_path / "results.csv")[1] == [
        f"'{cell}",
        f"'\t{cell}",
        "error",
        "0.000",
        "0",
        f"'{cell}",
        "",
        f"'{cell}",
        f"'{cell}",
        "",
    ]


def test_a_missing_folder_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="cannot be written"), ResultTable(tmp_path / "absent" / "r.csv"):
        pass
