import pytest

from zonoscope.engine.errors import InputError
from zonoscope.engine.formats.result_rows import ResultRow, is_result_table, read_result_rows
from zonoscope.engine.formats.results import ResultTable

HEADER = "network,property,result,seconds,fixes,message\n"


def test_what_batch_writes_is_read_back(tmp_path):
    rows = [
        ResultRow("=a, b.onnx", "π.vnnlib", "unsat", 1.25, 1200, "", 1.125, "-x.py:A", "box", 2**63 - 1),
        ResultRow("", "", "error", None, None, '-"no" file'),
    ]
    with ResultTable(file := tmp_path / "results.csv") as table:
        for row in rows:
            table.add(row)
    assert is_result_table(file.read_bytes())
    assert list(read_result_rows(file)) == rows


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spreadsheet_may_have_saved_it(tmp_path, encoding):
    (file := tmp_path / "results.csv").write_text(HEADER.replace(",", ";") + "n;p;sat;1,250;3;\n", encoding)
    assert is_result_table(file.read_bytes())
    assert read_result_rows(file) == (ResultRow("n", "p", "sat", 1.25, 3, ""),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n.onnx,p.vnnlib,60\n", "not a result of batch"),
        (HEADER, "no rows"),
        (HEADER + "n,p,holds,1,1,\n", "line 2: the result is 'holds'"),
        (HEADER + "n,p,sat,-1,1,\n", "the seconds are -1"),
        (HEADER + "n,p,sat,1,many,\n", "not a finite number"),
    ],
)
def test_a_bad_table_is_refused_by_name(tmp_path, text, cause):
    (file := tmp_path / "bad.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=f"bad.csv: .*{cause}"):
        read_result_rows(file)
