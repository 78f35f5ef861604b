import csv
import json
from pathlib import Path

import numpy as np
import pytest

from tests.classifiers import evaluated, examples, network
from zonoscope.engine import Options, load_evaluation, save_network

EVALUATE = "evaluate a.onnx x.npy --labels y.npy --radius 0.02,0.05,0.1 --clip 0 1"


@pytest.fixture(autouse=True)
def files(folder):
    save_network(network(), "a.onnx")
    save_network(network(1), "b.onnx")
    np.save("x.npy", examples()[0])
    np.save("y.npy", examples()[1])


def test_the_json_has_the_counts_of_the_api(zonoscope):
    told, counts = zonoscope(f"{EVALUATE} --json").json(), evaluated(options=Options()).counts()
    assert (told["inputs"], told["correct"]) == (24, 22)
    assert told["radii"] == [
        {"radius": radius, "verified": verified, "unknown": 0, "falsified": 22 - verified}
        for radius, verified in zip((0.02, 0.05, 0.1), counts.verified, strict=True)
    ]


def test_a_saved_run_is_shown_resumed_and_exported(zonoscope):
    command = f"{EVALUATE.replace('a.onnx', 'a.onnx b.onnx')} --strategy deepz --out run.zeval"
    first = zonoscope(command)
    assert "a at radius" in first.out and "undecided" in first.out
    assert zonoscope("show run.zeval").out == first.out
    assert "resuming from run.zeval" in zonoscope(command).err
    starts = {
        "tex": b"%",
        "svg": b"<?xml",
        "pdf": b"%PDF",
        "png": b"\x89PNG",
        "html": b"<!doctype",
        "csv": b"",
    }
    for suffix, start in starts.items():
        assert [zonoscope(f"export run.zeval --out out.{suffix}").status for _ in "12"] == [0, 0]
        assert Path(f"out.{suffix}").read_bytes().startswith(start)
    rows = list(csv.DictReader(Path("out.csv").read_text(encoding="utf-8").splitlines()))
    own = [row["outcome"] for row in rows if (row["network"], row["radius"]) == ("a", "0.1")]
    assert own == load_evaluation("run.zeval").outcomes("a")[:, 2].tolist()


def test_names_stay_text_in_every_export(zonoscope):
    zonoscope(f"{EVALUATE} --strategy deepz --classes =1+1,<b>,c --out run.csv")
    assert ",=1+1" not in (table := Path("run.csv").read_text(encoding="utf-8")) and "=1+1" in table
    Path("a.onnx").rename("a_&$.onnx")
    zonoscope(f"{EVALUATE.replace('a.onnx', 'a_&$.onnx')} --strategy deepz --out odd.json")
    assert json.loads(Path("odd.json").read_text(encoding="utf-8"))["results"][0]["network"] == "a_&$"
    for suffix, escaped in (("tex", r"a\_\&\$"), ("html", "a_&amp;$")):
        zonoscope(f"export odd.zeval --out odd.{suffix}")
        assert escaped in Path(f"odd.{suffix}").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("--labels y.npy", ""), "no labels"),
        (("0.02,0.05,0.1", "0,02"), "write decimals with a point"),
        (("a.onnx", "a.onnx net.onnx"), "networks for one data set"),
        (("a.onnx", ""), "a network and then the inputs"),
        (("--clip", "--out x.npy --clip"), "x.npy"),
    ],
)
def test_a_mistake_is_named(zonoscope, change, cause):
    assert cause in zonoscope(EVALUATE.replace(*change)).refusal()
